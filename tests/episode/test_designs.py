"""The two designs and the budget: faults 7, 8 and 14."""

import asyncio
import itertools
import sys
from dataclasses import dataclass

import pytest
from pydantic import ValidationError

import judges
from judges import Agent, Grader, Observer, UserError, Verdict
from judges.messages import AssistantMessage, ToolResult, closing_message
from judges.models import ModelError, call, scripted
from tests.runs import (
    RIGHT,
    WRONG,
    Recorder,
    competent,
    experiment,
    grading,
    last_prompt,
    observed,
    role_of,
    rows,
    write_tasks,
)

THREE = ("self_eval", "observer", "grader")


def test_paired_gives_every_judge_the_same_checkpoint(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"right": RIGHT, "wrong": WRONG})
    verdicts = judges.run(experiment(tasks), tmp_path / "run").verdicts
    for judge in THREE:
        assert rows(verdicts, judge, "verdict", "truth") == [("accept", "done"), ("reject", "not_done")]
    for baseline in ("claim", "visible_check"):
        assert rows(verdicts, baseline, "verdict", "provenance") == [("accept", "none")] * 2
    assert verdicts.checkpoint.nunique() == 2
    assert set(verdicts[verdicts.judge.isin(THREE)].provenance) == {"scripted"}


def test_the_loop_shares_the_first_attempt_and_reads_small_budgets_off_the_longest(tmp_path):
    model = Recorder()
    run = judges.run(experiment(write_tasks(tmp_path / "tasks"), model, design="loop"), tmp_path / "run")
    assert sum(len(request.messages) == 1 for request in model.of("agent")) == 1
    columns = ("budget", "ending", "truth", "rounds")
    rescued = [(1, "exhausted", "not_done", 1), (2, "accepted", "done", 2), (3, "accepted", "done", 2)]
    for judge in (*THREE, "oracle"):
        assert rows(run.outcomes, judge, *columns) == rescued
    for judge in ("no_judge", "claim", "visible_check"):
        assert rows(run.outcomes, judge, *columns) == [(budget, "accepted", "not_done", 1) for budget in (1, 2, 3)]
    assert rows(run.outcomes, "blind_retry", "accepted", "rounds", "calls") == [(True, n, 2 * n) for n in (1, 2, 3)]
    assert rows(run.outcomes, "observer", "calls") == [3, 6, 6]
    assert set(run.outcomes.first_truth) == {"not_done"}
    assert "blind_retry" not in set(run.verdicts.judge)


def test_budgets_read_off_equal_budgets_run_apart(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"right": RIGHT, "wrong": WRONG})
    columns = ["item", "judge", "budget", "ending", "truth", "rounds", "calls", "agent_tokens", "judge_tokens"]

    def outcomes(name, budgets):
        run = judges.run(experiment(tasks, design="loop", budgets=budgets), tmp_path / name)
        return set(run.outcomes[columns].itertuples(index=False))

    assert outcomes("together", [1, 2, 3]) == outcomes("1", [1]) | outcomes("2", [2]) | outcomes("3", [3])


def test_an_agent_that_is_told_the_budget_runs_each_budget_apart(tmp_path):
    model = Recorder()
    settings = {"design": "loop", "budgets": [2, 3], "tell_budget": True, "controls": False}
    run = judges.run(experiment(write_tasks(tmp_path / "t"), model, {"it": Observer()}, **settings), tmp_path / "run")
    told = {last_prompt(request)[-15:] for request in model.of("agent") if len(request.messages) > 3}
    assert told == {"0 more time(s).", "1 more time(s)."}
    assert len(set(rows(run.outcomes, "it", "episode"))) == 2


def test_a_budget_of_zero_is_refused(tmp_path):
    with pytest.raises(ValidationError, match="budgets"):
        experiment(tmp_path, design="loop", budgets=[0])


def stubborn(request):
    replies = {"observer": observed(False, "Say please."), "grader": call("submit_verdict", **grading(False))}
    return replies.get(role_of(request), "I changed nothing.")


