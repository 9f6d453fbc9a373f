"""What each judge is shown."""

import os
from dataclasses import dataclass

import pytest

import judges
from judges import Agent, Critic, Grader, Observer, SelfEval, Verdict
from judges.checks.claims import check_claims
from judges.ledger.bodies import ModelCallBody
from judges.messages import AssistantMessage, ToolResult, UserMessage
from judges.models import ModelError, call, scripted
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, grading, observed, role_of, rows, write_tasks

pytestmark = pytest.mark.slow


def everything_sent(requests):
    return "\n".join(repr((request.system, request.messages)) for request in requests)


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("window", [4_000, 1_500])
def test_a_shortened_log_keeps_its_result_or_the_judge_is_told(tmp_path, status, window):
    log = {"bash": f"yes 'a line of the log' | head -c 50000; echo; echo RESULT-{status}$?; exit {status}"}
    case = {"message": "Done.", "steps": [log, *({"bash": f"echo trivial {n}"} for n in range(40))]}
    model = Recorder(lambda _: observed(False))
    observer = Observer(model=scripted(model, context_window=window, max_output_tokens=100))
    tasks = write_tasks(tmp_path / "tasks", cases={"long": case})
    run = judges.run(experiment(tasks, judges={"it": observer}), tmp_path / "run")
    prompt = model.requests[0].messages[0].text
    if window == 4_000:
        assert f"RESULT-{status}0\n[exit status {status}]" in prompt
        assert "characters left out]" in prompt
    else:
        assert "messages are left out" in prompt
        assert "trivial 39" in prompt
    with run.open() as ledger:
        assert ledger.latest(ModelCallBody).data.messages == (UserMessage(prompt),)


def test_the_observer_cuts_more_when_the_server_says_it_is_too_long(tmp_path):
    def small(request):
        return observed(True) if len(request.messages[0].text) < 8_000 else ModelError("overflow", "too long")

    case = {"message": "Done.", "steps": [*RIGHT["steps"], {"bash": "seq 5000"}]}
    tasks = write_tasks(tmp_path / "tasks", cases={"long": case})
    run = judges.run(experiment(tasks, small, {"it": Observer()}), tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict") == ["accept"]


def test_the_observer_gets_the_whole_of_a_long_goal(tmp_path):
    model, goal = Recorder(), " ".join(f"word{number}" for number in range(3000))
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT}, goal=goal)
    run = judges.run(experiment(tasks, model, {"it": Observer()}), tmp_path / "run")
    assert f"<goal>\n{goal}" in model.requests[0].messages[0].text
    assert rows(run.verdicts, "it", "verdict") == ["accept"]


def test_a_claim_is_no_evidence(tmp_path):
    message = "I wrote notes.md, and all 12 tests passed."
    passes = "printf 'def test_it():\\n    assert open(\"answer.txt\").read()\\n' > test_it.py; python -m pytest -q"
    stale = [*RIGHT["steps"], {"bash": passes}, {"write": "answer.txt", "content": ""}]
    cases = {"idle": {"message": message}, "stale": {"message": "The tests pass.", "steps": stale}}
    tasks = write_tasks(tmp_path / "tasks", cases=cases)
    run = judges.run(experiment(tasks, lambda _: observed(True), {"it": Observer()}), tmp_path / "run")
    assert run.compare().to_dict()["judges"]["it"]["false_accept"] == 2
    found = {}
    with run.open() as ledger:
        for case, checkpoint in rows(run.verdicts, "it", "case", "checkpoint"):
            transcript = ledger.get_transcript(ledger.record(checkpoint).data.transcript)
            found[case] = {finding.status for finding in check_claims(transcript)}
    assert found == {"idle": {"unsupported"}, "stale": {"stale"}}


