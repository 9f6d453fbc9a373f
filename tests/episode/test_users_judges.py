"""What the harness makes of a judge's failures, spending and members."""

import errno
import math
from dataclasses import dataclass

import pytest

import judges
from judges import Cascade, SelfEval, Usage, Verdict, VisibleCheck
from judges.models import ModelError
from tests.runs import RIGHT, WRONG, Recorder, competent, experiment, last_prompt, role_of, rows, write_tasks


def run_with(judge, folder, script=competent, case=RIGHT, **settings):
    if not (folder / "tasks").exists():
        write_tasks(folder / "tasks", cases={"only": case} if case else None)
    return judges.run(experiment(folder / "tasks", script, {"it": judge}, **settings), folder / "run")


@dataclass(frozen=True)
class Failing:
    code: int
    sees = ()

    def judge(self, view):
        raise OSError(self.code, "It went wrong")


@pytest.mark.parametrize(("code", "complete"), [(errno.ENOENT, True), (errno.EACCES, True), (errno.ENOSPC, False)])
def test_only_a_fault_of_the_machine_is_an_outage(tmp_path, code, complete):
    run = run_with(Failing(code), tmp_path)
    assert (rows(run.verdicts, "it", "verdict"), run.status.complete) == (["error"], complete)


@dataclass(frozen=True)
class WithCommonNames:
    check: str = "make test"
    model: str = "some-other-librarys-model"
    rubric: str = "Is it good?"
    feedback: int = 3
    timeout: int = 1
    members: tuple = ("a", "b")
    sees = ()

    def judge(self, view):
        return Verdict("reject", self.check)


def test_a_judges_fields_may_have_any_name(tmp_path):
    assert rows(run_with(WithCommonNames(), tmp_path).verdicts, "it", "verdict", "reason") == [("reject", "make test")]
    assert rows(judges.replay(tmp_path / "run", tmp_path / "again").verdicts, "it", "verdict") == ["reject"]


def test_also_in_an_experiment_file(tmp_path):
    table = f'kind = "{__name__}:WithCommonNames"\nmodel = "gpt-x"\ntimeout = 5'
    (tmp_path / "e.toml").write_text(f'tasks = "bundled"\n[agent]\nmodel = "openai:a"\n[judges.it]\n{table}')
    assert judges.load_experiment(tmp_path / "e.toml").judges["it"] == WithCommonNames(model="gpt-x", timeout=5)


@dataclass(frozen=True)
class Spending:
    tokens: int | None = None
    cost: float | None = None
    sees = ()

    def judge(self, view):
        return Verdict("accept", usage=None if self.tokens is None else Usage(self.tokens), cost=self.cost)


@pytest.mark.parametrize(
    ("judge", "tokens", "cost", "independent"),
    [
        (Spending(), math.nan, math.nan, None),
        (Spending(900), 900, math.nan, None),
        (Spending(900, 0.5), 900, 0.5, None),
        (Spending(0), 0, 0, True),
        (Cascade(members=[VisibleCheck(), Spending()]), math.nan, math.nan, None),
        (Cascade(members=[Spending(900, 0.5), Spending(100, 0.25)]), 1000, 0.75, None),
    ],
)
def test_spending_out_of_our_sight_is_unknown_unless_reported(tmp_path, judge, tokens, cost, independent):
    (row,) = rows(run_with(judge, tmp_path).verdicts, "it", "tokens", "cost", "independent")
    assert (row[:2], row[2]) == (pytest.approx((tokens, cost), nan_ok=True), independent)


def test_an_audit_inside_a_cascade_gives_the_agent_its_findings(tmp_path):
    model, cascade = Recorder(), Cascade(members=[VisibleCheck(), SelfEval()])
    run = run_with(cascade, tmp_path, model, WRONG, design="loop", budgets=[2], controls=False)
    assert "The answer is wrong." in last_prompt(model.of("agent")[0])
    assert rows(run.outcomes, "it", "ending", "truth") == [("accepted", "done")]


@pytest.mark.parametrize("role", ["agent", "observer"])
def test_a_providers_refusal_of_one_conversation_ends_that_episode_for_good(tmp_path, role):
    model = Recorder(
        lambda request: ModelError("refused", "policy") if role_of(request) == role else competent(request)
    )
    settings = {"case": None, "design": "loop", "budgets": [2], "controls": False}
    run = run_with(judges.Observer(), tmp_path, model, **settings)
    assert (run.status.complete, rows(run.outcomes, "it", "ending", "truth")) == (True, [("error", "not_done")])
    asked = len(model.requests)
    assert (run_with(judges.Observer(), tmp_path, model, **settings).head, len(model.requests)) == (run.head, asked)
