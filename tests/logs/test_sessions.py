"""The reading that import and the hook share: live turns, goals, and whether the agent stopped."""

import json

import pytest

from judges.logs import LogError, read_log, read_session
from judges.messages import ToolResult, closing_message, with_results
from tests.logs.samples import (
    INTERRUPTED,
    atif,
    calls,
    chat,
    event,
    gets,
    goal_status,
    item,
    linked,
    message,
    queued,
    request_of,
    result,
    rollout,
    says,
    script,
    step,
    turn,
    user,
    uses,
    write_json,
    write_lines,
)

WORK = [uses("a", "Bash", command="ls"), gets("a", "app.py")]
CODEX_WORK = script("a", "await tools.exec_command({cmd: 'ls'})")
DONE = message("assistant", "Done.")
GOAL_SET = event("thread_goal_updated", goal={"objective": "Ship it.", "status": "active"})
TASK = "Move the invoices to the new storage layer."


def answers(conversation):
    """Each call's name, with its result's text."""
    steps = with_results(conversation.transcript)
    return [
        (call.name, got and got.text) for said, all in steps if all for call, got in zip(said.calls, all, strict=True)
    ]


@pytest.mark.parametrize(
    "lines",
    [
        [user("Go."), uses("1", "slow", "m"), uses("2", "fast", "m"), gets("2", "F"), gets("1", "S")],
        [*chat("Go."), calls("slow", "fast"), result("F", name="fast"), result("S", name="slow")],
        [*chat("Go."), calls("slow", "fast", id="same"), result("S", "same"), result("F", "same")],
        [*chat("Go."), calls("slow", id="0"), result("S", "0"), calls("fast", id="0"), result("F", "0")],
        [atif(step("", "slow", "fast", results="SF"))],
        rollout(
            message("user", "Go."),
            *(item("function_call", call_id=name, name=name, arguments="{}") for name in ("slow", "fast")),
            *(item("function_call_output", call_id=name, output=name[0].upper()) for name in ("fast", "slow")),
        ),
    ],
)
def test_each_result_has_the_id_of_its_own_call(read, lines):
    [found] = read(lines)
    assert answers(found) == [("slow", "S"), ("fast", "F")]
    assert len({each.call_id for each in found.transcript if isinstance(each, ToolResult)}) == 2


@pytest.mark.parametrize(
    "declaration",
    [
        script(
            "g", "text(await tools.goals__update_goal({status: 'complete'}))", '{"objective":"x","status":"complete"}'
        ),
        script("g", 'await tools.goals__update_goal({"status": "complete"})'),
        script("g", "await tools.exec_command({cmd: 'ls'}); await tools['goals__update_goal']({status: `complete`})"),
        [
            item(
                "function_call", call_id="g", namespace="goals", name="update_goal", arguments='{"status":"complete"}'
            ),
            item("function_call_output", call_id="g", output='{"goal": {"objective": "x", "status": "complete"}}'),
        ],
    ],
)
def test_a_codex_goal_gives_a_verdict_that_no_judge_is_shown(read, declaration):
    objective = item("function_call_output", name="goal_objective", output="Ship it.")
    [found] = read(rollout(GOAL_SET, event("task_started"), objective, *declaration, DONE, event("task_complete")))
    assert (found.goal, found.finished, [each.verdict for each in found.verdicts]) == ("Ship it.", True, ["accept"])
    assert not any(word in repr(found.transcript).replace("Script completed", "") for word in ("complete", "goal"))


def test_a_declaration_that_failed_is_no_verdict(read):
    call, output = script("g", "await tools.goals__update_goal({status: 'complete'})")
    output["payload"]["output"] = "Script failed\nOutput:\nthis thread has no goal"
    assert read(rollout(*turn("Go.", call, output, DONE)))[0].verdicts == ()


def test_a_goal_that_ends_at_its_own_limit_is_no_accept(read):
    [found] = read([user("Go."), says("Two turns are up."), goal_status(True, unfinished=True)])
    assert [(each.verdict, each.status) for each in found.verdicts] == [("reject", "unfinished")]


