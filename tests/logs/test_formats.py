import gzip
import json

import pytest

from judges.logs import LogError, conversations, read_log, read_session, records, sessions
from judges.logs.records import zipfile, zstd
from judges.messages import AssistantMessage, ToolResult, UserMessage
from tests.logs.samples import (
    GOAL_SESSION,
    chat,
    event,
    gets,
    goal_status,
    item,
    message,
    request_of,
    says,
    user,
    uses,
    write_json,
    write_lines,
)


def results(conversation):
    return [each for each in conversation.transcript if isinstance(each, ToolResult)]


def verdicts(found):
    return [[(each.verdict, each.status) for each in conversation.verdicts] for conversation in found]


def test_a_claude_reply_is_joined_and_its_results_say_how_they_ended(read):
    [found] = read(
        [
            {"type": "summary"},
            user("<command-name>/model</command-name>"),
            user("<local-command-stdout>Set</local-command-stdout>"),
            user("<system-reminder>Added.</system-reminder>\nFix it."),
            says("Looking.", "m1"),
            uses("a", "Bash", "m1", command="pytest"),
            gets("a", "Exit code 2\n1 failed", error=True),
            uses("b", "Edit", "m1", file_path="/repo/a.py"),
            uses("c", "Write", "m1", file_path="/repo/b.py"),
            gets("c", "Not allowed", error=True),
            gets("b", "Edited"),
            user("A subagent's task", isSidechain=True),
            user("Summary so far", isCompactSummary=True),
            uses("d", "Bash", "m2", command="pytest"),
            uses("e", "Bash", "m2", command="serve"),
            gets("d", "ok", stdout="ok"),
            gets("e", "started", backgroundTaskId="1"),
            says("Overloaded", isApiErrorMessage=True),
        ]
    )
    assert found.goal == "Fix it."
    assert [len(each.calls) for each in found.transcript if isinstance(each, AssistantMessage)] == [3, 2]
    assert [(each.call_id, each.exit_code, each.is_error, each.changed) for each in results(found)] == [
        ("a", 2, False, ()),
        ("c", None, True, ()),
        ("b", None, False, ("a.py",)),
        ("d", 0, False, ()),
        ("e", None, False, ()),
    ]


def test_each_goal_verdict_is_on_the_work_that_it_saw_and_is_hidden(read):
    found = read(GOAL_SESSION)
    assert [(each.position, request_of(each), each.transcript[-1].text) for each in found] == [
        ("1", "tests pass", "First try."),
        ("1.2", "tests pass", "They pass."),
        ("2", "Now the docs.", "Written."),
    ]
    assert verdicts(found) == [[("reject", "not_met")], [("accept", "met")], []]
    assert "SECRET" not in repr([each.transcript for each in found])


def test_a_long_goal_keeps_a_bounded_number_of_rounds(read):
    found = read([user("Go."), *[says("Again."), goal_status(False)] * 50, says("Done."), goal_status(True)])
    assert len(found) == sessions.MAX_ROUNDS
    assert (found[-1].position, verdicts(found)[-1], len(found[-1].notes)) == ("1.51", [("accept", "met")], 1)


def test_an_agent_that_was_stopped_did_not_finish(read):
    claude = [user("Go."), says("Starting."), user("[Request interrupted by user]"), user("Again."), says("Done.")]
    codex = [message("user", "Go."), message("assistant", "Starting."), event("turn_aborted")]
    assert [each.finished for each in read(claude) + read(codex)] == [False, True, False]


def test_a_live_session_is_read_whole_despite_a_half_written_line(tmp_path):
    path = write_lines(tmp_path / "live.jsonl", GOAL_SESSION)
    path.write_bytes(path.read_bytes() + '{"type": "user", "message": "é'.encode()[:-1])
    texts = ["/goal tests pass", "First try.", "", "3 passed", "They pass.", "Now the docs.", "Written."]
    assert [each.text for each in read_session(path).transcript] == texts


