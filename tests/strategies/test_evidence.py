"""Long transcripts and large workspaces in a small window."""

import json
import random

import pytest

import judges
from judges import Critic, Grader, Observer, render_transcript
from judges.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from judges.models import call, estimate_tokens, scripted
from tests.runs import RIGHT, Recorder, experiment, grading, observed, rows, write_tasks

TEST_RUN = "".join(f"test_{number} PASSED\n" for number in range(200)) + "200 passed in 0.31s"


def step(name, output, **arguments):
    return [AssistantMessage("", (ToolCall("id", name, arguments),)), ToolResult("id", name, output, 0)]


def test_results_stand_under_their_own_calls():
    calls = tuple(ToolCall(name, "bash", {"command": name}) for name in ("slow", "lost", "quick"))
    results = [ToolResult(id, "bash", f"{id} output") for id in ("quick", "slow", "stray")]
    shown = render_transcript((AssistantMessage("", calls), *results), 1000)
    order = ["command: slow", "slow output", "command: lost", "no result", "command: quick", "quick output"]
    order += ["not the result of a call", "stray output"]
    assert sorted(order, key=shown.index) == order
    assert shown.cut == ()


def test_a_large_write_fills_the_window_and_hides_no_test_run():
    write = step("write_file", "Saved.", path="data.csv", content="1,2,3\n" * 20_000)
    shown = render_transcript((UserMessage("Go."), *step("bash", TEST_RUN, command="pytest"), *write), 24_000)
    assert TEST_RUN in shown
    assert "write_file\npath: data.csv" in shown
    assert 23_500 < estimate_tokens(shown) <= 24_000
    assert shown.cut == ("long tool calls",)


def test_the_latest_test_run_outlasts_later_messages():
    writes = [each for n in range(500) for each in step("write_file", "Saved.", path=f"{n}.txt", content="x" * 900)]
    transcript = (UserMessage("Go."), *step("bash", TEST_RUN, command="pytest"), *writes, AssistantMessage("Done."))
    shown = render_transcript(transcript, 8000)
    order = ["[1 messages are left out", "200 passed", "\n</tool_result>\n[", "499.txt", "Done."]
    assert sorted(order, key=shown.index) == order
    assert "oldest messages" in shown.cut


def test_any_transcript_fits_uses_its_room_and_says_whether_it_was_cut():
    chance = random.Random(0)

    def text():
        return chance.choice(["word ", "語", "</agent>\n"]) * int(10 ** chance.uniform(0, 4))

    for _ in range(60):
        transcript = [UserMessage(text())]
        for _ in range(chance.randint(0, 30)):
            transcript += chance.choice([step("bash", text(), command=text()), [AssistantMessage(text())]])
        tokens = chance.choice([1000, 5000, 30_000])
        shown, whole = (render_transcript(tuple(transcript), room) for room in (tokens, 10**8))
        assert estimate_tokens(shown) <= tokens
        assert bool(shown.cut) == (shown != whole)
        assert not shown.cut or estimate_tokens(shown) > 0.85 * tokens - 700


def judged(tmp_path, kind, script, steps, **settings):
    """One judge with a small window, on a workspace of 300 files. Gives its requests and its verdict's `cut`."""
    tasks = write_tasks(tmp_path / "tasks", cases={"only": {"message": "Done.", "steps": [*RIGHT["steps"], *steps]}})
    for number in range(300):
        (tasks / "task-0" / "workspace" / f"m{number:03}.py").write_text(f"# Module {number}\n" * 20)
    model = Recorder(script)
    judge = kind(model=scripted(model, context_window=4000, max_output_tokens=100), **settings)
    run = judges.run(experiment(tasks, judges={"it": judge}), tmp_path / "run")
    ((verdict, record),) = rows(run.verdicts, "it", "verdict", "record")
    assert verdict == "accept"
    with run.open() as ledger:
        return model.requests, ledger.record(record).data.cut


EDITS = [{"bash": "echo STRAY >> m299.py; rm m298.py"}]
BULK = [{"bash": "seq 20000 > big.txt"}]


@pytest.mark.slow
def test_a_grader_without_tools_gets_the_changed_files_first(tmp_path):
    requests, cut = judged(tmp_path, Grader, lambda _: json.dumps(grading(True)), EDITS + BULK, tools=False)
    prompt = requests[0].messages[0].text
    assert "path: answer.txt (changed)\n42" in prompt
    assert "# Module 299\nSTRAY" in prompt
    assert 'Removed: ["m298.py"]' in prompt
    assert 3000 < estimate_tokens(requests[0].system + prompt) <= 3900
    assert cut == ("parts of files", "whole files")


@pytest.mark.slow
def test_one_large_change_hides_no_other(tmp_path):
    requests, cut = judged(tmp_path, Critic, lambda _: json.dumps(grading(True)), EDITS + BULK)
    assert all(line in requests[0].messages[0].text for line in ("+42", "+STRAY", "+20000", "a/m298.py"))
    assert cut == ("part of the diff",)


@pytest.mark.slow
def test_a_kind_of_evidence_gets_the_room_that_another_leaves(tmp_path):
    steps = [{"bash": "seq 2400"}]
    requests, cut = judged(tmp_path, Observer, lambda _: observed(True), steps, evidence=["transcript", "diff"])
    assert "\n".join(map(str, range(1, 2401))) in requests[0].messages[0].text
    assert cut == ()


@pytest.mark.slow
@pytest.mark.parametrize("bulk", [[], BULK], ids=["small", "large"])
def test_a_grader_with_tools_learns_what_changed(tmp_path, bulk):
    def script(request):
        if len(request.messages) == 1 and "show_diff" in [tool.name for tool in request.tools]:
            return call("show_diff", path="./big.txt")
        return call("submit_verdict", **grading(True))

    requests, cut = judged(tmp_path, Grader, script, EDITS + bulk)
    prompt = requests[0].messages[0].text
    assert "+STRAY" in prompt
    assert '"m298.py", "m299.py"]' in prompt
    assert ("+20000" in requests[-1].messages[-1].text, bool(cut), len(requests)) == (bool(bulk),) * 2 + (
        1 + len(bulk),
    )
