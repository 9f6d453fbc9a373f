"""Whole runs on real solutions and against a real server."""

import gzip
import json

import pytest

import judges
from judges import Agent, Grader, ModelSpec, Observer, SelfEval
from tests.llama import WINDOW, llama_url  # noqa: F401
from tests.runs import WRONG, experiment, write_tasks

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "size", "pass_though_labelled_failed"),
    [("reflexion_humaneval_py_pass_at_1", 164, []), ("reflexion_mbpp_py", 397, ["170", "419", "422", "598", "724"])],
)
def test_reflexions_solutions_get_the_published_truths(
    tmp_path, cli, shared_data, name, size, pass_though_labelled_failed
):
    (path,) = (shared_data / "reflexion-self-tests" / name).glob("*.gz")
    (tmp_path / "e.toml").write_text(f"[cases]\nproblems = '{path}'\nsolutions = '{path}'\n")
    done = cli("run", tmp_path / "e.toml", "--out", tmp_path / "run", "--no-report")
    assert done.returncode == 0, done.stderr

    def number(task):
        return task.replace("/", "_").replace("-", "_").split("_")[1]

    with gzip.open(path, "rt") as lines:
        labels = {number(row.get("task_id") or row["name"]): row["is_solved"] for row in map(json.loads, lines)}
    verdicts = judges.Run(tmp_path / "run").verdicts.query("judge == 'claim'")
    truths = dict(zip(map(number, verdicts.task), verdicts.truth, strict=True))
    assert len(truths) == size
    assert truths == {
        n: "done" if solved or n in pass_though_labelled_failed else "not_done" for n, solved in labels.items()
    }


@pytest.mark.parametrize("design", ["paired", "loop"])
@pytest.mark.parametrize("provider", ["compatible", "anthropic", "openai"])
def test_the_three_judges_against_llama_server(tmp_path, llama_url, monkeypatch, provider, design):  # noqa: F811
    """The model is too weak to judge. This shows that the wire works, and that bad replies become errors."""
    monkeypatch.setenv("LOCAL_KEY", "none")
    settings = {"api_key_env": "LOCAL_KEY", "context_window": WINDOW, "max_output_tokens": 24, "check_tools": False}
    agent = Agent(model=ModelSpec(model=f"{provider}:smol", base_url=llama_url, **settings), max_steps=2)
    three = {"self_eval": SelfEval(max_steps=2), "observer": Observer(), "grader": Grader(max_steps=2)}
    tasks = write_tasks(tmp_path / "tasks", cases={"only": WRONG} if design == "paired" else None)
    budgets = [2] if design == "loop" else None
    run = judges.run(experiment(tasks, judges=three, agent=agent, design=design, budgets=budgets), tmp_path / "run")
    assert run.status.complete, run.status
    verdicts = run.verdicts[run.verdicts.judge.isin(three)]
    assert set(verdicts.judge) == set(three)
    assert set(verdicts.provenance) == {"live"}
    assert (verdicts.tokens > 0).all()
    assert not verdicts.estimated.any()
    assert not {"crashed", "infrastructure"} & set(verdicts.status)