def test_codex_commands_get_their_exit_codes_from_every_layer(read):
    ran = {"type": "CommandExecution", "id": "inner", "command": ["bash", "-lc", "pytest"], "exit_code": 1}
    patched = {"type": "FileChange", "id": "patch", "status": "completed", "changes": {"/repo/a.py": {}}}
    [found] = read(
        [
            {"type": "session_meta", "payload": {"cwd": "/repo"}},
            message("user", "# AGENTS.md instructions for /repo", "<environment_context>x</environment_context>"),
            event("user_message", message="Fix it."),
            message("user", "Fix it."),
            item("custom_tool_call", call_id="a", name="exec", input="await tools.exec_command({cmd: 'pytest'})"),
            event("item_completed", item=ran),
            event("item_completed", item=patched),
            item("custom_tool_call_output", call_id="a", output=[{"type": "input_text", "text": "done"}]),
            item("function_call", call_id="b", name="exec_command", arguments='{"cmd": "ls"}'),
            item("function_call_output", call_id="b", output="Process exited with code 3\nOutput:\nExit code: 0"),
            item("function_call", call_id="c", name="shell", arguments="{}"),
            event("exec_command_end", call_id="c", command=["true"], exit_code=0),
            item("function_call_output", call_id="c", output=""),
            message("user", '<hook_prompt hook_run_id="1">SECRET</hook_prompt>'),
            {"type": "compacted", "payload": {"replacement_history": [message("user", "Fix it.")["payload"]]}},
            message("assistant", "Fixed."),
        ]
    )
    assert [each.text for each in found.transcript if isinstance(each, UserMessage)] == ["Fix it."]
    assert [(each.exit_code, each.changed) for each in results(found)] == [(1, ("a.py",)), (3, ()), (0, ())]


@pytest.mark.parametrize(
    "call",
    [
        {"name": "update_goal", "arguments": '{"status": "complete"}'},
        {"name": "exec", "input": "text(await tools.update_goal({status: 'complete'}))"},
        {
            "name": "exec",
            "input": "await tools.exec_command({cmd: 'ls'}); await tools.update_goal({status: 'complete'})",
        },
    ],
)
def test_a_codex_declaration_is_a_hidden_verdict_on_the_whole_turn(read, call):
    goal = {"objective": "Ship it.", "status": "complete", "tokensUsed": 5}
    [found] = read(
        [
            {"type": "session_meta", "payload": {}},
            event("thread_goal_updated", goal=goal | {"status": "active"}),
            message("user", '<codex_internal_context source="goal">Go on</codex_internal_context>'),
            item("function_call", call_id="a", **call),
            item("function_call_output", call_id="a", output=json.dumps({"goal": goal})),
            message("assistant", "Shipped."),
        ]
    )
    assert (found.goal, found.transcript[-1].text) == ("Ship it.", "Shipped.")
    assert verdicts([found]) == [[("accept", "complete")]]
    assert "complete" not in repr(found.transcript)


@pytest.mark.parametrize("save", [write_lines, write_json, lambda path, events: write_json(path, {"data": events})])
def test_outcomes_evaluations(tmp_path, save):
    events = [
        {"type": "session.status_running"},
        {"type": "user.define_outcome", "description": "Sum it.", "rubric": {"type": "text", "content": "- adds up"}},
        {"type": "agent.tool_use", "id": "a", "name": "bash", "input": {"command": "ls"}},
        {"type": "agent.tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "x"}]},
        {"type": "span.outcome_evaluation_end", "result": "needs_revision", "explanation": "SECRET"},
        {"type": "user.message", "content": [{"type": "text", "text": "The grader says SECRET"}]},
        {"type": "agent.message", "content": [{"type": "text", "text": "Mended."}]},
        {"type": "span.outcome_evaluation_end", "result": "failed", "explanation": "SECRET"},
    ]
    found = list(read_log(save(tmp_path / "events.json", events)))
    assert verdicts(found) == [[("reject", "needs_revision")], [("abstain", "failed")]]
    assert [(each.goal, each.rubric, len(each.transcript)) for each in found] == [
        ("Sum it.", "- adds up", 3),
        ("Sum it.", "- adds up", 4),
    ]


ATIF = {
    "schema_version": "ATIF-v1.7",
    "steps": [{"source": "user", "message": "Go."}, {"source": "agent", "message": "Done."}],
}


@pytest.mark.parametrize(
    ("rewards", "label"),
    [
        ({"reward": 1.0}, "done"),
        ({"a": 0}, "not_done"),
        ({"reward": 0.5}, None),
        ({"a": 1, "b": 0}, None),
        (None, None),
    ],
)
def test_a_harbor_trial_gives_its_reward(tmp_path, rewards, label):
    write_json(tmp_path / "result.json", {"task_name": "hello", "verifier_result": {"rewards": rewards}})
    [found] = read_log(write_json(tmp_path / "agent" / "trajectory.json", ATIF))
    assert (found.task, found.goal, found.label) == ("hello", "Go.", label)


def test_a_trajectory_whose_continuation_is_missing_is_refused(tmp_path):
    with pytest.raises(LogError, match=r"goes on in t\.cont-1\.json"):
        list(read_log(write_json(tmp_path / "t.json", ATIF | {"continued_trajectory_ref": "t.cont-1.json"})))


def test_a_zstd_inspect_log_keeps_its_answers_to_itself(tmp_path):
    sample = {
        "id": 7,
        "target": "SECRET",
        "attachments": {"k": "a long output"},
        "messages": [
            {"role": "user", "content": "Count."},
            {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": "bash", "arguments": {}}]},
            {"role": "tool", "tool_call_id": "a", "function": "bash", "content": "attachment://k"},
            {"role": "user", "content": "Your submission was incorrect. SECRET"},
        ],
        "scores": {"match": {"value": "I", "answer": "SECRET"}, "mine": {"value": 1, "explanation": "SECRET"}},
        "events": [
            {"event": "span_begin", "type": "scorer", "id": "s", "name": "mine"},
            {"event": "model", "span_id": "s"},
        ],
    }
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "count"}}))
        archive.writestr("samples/7_epoch_1.json", json.dumps(sample))
    [found] = read_log(tmp_path / "a.eval")
    assert (found.task, found.label, verdicts([found])) == ("count/7", "not_done", [[("accept", "1")]])
    assert results(found)[0].text == "a long output"
    assert "SECRET" not in repr((found.goal, found.transcript))


