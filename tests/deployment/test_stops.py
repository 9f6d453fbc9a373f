"""What the hook decides at each stop of a session."""

import json
import sys

import pytest

from judges import Agent, Observer, SelfEval
from judges.deployment import hook, state
from judges.deployment.deployed import Deployed
from judges.models import scripted
from judges.sandbox import Limits
from tests.logs.samples import INTERRUPTED, gets, message, queued, rollout, says, turn, user, uses, write_lines
from tests.runs import Recorder, observed

TASK = "Move the invoices to the new storage layer."
WORK = [uses("a", "Bash", command="ls"), gets("a", "app.py")]


@pytest.fixture
def model():
    return Recorder(lambda _: observed(False, "Not shown."))


@pytest.fixture
def stop(tmp_path, monkeypatch, model):
    """Stop a session with these lines, and give what the hook did."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "goal.md").write_text(TASK)

    def stop(lines, *, name="first", goal=False, judge=None, budget=2, threshold=None, **event):
        monkeypatch.setattr(sys, "argv", ["judges", name])
        deployed = Deployed(name, judge or Observer(model=scripted(model)), Agent(), Limits(), budget, threshold)
        log = write_lines(tmp_path / "log.jsonl", lines)
        event = {"session_id": "s", "cwd": str(tmp_path), "transcript_path": str(log), "stop_hook_active": True} | event
        output = hook.respond(
            json.dumps(event).encode(), lambda: hook.Hook(deployed, "goal.md" if goal else None), name
        )
        result = list(state.recorded())[-1].result
        assert (output.get("decision") == "block") == (result == "sent_back")
        return result

    return stop


def test_two_hooks_each_keep_to_their_budget_until_the_user_speaks(stop, model):
    lines, results = [user(TASK)], []
    for number in range(4):
        lines.append(says("Done."))
        for name, accepts in (("first", number % 2 == 1), ("second", number % 2 == 0)):
            model.script = lambda _, accepts=accepts: observed(accepts)
            results.append(stop(lines, name=name))
    assert results == [
        "sent_back",
        "accepted",
        "accepted",
        "sent_back",
        "budget_spent",
        *["accepted"] * 2,
        "budget_spent",
    ]
    assert stop([*lines, user(TASK), says("Done.")], name="second", stop_hook_active=False) == "sent_back"


def test_a_background_tasks_notice_is_not_the_user_speaking(stop):
    lines = [user(TASK), says("Done.")]
    assert stop(lines, stop_hook_active=False) == "sent_back"
    lines += [user("<task-notification>ended</task-notification>"), says("Noted.")]
    assert stop(lines, stop_hook_active=False) == "budget_spent"


@pytest.mark.parametrize(
    ("later", "result"),
    [
        ([INTERRUPTED, user("Stop. That can wait until Monday.")], "not_judged"),
        ([INTERRUPTED, user("Basta por hoy.")], "not_judged"),
        ([queued("ok, let\u2019s stop here, thanks")], "not_judged"),
        ([says("Next?"), user("That's enough for today.")], "not_judged"),
        ([says("Next?"), user("Commit what you have and then stop."), *WORK], "not_judged"),
        ([INTERRUPTED, user("continue")], "sent_back"),
        ([says("Which?"), user("These events: start, stop, end of session")], "sent_back"),
        ([INTERRUPTED, user("Stop. Use the other table."), *WORK], "sent_back"),
        ([says("Next?"), user("Stop using tabs, and do not stop until it works.")], "sent_back"),
        ([INTERRUPTED, user("Stop."), says("Stopped."), user("Now finish it.")], "sent_back"),
    ],
)
def test_the_user_may_stop_the_work_whatever_the_goal(stop, model, later, result):
    assert stop([user(TASK), *WORK, *later, says("All right.")], goal=True) == result
    assert bool(model.requests) == (result == "sent_back")


def test_the_user_may_stop_codex_too(stop):
    lines = rollout(*turn(TASK, message("assistant", "Next?")), message("user", "Never mind."))
    assert stop(lines, last_assistant_message="All right.") == "not_judged"


@pytest.mark.parametrize(
    "lines",
    [
        [user(TASK), says("Shall I?"), user("yes")],
        [user(TASK), *WORK, queued("also, spaces")],
        [user(f"{'Read this first. ' * 400}{TASK}{' Then this.' * 400}")],
    ],
)
def test_the_judge_gets_the_whole_request(stop, model, lines):
    assert stop(lines, last_assistant_message="It is moved.") == "sent_back"
    evidence, _, goal = model.requests[-1].messages[0].text.partition("<goal>")
    assert TASK in goal and evidence.count("It is moved.") == 1


def test_a_server_left_running_does_not_keep_the_judge_away(stop, model):
    lines, server = [user(TASK), says("Done.")], {"type": "shell", "status": "running", "command": "npm run dev"}
    assert stop(lines, background_tasks=[server]) == "sent_back"
    assert "npm run dev" in model.requests[-1].messages[0].text
    assert stop(lines, background_tasks=[{"type": "subagent", "status": "running"}]) == "not_judged"


def test_an_audit_keeps_to_the_budget_and_to_a_threshold(stop):
    audited = [user(TASK), says("Done."), says("All proven.\nConfidence: 0.6")]
    assert stop(audited[:2], judge=SelfEval(), budget=1) == "not_judged"
    results = [stop(lines, judge=SelfEval(), budget=3, threshold=0.7) for lines in (audited[:2], audited, audited)]
    assert results == ["sent_back", "sent_back", "budget_spent"]
    assert stop(audited, judge=SelfEval(), threshold=0.5) == "accepted"