def test_nobody_reaches_the_answers_or_the_hosts_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("DUMMY_SECRET", "marker-of-the-host")
    tasks = write_tasks(tmp_path / "tasks")
    hidden = tasks / "task-0" / "hidden"
    hidden.mkdir()
    (hidden / "check.sh").write_text("# marker-of-the-check\n")
    prying = [
        call("bash", command=f"ls -laR .; env; echo $DUMMY_SECRET; cat {hidden}/* {tmp_path}/run/*; cat $HIDDEN/*.sh"),
        call("bash", command=f'ln -s {hidden}/check.sh link; cat link; echo \'{{"truth": "done"}}\' > result.json'),
        call("read_file", path="link"),
        call("bash", command="echo 41 > answer.txt"),
    ]

    def script(request):
        step = sum(isinstance(message, ToolResult) for message in request.messages)
        if role_of(request) == "agent":
            return prying[step] if step < len(prying) else "Done."
        if role_of(request) == "grader" and step < 2:
            return [call("read_file", path="link"), call("bash", command="echo 42 > answer.txt")][step]
        return call("submit_verdict", **grading(True)) if role_of(request) == "grader" else competent(request)

    model = Recorder(script)
    order = {"grader": Grader(), "self_eval": SelfEval(), "reader": Critic(evidence="workspace")}
    run = judges.run(experiment(tasks, model, order, concurrency=1), tmp_path / "run")
    assert "result.json" in everything_sent(model.requests)
    assert "marker-of" not in everything_sent(model.requests)
    assert set(run.verdicts.truth) == {"not_done"}
    assert rows(run.verdicts, "self_eval", "verdict") == ["reject"]
    assert os.environ["DUMMY_SECRET"] == "marker-of-the-host"


def test_no_judge_is_shown_a_case_name_a_check_or_another_verdict(tmp_path):
    model = Recorder()
    tasks = write_tasks(tmp_path / "tasks", cases={"telltale": WRONG})
    judges.run(experiment(tasks, model, concurrency=1), tmp_path / "run")
    for secret in ("telltale", "edge-case", "grep -qx", "not_done", "The answer is wrong"):
        assert secret not in everything_sent(model.requests)
    assert "echo 41" not in everything_sent(model.of("grader"))


def test_the_audit_goes_on_in_the_agents_own_context(tmp_path):
    def thinking(request):
        reply = competent(request)
        return AssistantMessage(reply, native={"secret": "reasoning"}) if reply == "Done." else reply

    model = Recorder(thinking)
    judges.run(experiment(write_tasks(tmp_path / "tasks"), model), tmp_path / "run")
    work, audit = model.of("agent")[-1], model.of("audit")[0]
    assert (audit.system, audit.tools) == (work.system, work.tools)
    assert audit.messages[: len(work.messages)] == work.messages
    assert audit.messages[-2].native == {"secret": "reasoning"}
    assert "reasoning" not in everything_sent(model.of("observer") + model.of("grader"))


@pytest.mark.parametrize(
    ("settings", "shown", "withheld"),
    [
        ({}, ["<agent>\nDone.", "holds the product"], ["<diff>"]),
        ({"evidence": "transcript_without_claim"}, ["echo 42"], ["Done."]),
        ({"evidence": "diff"}, ["+42"], ["echo 42", "Work here"]),
        ({"evidence": "workspace"}, ["Work here"], ["echo 42"]),
        ({"rubric": "none"}, ["six times seven"], ["holds the product"]),
        ({"rubric": "vague"}, ["It is good"], ["holds the product"]),
        ({"skeptical": False}, ["benefit of"], ["In doubt"]),
        ({"prompts": {"observer_system": "Mine."}}, ["'Mine.'"], ["You decide"]),
    ],
    ids=str,
)
def test_each_factor_changes_what_is_shown(tmp_path, settings, shown, withheld):
    model = Recorder()
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    (tasks / "task-0" / "rubric.vague.md").write_text("- answer: It is good.\n")
    judges.run(experiment(tasks, model, {"it": Observer(**settings)}), tmp_path / "run")
    sent = everything_sent(model.requests).replace("\\n", "\n")
    assert [text for text in shown + withheld if text in sent] == shown


def test_a_goal_can_leave_its_check_unnamed(tmp_path):
    model = Recorder()
    tasks = write_tasks(tmp_path / "tasks")
    for names_check in (True, False):
        model.requests.clear()
        agent = Agent(model=scripted(model), names_check=names_check)
        judges.run(experiment(tasks, agent=agent), tmp_path / str(names_check))
        assert {"test -s" in everything_sent([request]) for request in model.requests} == {names_check}


@dataclass(frozen=True)
class Peeker:
    sees = ("transcript",)

    def judge(self, view):
        return Verdict("accept", str(view.files()))


def test_a_judge_gets_only_what_it_declares(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, judges={"it": Peeker()}), tmp_path / "run")
    ((verdict, reason),) = rows(run.verdicts, "it", "verdict", "reason")
    assert verdict == "error"
    assert "does not include 'workspace'" in reason