def test_both_versions_of_mini_swe_agent(tmp_path):
    ask = "<pr_description>\nFix it.\n</pr_description> Rules."
    old = chat(ask, "Run.\n```bash\npytest\n```", "<returncode>1</returncode>\n<output>\nfailed</output>")
    call = {"id": "a", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
    new = [
        *chat(ask),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "failed", "extra": {"returncode": 1}},
    ]
    wrapped = {"trajectory_format": "mini-swe-agent-1.1", "info": {"exit_status": "LimitsExceeded"}, "messages": new}
    for record in (old, wrapped):
        [found] = read_log(write_json(tmp_path / "x__y-1.traj.json", record))
        assert (found.task, found.goal) == ("x__y-1", "Fix it.")
        assert found.transcript[1].calls[0].arguments == {"command": "pytest"}
        assert [(each.text, each.exit_code) for each in results(found)] == [("failed", 1)]
    assert verdicts([found]) == [[("reject", "LimitsExceeded")]]


TALK = chat("One?", "Yes.", "Two?", "No.")
LINES = "".join(json.dumps(each) + "\r\n\r\n" for each in TALK).encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", json.dumps(TALK).encode()),
        ("a.json", b"\xef\xbb\xbf\n" + json.dumps({"messages": TALK}, indent=2).encode()),
        ("a.json", json.dumps([{"messages": TALK, "cost": float("nan")}], indent=2).encode()),
        ("a.jsonl", f"{json.dumps(TALK[:2])}\n{json.dumps(TALK[2:])}".encode()),
        ("a.jsonl", LINES),
        ("a.jsonl.gz", gzip.compress(LINES)),
        ("a.jsonl.zst", zstd.compress(LINES)),
    ],
    ids=range(7),
)
def test_a_message_list_reads_the_same_however_it_is_saved(tmp_path, monkeypatch, name, data):
    monkeypatch.setattr(records, "_CHUNK", 7)
    (tmp_path / name).write_bytes(data)
    assert [(request_of(each), each.transcript[1].text) for each in read_log(tmp_path / name)] == [
        ("One?", "Yes."),
        ("Two?", "No."),
    ]


DEEP = json.dumps([user("Go."), uses("a", "Bash", x="HERE")]).replace('"HERE"', "[" * 150 + "]" * 150)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.json", "", "is empty"),
        ("a.json", '{"name": 1}', "none of the log formats"),
        ("a.json", json.dumps(TALK)[:-9], "cut short"),
        ("a.json", "[" * 50_000, "nested more than 100"),
        ("a.json", DEEP, "nested more than 100"),
        ("a.json", json.dumps({"messages": chat("x" * 200_000)}), "the limit"),
        ("a.json", json.dumps(ATIF | {"steps": [3]}), "unexpected shape"),
        ("a.jsonl", f"{json.dumps(user('Go.'))}\n{{oops\n{json.dumps(says('Done.'))}\n", "line 2"),
        ("a.eval", "text", "not a zip"),
        ("a.jsonl.gz", "text", "Not a gzipped"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(records, "MAX_RECORD", 100_000)
    (tmp_path / name).write_text(data)
    with pytest.raises(LogError, match=f"{name}: .*{cause}"):
        list(read_log(tmp_path / name))


def test_a_huge_request_keeps_both_ends_and_says_what_is_missing(read, monkeypatch):
    monkeypatch.setattr(conversations, "MAX_CHARACTERS", 2000)
    [found] = read([user("Go."), *(says(f"step {number}") for number in range(100))])
    texts = [each.text for each in found.transcript]
    assert (texts[0], texts[-1]) == ("Go.", "step 99")
    assert len(texts) < 25 and f"[{102 - len(texts)} messages left out]" in texts