CUT_SHORT = says("The first part is")
CUT_SHORT["message"]["stop_reason"] = "max_tokens"
INSPECT_CALL = {"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": "bash"}]}
OUTCOME = [{"type": "user.message", "content": "Go."}, {"type": "agent.message", "content": "Starting."}]


@pytest.mark.parametrize(
    ("lines", "finished"),
    [
        ([user("Go."), says("Let me look."), *WORK], False),
        ([user("Go."), WORK[0]], False),
        ([user("Go."), CUT_SHORT], False),
        ([user("Go."), says("Done."), {"type": "result", "subtype": "error_max_turns", "is_error": True}], False),
        ([user("Go."), *WORK, says("Done."), user("<task-notification>ended</task-notification>")], True),
        ([user("Go."), says("Done."), user("Operation stopped by hook: busy")], True),
        (rollout(*turn("Go.", message("assistant", "Looking."), error={"message": "overloaded"})), False),
        (rollout(message("user", "Go."), *CODEX_WORK), False),
        (
            rollout(message("user", "Go."), item("message", role="assistant", content="Next:", phase="commentary")),
            False,
        ),
        (rollout(*turn("Go.", *script("g", "await tools.goals__update_goal({status: 'blocked'})"), DONE)), False),
        (rollout(*turn("Go.", *CODEX_WORK)), True),
        ([*OUTCOME, {"type": "session.error"}], False),
        ([*OUTCOME, {"type": "user.interrupt"}], False),
        ([*OUTCOME, {"type": "session.status_idle", "stop_reason": {"type": "end_turn"}}], True),
        ([*chat("Go."), calls("bash", text="Let me look."), result("app.py")], False),
        ([{"reward": 0, "messages": chat("Go.")}], False),
        ([{"reward": 1, "messages": [*chat("Go."), calls("transfer_to_human_agents"), result("Sent")]}], True),
        ([atif(step("Let me look.", "bash", results=["app.py"]))], False),
        ([atif(step('{"task_complete": false}', results=["$"]))], False),
        ([atif(step("Done.", "finish"))], True),
        ([{"eval": {"task": "t"}, "samples": [{"id": 1, "messages": [*chat("Go."), INSPECT_CALL]}]}], False),
        ([{"trajectory_format": "mini-swe-agent-1", "messages": chat("Go.", "```bash\nls\n```")}], False),
    ],
)
def test_whether_the_agent_really_stopped(read, lines, finished):
    assert [each.finished for each in read(lines)] == [finished]


@pytest.mark.parametrize(
    ("failure", "finished"), [("NonZeroAgentExitCodeError", False), ("VerifierTimeoutError", True)]
)
def test_a_harbor_trial_says_whose_failure_it_was(tmp_path, failure, finished):
    write_json(tmp_path / "result.json", {"task_name": "a", "exception_info": {"exception_type": failure}})
    [found] = read_log(write_json(tmp_path / "agent" / "trajectory.json", atif(step("Working on it."))))
    assert found.finished == finished


OLD, LIVE = "Remove the archive.", "Keep the archive."
HELLO = linked(user("Hello."), says("Hello."))


@pytest.mark.parametrize(
    "lines",
    [
        [*HELLO, *linked(user(OLD), after="r1", name="x"), *linked(user(LIVE), says("Kept."), after="r1", name="y")],
        [
            *HELLO,
            *linked(user(OLD), *WORK, says("Removed."), user("And its tests."), says("Gone."), after="r1", name="x"),
            *linked(user(LIVE), says("Kept."), after="r1", name="y"),
        ],
        [*linked(user(OLD), says("Removed.")), *linked(user(LIVE), says("Kept."), name="y")],
        [user(OLD), INTERRUPTED, user(LIVE), says("Kept.")],
        [user(OLD), user("Operation stopped by hook: Remove nothing"), user(LIVE), says("Kept.")],
        [user(f"<user-prompt-submit-hook>{OLD}</user-prompt-submit-hook>"), user(LIVE), says("Kept.")],
        [user(LIVE), says("First."), user(f"Stop hook feedback:\n{OLD}"), says("Kept.")],
        rollout(message("user", OLD), event("turn_aborted"), *turn(LIVE, DONE)),
        rollout(*turn(OLD, *CODEX_WORK, DONE), event("thread_rolled_back", num_turns=1), *turn(LIVE, DONE)),
        [{"eval": {"task": "t"}, "samples": [{"id": 1, "messages": chat(LIVE) + chat(f"<skill>{OLD}", "Kept.")}]}],
        [*chat(OLD), *chat("[Request interrupted by user]"), *chat(LIVE, "Kept.")],
        chat(LIVE, "First.", f'<hook_prompt id="1">{OLD}</hook_prompt>', "Kept."),
        [{"reward": 1, "messages": chat(LIVE, "First.", f"Stop hook feedback: {OLD}", "Kept.")}],
    ],
)
def test_only_live_prompts_count(read, lines):
    found = read(lines)
    assert request_of(found[-1]) == LIVE
    assert "Remove" not in repr(found)