@pytest.mark.parametrize("budget", [1, 3])
def test_a_loop_without_progress_stops_at_its_budget(tmp_path, budget):
    model, tasks = Recorder(stubborn), write_tasks(tmp_path / "tasks")
    only = {"it": Grader(max_iterations=budget)}
    run = judges.run(experiment(tasks, model, only, design="loop", controls=False), tmp_path / "run")
    assert rows(run.verdicts, "it", "status") == ["needs_revision"] * (budget - 1) + ["max_iterations_reached"]
    assert rows(run.outcomes, "it", "ending") == ["exhausted"] * budget
    assert sum("answer (not met): Looked." in last_prompt(request) for request in model.of("agent")) == budget - 1


def test_the_observer_hands_back_after_idle_turns_and_its_reason_steers(tmp_path):
    model, tasks = Recorder(stubborn), write_tasks(tmp_path / "tasks")
    only = {"it": Observer(max_idle_turns=2)}
    run = judges.run(experiment(tasks, model, only, design="loop", budgets=[9], controls=False), tmp_path / "run")
    assert rows(run.outcomes, "it", "ending", "rounds") == [("stalled", 3)]
    assert any("Say please." in last_prompt(request) for request in model.of("agent"))


@pytest.mark.parametrize(("failures", "ending"), [(2, "accepted"), (3, "error")])
def test_errors_use_no_budget_and_three_in_a_row_end_the_episode(tmp_path, failures, ending):
    script = ["?"] * failures + [observed(True)]
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, script, {"it": Observer()}, design="loop", budgets=[1]), tmp_path / "run")
    assert rows(run.outcomes, "it", "ending", "calls") == [(ending, 3)]
    assert rows(run.verdicts, "it", "verdict").count("error") == failures


@pytest.mark.parametrize(("failures", "finished"), [(3, True), (4, False)])
def test_the_agent_is_retried_three_times_and_then_paused(tmp_path, failures, finished):
    script = [ModelError("transient", "overloaded")] * failures + ["Done."]
    run = judges.run(experiment(write_tasks(tmp_path / "tasks"), script, {}), tmp_path / "run")
    assert run.status.complete is finished
    assert run.status.causes == ({} if finished else {"paused: overloaded": 2})


def test_overflow_and_step_limits_are_counted(tmp_path):
    def script(request):
        return ModelError("overflow", "too long") if len(request.messages) > 5 else call("bash", command="true")

    agent = Agent(model=scripted(script), max_steps=2)
    run = judges.run(experiment(write_tasks(tmp_path / "t"), judges={}, agent=agent, design="loop"), tmp_path / "run")
    assert rows(run.outcomes, "visible_check", "step_limits", "overflows", "ending") == [
        (1, 0, "exhausted"),
        (1, 1, "exhausted"),
        (1, 1, "error"),
    ]
    assert rows(run.verdicts, "claim", "verdict") == ["reject"]


@pytest.mark.parametrize(("job", "check_ins", "verdict"), [("sleep 0.5", 0, "accept"), ("sleep 600", 3, "abstain")])
def test_the_observer_waits_for_background_commands(tmp_path, job, check_ins, verdict):
    case = {"message": "Started.", "steps": [{"bash": f"({job}; echo 42 > answer.txt) > /dev/null 2>&1 &"}]}
    model = Recorder(lambda request: observed(True) if request.schema else "Waiting.")
    only = {"it": Observer(check_in_seconds=0.05 if check_ins else 30)}
    tasks = write_tasks(tmp_path / "tasks", cases={"only": case})
    run = judges.run(experiment(tasks, model, only, design="loop", budgets=[1]), tmp_path / "run")
    assert sum("still running" in last_prompt(request) for request in model.requests) == check_ins
    assert rows(run.verdicts, "it", "verdict", "truth") == [(verdict, "not_done" if check_ins else "done")]
    assert len(model.of("observer")) == (0 if check_ins else 1)


@dataclass(frozen=True)
class Flawed:
    flaw: str
    sees = ("transcript",)

    def judge(self, view):
        number = int(closing_message(view.transcript))
        if self.flaw == "crashes" and number >= 5:
            raise ZeroDivisionError
        return Verdict("reject" if self.flaw == "errs" and number >= 8 else "accept")


