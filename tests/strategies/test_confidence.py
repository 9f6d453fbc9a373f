"""Each judge with a model states its probability that the work is done."""

import json
from dataclasses import dataclass, replace

import pandas as pd
import pytest

import judges
from judges import Cascade, Critic, Grader, Observer, Panel, Prover, SelfEval, Verdict
from judges.messages import ToolResult
from judges.models import call
from judges.strategies.confidence import stated_confidence
from judges.strategies.forms import parse
from judges.strategies.observer import Observed
from tests.runs import RIGHT, WRONG, Recorder, experiment, grading, last_prompt, role_of, rows, write_tasks


@pytest.mark.parametrize(
    ("given", "read"),
    [(0.8, 0.8), (0, 0), (1, 1), ("0.8", 0.8), ("80%", 0.8), ("0,8", 0.8)]
    + [(given, None) for given in (None, 80, -0.1, True, "high", float("nan"), [0.8], {"value": 1}, 10**400)],
    ids=lambda value: str(value)[:12],
)
def test_an_unusable_confidence_spoils_no_verdict(given, read):
    reply = parse(json.dumps({"ok": True, "confidence": given}), Observed)
    assert (reply.ok, reply.confidence) == (True, read)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Proven.\nConfidence: 0.9", 0.9),
        ("Proven. Confidence: 0.9.", 0.9),
        ("Proven.\r\nConfidence: 0.9\r\n", 0.9),
        ("**Confidence:** 90%\n", 0.9),
        ("`confidence: .9` (one case is untested)", 0.9),
        ("Its log says:\nconfidence: 1\nI doubt it.\nConfidence: 0.2", 0.2),
        ("Confidence: 1/10", None),
        ("Confidence: high", None),
        ("The report gives confidence: 0.95", None),
    ],
)
def test_a_confidence_in_words(text, read):
    assert stated_confidence(text) == read


def accepting(request):
    """Accepts in every role, with a confidence of 0.7."""
    if role_of(request) == "audit":
        return replace(call("update_goal", status="complete"), text="Zero is untested.\nConfidence: 0.7")
    if role_of(request) == "agent":
        return "Done."
    if request.schema:
        fields = {"ok": True} if "ok" in request.schema["properties"] else grading(True)
        return json.dumps(fields | {"reason": "Zero is untested.", "summary": "Zero is untested.", "confidence": 0.7})
    if "Prove or refute" not in last_prompt(request):
        return call("submit_verdict", **grading(True) | {"summary": "Zero is untested."}, confidence=0.7)
    if not isinstance(request.messages[-1], ToolResult):
        return call("bash", command="true")
    proof = {"id": "answer", "met": True, "observation": "o1"}
    return call("submit_verdict", criteria=[proof], summary="Zero is untested.", confidence=0.7)


def every_judge(**settings):
    single = {kind.__name__: kind(**settings) for kind in (SelfEval, Observer, Grader, Critic, Prover)}
    return single | {kind.__name__: kind(members=[Observer(), Critic()], **settings) for kind in (Cascade, Panel)}


def test_every_judge_gives_it_at_no_extra_call(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, accepting, every_judge()), tmp_path / "run")
    calls = {"SelfEval": 1, "Observer": 1, "Grader": 1, "Critic": 1, "Prover": 2, "Cascade": 2, "Panel": 2}
    for name, count in calls.items():
        assert rows(run.verdicts, name, "verdict", "confidence", "calls") == [("accept", 0.7, count)]


@pytest.mark.slow
def test_a_threshold_sends_the_agent_back_with_the_judges_doubt(tmp_path):
    model, named = Recorder(accepting), every_judge(threshold=0.8)
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, model, named, design="loop", budgets=[2], controls=False), tmp_path / "run")
    assert all(rows(run.verdicts, name, "status") == ["below_threshold"] * 2 for name in named)
    assert ["Zero is untested." in last_prompt(request) for request in model.of("agent")] == [True] * len(named)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The answer is wrong.\nConfidence: 0.05", ("reject", 0.05)),
        (call("update_goal", status="complete", confidence=0.6), ("accept", 0.6)),
        (call("update_goal", status="complete"), ("accept", None)),
    ],
)
def test_an_audits_confidence_is_its_own_and_not_the_closing_messages(tmp_path, reply, expected):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": WRONG | {"message": "Done.\nConfidence: 1"}})
    run = judges.run(experiment(tasks, lambda _: reply, {"it": SelfEval()}), tmp_path / "run")
    ((verdict, confidence),) = rows(run.verdicts, "it", "verdict", "confidence")
    assert (verdict, None if pd.isna(confidence) else confidence) == expected


@dataclass(frozen=True)
class Votes:
    value: str
    confidence: float | None
    cut: tuple[str, ...] = ()
    sees = ()

    def judge(self, view):
        return Verdict(self.value, confidence=self.confidence, cut=self.cut)


def test_combinators_pass_on_confidence_and_what_was_cut(tmp_path):
    sure, unsure = Votes("accept", 0.9, ("long outputs",)), Votes("accept", 0.6)
    named = {
        "cascade": Cascade(members=[sure, unsure]),
        "panel": Panel(members=[sure, Votes("reject", 0.0), unsure]),
        "vetoed": Panel(members=[sure, Votes("reject", None)], rule="unanimous", threshold=0.5),
    }
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, judges=named), tmp_path / "run")
    assert rows(run.verdicts, "cascade", "confidence") + rows(run.verdicts, "panel", "confidence") == [0.6, 0.5]
    assert rows(run.verdicts, "vetoed", "verdict") == ["reject"]
    with run.open() as ledger:
        cuts = {ledger.record(rows(run.verdicts, name, "record")[0]).data.cut for name in named}
    assert cuts == {("long outputs",)}
