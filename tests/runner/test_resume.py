"""Resuming, reusing and replaying: faults 12 and 13."""

import itertools
import signal
import subprocess
import sys
import threading

import pytest

import judges
from judges import Agent, Grader, Observer, UserError
from judges.ledger.bodies import ContractBody
from judges.ledger.storage import Ledger
from judges.messages import ToolResult
from judges.models import ModelSpec, call
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, observed, role_of, rows, same_tables, write_tasks
from tests.stub_server import HANG, StubServer


def numbering():
    numbers = itertools.count(1)
    return lambda _: observed(True, f"reply {next(numbers)}")


def test_repeats_stay_apart_and_a_replay_makes_no_call(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    with StubServer(numbering()) as server:
        run = judges.run(experiment(tasks, judges={"it": Observer(model=server.spec())}, repeats=3), tmp_path / "run")
        again = judges.replay(tmp_path / "run", tmp_path / "again")
        assert len(server.received) == 3
    assert sorted(rows(run.verdicts, "it", "reason")) == ["reply 1", "reply 2", "reply 3"]
    assert rows(again.verdicts, "it", "reason") == rows(run.verdicts, "it", "reason")
    assert (
        rows(run.verdicts, "it", "provenance") + rows(again.verdicts, "it", "provenance")
        == ["live"] * 3 + ["recording"] * 3
    )


@pytest.mark.parametrize("change", ["nothing", "temperature", "rubric", "endpoint", "file", "prompt", "hidden"])
def test_each_change_causes_a_new_call(tmp_path, change):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    with StubServer(numbering()) as server, StubServer(numbering()) as other:
        judges.run(experiment(tasks, judges={"it": Observer(model=server.spec())}), tmp_path / "run")
        files = {"rubric": "rubric.md", "file": "workspace/README", "hidden": "hidden/extra"}
        if change in files:
            (tasks / "task-0" / files[change]).parent.mkdir(exist_ok=True)
            (tasks / "task-0" / files[change]).write_text("- It is different.\n")
        spec = (other if change == "endpoint" else server).spec(
            params={"temperature": 1} if change == "temperature" else {}
        )
        changed = experiment(
            tasks,
            judges={"it": Observer(model=spec, prompts={"observer_system": "Mine."} if change == "prompt" else {})},
        )
        run = judges.run(changed, tmp_path / "next", reuse=tmp_path / "run")
        assert len(server.received) + len(other.received) == (1 if change == "nothing" else 2)
    with run.open() as new, Ledger(tmp_path / "run") as old:
        expected = (2, old.latest(ContractBody).contract) if change in files else (1, None)
        assert (new.latest(ContractBody).body["revision"], new.latest(ContractBody).body["supersedes"]) == expected


@pytest.mark.parametrize("design", ["paired", "loop"])
def test_a_replay_gives_the_same_tables_without_the_tasks(tmp_path, design):
    tasks = write_tasks(tmp_path / "tasks", 2, {"right": RIGHT, "wrong": WRONG})
    run = judges.run(experiment(tasks, design=design, from_scratch="task-0"), tmp_path / "run")
    tasks.rename(tmp_path / "gone")
    again = judges.replay(tmp_path / "run", tmp_path / "again")
    assert same_tables(run, again)
    assert set(again.verdicts.provenance) == {"scripted", "none"}
    assert set(judges.replay(tmp_path / "run", tmp_path / "part", only=["task-1"]).verdicts.task) == {"task-1"}


def test_a_replay_reports_a_command_that_ended_differently(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "flag").touch()
    case = {"message": "Done.", "steps": [{"bash": "date +%N"}, {"bash": f"test -e {tmp_path}/outside/flag"}]}
    tasks = write_tasks(tmp_path / "tasks", cases={"only": case}, environment={"read_only": [f"{tmp_path}/outside"]})
    judges.run(experiment(tasks, judges={}), tmp_path / "run")
    (tmp_path / "outside" / "flag").unlink()
    (diverged,) = judges.replay(tmp_path / "run", tmp_path / "again", trust=True).status.diverged
    assert "exit status 0, now 1" in diverged


def test_a_resumed_turn_repeats_no_call_and_keeps_its_history(tmp_path):
    def script(request):
        if not isinstance(request.messages[-1], ToolResult):
            return call("bash", command="date +%N | tee answer.txt")
        return "Done." if len(model.requests) > 2 else judges.models.ModelError("fatal", "the key is wrong")

    model, tasks = Recorder(script), write_tasks(tmp_path / "tasks")
    with pytest.raises(UserError, match="the key is wrong"):
        judges.run(experiment(tasks, model, {}), tmp_path / "run")
    with pytest.raises(UserError, match="no reply for call 2 of agent"):
        judges.replay(tmp_path / "run", tmp_path / "again")
    assert judges.run(experiment(tasks, model, {}), tmp_path / "run").status.complete
    assert len(model.requests) == 3
    assert model.requests[1].messages[-1].text == model.requests[2].messages[-1].text


def test_a_replay_stops_on_a_missing_reply(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    waiting = judges.run(experiment(tasks, judges={"it": Observer(model="exchange:any")}), tmp_path / "run")
    assert waiting.status.causes == {"waiting for replies": 1}
    with pytest.raises(UserError, match="no reply for call 1 of it"):
        judges.replay(tmp_path / "run", tmp_path / "again")


def test_adding_a_judge_makes_only_its_calls(tmp_path):
    model, tasks = Recorder(), write_tasks(tmp_path / "tasks", 2)
    first = judges.run(experiment(tasks, model, {"a": Grader()}), tmp_path / "run")
    checkpoints = set(first.verdicts.checkpoint)
    model.requests.clear()
    assert judges.run(experiment(tasks, model, {"a": Grader()}), tmp_path / "run").head == first.head
    both = judges.run(experiment(tasks, model, {"a": Grader(), "b": Observer()}), tmp_path / "run")
    assert list(map(role_of, model.requests)) == ["observer"] * 2
    assert (len(both.verdicts), set(both.verdicts.checkpoint)) == (8, checkpoints)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"design": "loop"}, "design was 'paired'"),
        ({"repeats": 2}, "only#2 was added"),
        ({"judges": {}}, "judges.it was removed"),
        ({"judges": {"it": Observer(skeptical=False)}}, "judges.it.skeptical was True and is now False"),
        ({"agent": Agent(model="scripted:tests.runs:competent")}, "agent.model.model was 'scripted:test'"),
        ({"file": "rubric.md"}, "task task-0 has changed: rubric"),
        ({"file": "workspace/README"}, "task task-0 has changed: workspace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_change_is_refused_by_name(tmp_path, change, named):
    tasks, settings = write_tasks(tmp_path / "tasks", cases={"only": RIGHT}), {"judges": {"it": Observer()}}
    head = judges.run(experiment(tasks, **settings), tmp_path / "run").head
    if "file" in change:
        (tasks / "task-0" / change["file"]).write_text("- Something easier.\n")
    with pytest.raises(UserError, match=named):
        judges.run(experiment(tasks, **settings | ({} if "file" in change else change)), tmp_path / "run")
    assert judges.Run(tmp_path / "run").head == head


def test_a_judge_that_never_answered_can_be_put_right(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    with pytest.raises(UserError, match="scripted:module:function"):
        judges.run(
            experiment(tasks, judges={"it": Observer(model=ModelSpec(model="scripted:no:such"))}), tmp_path / "r"
        )
    run = judges.run(experiment(tasks, judges={"it": Observer()}), tmp_path / "r")
    assert rows(run.verdicts, "it", "verdict") == ["accept"]


@pytest.mark.slow
def test_interrupts_exit_non_zero_and_lose_nothing(tmp_path, cli):
    write_tasks(tmp_path / "tasks", 6, {"only": RIGHT})
    hung, allowed = threading.Event(), [3]

    def script(request):
        if not allowed[0]:
            hung.set()
            return HANG
        allowed[0] -= 1
        return competent(request)

    with StubServer(script) as server:
        (tmp_path / "e.toml").write_text(
            f'tasks = "tasks"\nconcurrency = 1\n[judges.observer]\nmodel = "compatible:stub"\nbase_url = "{server.url}"'
        )
        arguments = ["run", tmp_path / "e.toml", "--out", tmp_path / "run", "--no-report"]
        for stop in (signal.SIGINT, signal.SIGKILL, signal.SIGINT):
            with subprocess.Popen([sys.executable, "-m", "judges.cli", *arguments], stderr=subprocess.PIPE) as process:
                assert hung.wait(120)
                hung.clear()
                if stop == signal.SIGKILL:
                    second = cli(*arguments)
                    assert (second.returncode, "another process" in second.stderr) == (2, True)
                process.send_signal(stop)
                assert b"Traceback" not in process.stderr.read()
            assert process.returncode != 0
            if stop == signal.SIGKILL:  # Cut the last record in half.
                journal = tmp_path / "run" / "ledger.sqlite-wal"
                journal.write_bytes(journal.read_bytes()[:-2000])
        assert rows(judges.Run(tmp_path / "run").verdicts, "observer", "status") == ["met"] * 3 + ["interrupted"]
        allowed[0] = 100
        assert cli(*arguments).returncode == 0
    assert allowed[0] == 97
    assert rows(judges.Run(tmp_path / "run").verdicts, "observer", "task", "status") == [
        (f"task-{n}", "met") for n in range(6)
    ]