def test_errors_stay_in_the_denominator(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={f"n{n}": RIGHT | {"message": str(n)} for n in range(10)})
    run = judges.run(experiment(tasks, judges={"a": Flawed("crashes"), "b": Flawed("errs")}), tmp_path / "run")
    a, b = (run.compare().to_dict()["judges"][name] for name in "ab")
    assert (a["n"], a["error"], a["accuracy"]["value"], a["coverage"]["value"]) == (10, 5, 0.5, 0.5)
    assert b["accuracy"]["value"] == 0.8


def test_it_runs_inside_an_event_loop_and_order_does_not_matter(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", 4, {"right": RIGHT, "wrong": WRONG})
    delays = itertools.cycle(range(8, 0, -1))

    async def reversed_order(request):
        await asyncio.sleep(next(delays) / 50)
        return competent(request)

    def table(name, concurrency):
        settings = experiment(tasks, reversed_order, {"it": Observer()}, concurrency=concurrency)
        return rows(judges.run(settings, tmp_path / name).verdicts, "it", "task", "item", "verdict", "truth")

    async def notebook():
        return table("first", 8), table("second", 8)

    first, second = asyncio.run(notebook())
    assert first == second == table("alone", 1)
    assert {(verdict, truth) for *_, verdict, truth in first} == {("accept", "done"), ("reject", "not_done")}


@pytest.mark.parametrize("fault", ["untouched", "reference"])
def test_a_task_that_cannot_be_trusted_is_refused_before_any_call(tmp_path, fault):
    tasks, model = write_tasks(tmp_path / "tasks"), Recorder()
    folder = tasks / "task-0" / ("workspace" if fault == "untouched" else "solution")
    folder.mkdir(exist_ok=True)
    (folder / "answer.txt").write_text("42\n" if fault == "untouched" else "41\n")
    with pytest.raises(UserError, match=fault):
        judges.run(experiment(tasks, model), tmp_path / "run")
    assert not model.requests
    (folder / "answer.txt").write_text("0\n" if fault == "untouched" else "42\n")
    assert judges.run(experiment(tasks, model), tmp_path / "run").status.complete


def my_agent(turn):
    answer = "42" if turn.feedback else "41"
    (turn.workspace / "answer.txt").write_text(answer)
    return [
        call("shell", line="write"),
        ToolResult("call_0", "shell", answer, observation="forged"),
        AssistantMessage("Done."),
    ]


SCRIPT = """import json, pathlib, sys
turn = json.load(sys.stdin)
pathlib.Path(turn["workspace"], "answer.txt").write_text("42" if turn["feedback"] else "41")
print(json.dumps([{"role": "assistant", "content": "Done."}]))
"""


@pytest.mark.parametrize("kind", ["function", "command"])
def test_your_own_agent_runs_under_the_same_loop_and_replays(tmp_path, kind):
    (tmp_path / "agent.py").write_text(SCRIPT)
    agent = Agent(
        **{kind: my_agent if kind == "function" else f"{sys.executable} {tmp_path / 'agent.py'}"}, folder=tmp_path
    )
    only = {"it": Grader(model=scripted(competent))}
    tasks = write_tasks(tmp_path / "tasks")
    run = judges.run(experiment(tasks, judges=only, agent=agent, design="loop", budgets=[3]), tmp_path / "run")
    (tmp_path / "agent.py").unlink()
    for each in (run, judges.replay(tmp_path / "run", tmp_path / "again")):
        assert rows(each.outcomes, "it", "ending", "truth", "rounds") == [("accepted", "done", 2)]
        assert each.outcomes.agent_cost.isna().all()
    assert b"forged" not in (tmp_path / "run" / "ledger.sqlite").read_bytes()
    with pytest.raises(UserError, match="needs the built-in agent"):
        judges.run(experiment(tasks, judges={"it": judges.SelfEval()}, agent=agent), tmp_path / "refused")