def test_parallel_calls_and_compaction_are_no_rewinding(read):
    first = linked(user("One."), uses("a", "Bash", "m"), uses("b", "Bash", "m"), gets("b", "B"), says("Done."))
    late = linked(gets("a", "A"), after="r1", name="late")
    boundary = {"type": "system", "uuid": "c", "parentUuid": None, "logicalParentUuid": "r4"}
    found = read([*first[:4], *late, first[4], boundary, *linked(user("Two."), says("Done."), after="c", name="s")])
    assert [request_of(each) for each in found] == ["One.", "Two."]
    assert [text for _, text in answers(found[0])] == ["A", "B"]


@pytest.mark.parametrize(
    "lines",
    [
        [user(TASK), says("I can. Shall I?"), user("yes"), says("Done.")],
        rollout(*turn(TASK, message("assistant", "I can. Shall I?")), *turn("yes", DONE)),
        [user(TASK), says("Where?"), *[user("not yet"), says("I can. Shall I?")] * 9, user("yes"), says("Done.")],
    ],
)
def test_a_reply_comes_with_the_turns_that_give_it_meaning_in_import_and_hook(read, tmp_path, lines):
    found = read(lines)[-1]
    assert request_of(found) == "yes"
    assert f"User:\n> {TASK}" in found.goal and found.goal.endswith("Agent:\n> I can. Shall I?")
    assert read_session(tmp_path / "log.jsonl", "Done.").latest == found


def queue(operation, **more):
    return {"type": "queue-operation", "operation": operation, **more}


ASIDE = "also, spaces"


@pytest.mark.parametrize(
    "lines",
    [
        [user(TASK), *WORK, queued(ASIDE), says("Done.")],
        [user(TASK), queue("enqueue", content=ASIDE), *WORK, queue("remove"), queued(ASIDE), says("Done.")],
        [user(TASK), queue("enqueue", content="no"), queue("popAll"), queue("enqueue", content=ASIDE), *WORK,
         queue("remove"), says("Done.")],
        [user(TASK), WORK[0], user([*WORK[1]["message"]["content"], {"type": "text", "text": ASIDE}]), says("Done.")],
        rollout(*turn(TASK, *CODEX_WORK, message("user", ASIDE), DONE)),
    ],
)  # fmt: skip
def test_an_aside_adds_to_the_request(read, lines):
    [found] = read(lines)
    assert found.goal == f"{TASK}\n\n{ASIDE}"
    assert [each.text for each in found.transcript].count(ASIDE) == 1


def test_continue_takes_up_the_work_that_was_cut_off(read):
    cut, resumed = read([user(TASK), *WORK, INTERRUPTED, user("Please continue."), says("Done.")])
    assert (cut.finished, resumed.finished, resumed.position) == (False, True, "1.2")
    assert resumed.goal.startswith(TASK) and answers(resumed) == [("Bash", "app.py")]


def test_a_goal_that_the_agent_chose_does_not_replace_the_request(read):
    create, created = script("c", "await tools.goals__create_goal({objective: 'Ship it.'})")
    declare = script("g", "await tools.goals__update_goal({status: 'complete'})")
    [found] = read(rollout(*turn(TASK, create, GOAL_SET, created, *declare, DONE)))
    assert found.goal == TASK


