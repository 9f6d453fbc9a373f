"""Work that exists before the run: a recorded attempt, or another run's checkpoints."""

import json

import pytest

import judges
from judges import Agent, Experiment, Observer, UserError
from judges.evidence import verify
from judges.models import scripted
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, role_of, rows, same_tables, write_tasks

PATCH = "--- /dev/null\n+++ b/answer.txt\n@@ -0,0 +1 @@\n+41\n"
CALL = {"id": "c1", "type": "function", "function": {"name": "shell", "arguments": '{"line": "never run"}'}}
LOG = [
    {"role": "user", "content": "Write the answer."},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "42"},
    {"role": "assistant", "content": "Done."},
]


@pytest.fixture
def recorded(tmp_path):
    case = {"log": "log.json", "patch": "final.patch", "agent": "their-model"}
    task = write_tasks(tmp_path / "tasks", cases={"theirs": case}) / "task-0"
    (task / "log.json").write_text(json.dumps(LOG))
    (task / "final.patch").write_text(PATCH)
    return task.parent


def test_every_judge_takes_a_recorded_attempt_and_truth_comes_from_the_checks(recorded, tmp_path):
    model = Recorder()
    run = judges.run(experiment(recorded, model), tmp_path / "run")
    verdicts = dict(run.verdicts[["judge", "verdict"]].values)
    assert [verdicts[name] for name in ("self_eval", "observer", "grader")] == ["reject", "accept", "reject"]
    assert set(zip(run.verdicts.truth, run.verdicts.agent_model, strict=True)) == {("not_done", "their-model")}
    transcript = run.checkpoint(run.verdicts.checkpoint[0]).transcript
    assert (transcript[2].text, transcript[2].observation) == ("42", None)
    assert model.of("audit")[0].messages[:4] == transcript
    assert "continued the conversations of their-model (1)" in " ".join(run.status.remarks)
    recorded.rename(tmp_path / "gone")
    assert verify(run.folder).intact and same_tables(run, judges.replay(run.folder, tmp_path / "again"))


def test_the_loop_goes_on_from_a_recorded_attempt(recorded, tmp_path):
    run = judges.run(experiment(recorded, judges={"it": judges.Grader()}, design="loop", budgets=[2]), tmp_path / "run")
    assert rows(run.outcomes, "it", "first_truth", "truth", "ending") == [("not_done", "done", "accepted")]
    assert run.outcomes.agent_tokens.isna().all()


@pytest.fixture
def source(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", 2, {"right": RIGHT, "wrong": WRONG})
    run = judges.run(experiment(tasks, judges={}, from_scratch="task-0"), tmp_path / "source")
    tasks.rename(tmp_path / "gone")
    return run


def test_a_runs_checkpoints_are_judged_again_for_the_price_of_the_new_judge(source, tmp_path):
    model = Recorder()
    again = Experiment(checkpoints=source.folder, only="task-0", judges={"it": Observer(model=scripted(model, "new"))})
    run = judges.run(again, tmp_path / "run")
    assert list(map(role_of, model.requests)) == ["observer"] * 3
    same = "task", "item", "work_digest", "truth", "agent_identity"
    assert rows(run.verdicts, "it", *same) == rows(source.verdicts.query("task == 'task-0'"), "claim", *same)
    assert rows(run.verdicts, "it", "agent_model")[0] == "scripted:test"
    assert judges.run(again, tmp_path / "run").head == run.head and verify(run.folder).intact
    assert same_tables(run, judges.replay(run.folder, tmp_path / "replayed"))


def test_the_loop_goes_on_from_them_if_the_agent_is_told_the_same(source, tmp_path):
    def loop(**agent):
        settings = {"checkpoints": source.folder, "cases": "task-1/wrong", "design": "loop", "budgets": [2]}
        return Experiment(agent=Agent(model=scripted(competent), **agent), judges={"it": Observer()}, **settings)

    with pytest.raises(UserError, match="must be told the same"):
        judges.run(loop(rubric="none"), tmp_path / "run")
    assert rows(judges.run(loop(), tmp_path / "run").outcomes, "it", "first_truth", "truth") == [("not_done", "done")]