def test_a_long_request_is_whole_also_as_an_earlier_turn(read):
    plan = "\n".join(f"{number}. Rename part {number}." for number in range(500))
    first, second = read(chat(plan, "Shall I?", "yes", "Done."))
    assert first.goal == plan
    assert all(line in second.goal for line in plan.splitlines())


def test_a_fork_has_its_parents_turns_as_context_only(tmp_path):
    lines = rollout(*turn(TASK, message("assistant", "Shall I?")), *turn("After the fork.", DONE))
    numbered = [line | {"ordinal": number} for number, line in enumerate(lines)]
    write_lines(tmp_path / "2027/01/03/rollout-1-thread.jsonl", numbered)
    fork = rollout(*turn("yes", DONE), id="fork", history_base={"thread_id": "thread", "end_ordinal_exclusive": 5})
    [found] = read_log(write_lines(tmp_path / "2027/01/04/rollout-2-fork.jsonl", fork))
    assert (TASK in found.goal, "After" in found.goal, found.session) == (True, False, "thread")


def test_a_helper_is_heard_through_its_report(read):
    report = item("agent_message", author="/root/tests", content=[{"type": "input_text", "text": "One test fails."}])
    old_style = message("user", "<subagent_notification>So does another.</subagent_notification>")
    [found] = read(rollout(*turn(TASK, *CODEX_WORK, report, old_style, DONE)))
    assert found.goal == TASK
    assert all(text in repr(found.transcript) for text in ("One test fails.", "So does another."))
    with pytest.raises(LogError, match="helper") as refused:
        read(rollout(*turn(TASK, DONE), source={"subagent": {"thread_spawn": {}}}))
    assert not refused.value.damaged


def test_the_closing_message_is_the_agents_even_if_the_customer_speaks_last(read):
    [found] = read([{"reward": 1, "traj": chat("Cancel it.", "I cannot do that.", "Thanks. ###STOP###")}])
    assert (closing_message(found.transcript), found.finished) == ("I cannot do that.", True)


@pytest.mark.parametrize(("line", "gap"), [(0, ""), (1, ""), (2, "\0\0\0"), (None, " ")])
def test_records_that_share_a_line_are_all_read(tmp_path, line, gap):
    texts = map(json.dumps, [user("One."), says("Done."), user("Two."), says("Done.")])
    joined = "".join(text + (gap if line in (number, None) else "\n") for number, text in enumerate(texts))
    (tmp_path / "log.jsonl").write_text(joined)
    assert [request_of(each) for each in read_log(tmp_path / "log.jsonl")] == ["One.", "Two."]


@pytest.mark.parametrize("schema", ["atif-converted-1.0", "another-converter"])
def test_a_wrapped_trajectory_has_its_wrappers_reward(read, schema):
    output = json.dumps({"returncode": 1, "output": "1 failed\n"}, indent=2)
    trajectory = atif(step("", "bash", results=[output])) | {"schema_version": schema, "agent": {"model_name": "m"}}
    [found] = read([{"task_name": "hello", "reward": 1, "trajectory": trajectory}])
    assert (found.task, found.label, found.agent, found.session) == ("hello", "done", "m", "")
    assert (found.transcript[-1].text, found.transcript[-1].exit_code) == ("1 failed\n", 1)


def inspect_log(*scores):
    samples = [{"id": id, "messages": chat("Q", "A"), "scores": score} for id, score in enumerate(scores)]
    return [{"eval": {"task": "t"}, "samples": samples}]


def test_inspect_scores_are_read_as_inspect_reads_them(read):
    values = ["Yes", "true", "1.0", True, "NO", "false", "0", "0.5", "maybe"]
    found = read(inspect_log(*({"check": {"value": value}} for value in values)))
    assert [each.label for each in found] == ["done"] * 4 + ["not_done"] * 3 + [None] * 2


def test_a_grade_that_inspect_could_not_read_is_no_verdict_and_no_label(read):
    unread = {"value": "I", "explanation": "Grade not found in model output: hm"}
    found = read(
        inspect_log({"model_graded_qa": unread}, {"mine": unread}, {"model_graded_qa": {"value": float("nan")}})
    )
    assert [(each.label, each.verdicts[0].verdict) for each in found] == [(None, "error")] * 3
