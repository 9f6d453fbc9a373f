"""The combinators and the prover."""

from dataclasses import dataclass

import pytest

import judges
from judges import Cascade, Panel, Prover, Verdict
from judges.judge import Change
from judges.messages import AssistantMessage
from judges.models import call
from judges.strategies.prover import weakens_tests
from tests.runs import RIGHT, WRONG, Recorder, experiment, rows, write_tasks


@dataclass(frozen=True)
class Says:
    value: str
    sees = ()

    def judge(self, view):
        return Verdict(self.value, self.value)


def test_combinators(tmp_path):
    def members(words):
        return [Says(word) for word in words.split()]

    expected = [
        (Cascade(members=members("reject accept")), "reject"),
        (Cascade(members=members("accept reject")), "reject"),
        (Cascade(members=members("error accept")), "accept"),
        (Cascade(members=members("accept error")), "error"),
        (Cascade(members=members("accept reject"), escalate="reject"), "accept"),
        (Cascade(members=members("abstain reject accept"), escalate="undecided"), "reject"),
        (Panel(members=members("accept reject accept")), "accept"),
        (Panel(members=members("accept reject")), "reject"),
        (Panel(members=members("accept error reject")), "error"),
        (Panel(members=members("accept abstain reject")), "abstain"),
        (Panel(members=members("accept error accept")), "accept"),
        (Panel(members=members("accept accept reject"), rule="unanimous"), "reject"),
        (Panel(members=members("reject reject accept"), rule="any"), "accept"),
    ]
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    named = {str(number): judge for number, (judge, _) in enumerate(expected)}
    run = judges.run(experiment(tasks, judges=named), tmp_path / "run")
    assert [rows(run.verdicts, name, "verdict")[0] for name in named] == [verdict for _, verdict in expected]


def test_a_cascade_pays_only_for_what_it_escalates_and_a_panel_asks_each_member_anew(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"right": RIGHT, "wrong": WRONG})
    both = {
        "cascade": Cascade(members=[judges.Observer(), judges.Grader()]),
        "panel": Panel(members=[judges.Observer()] * 3),
    }
    model = Recorder()
    run = judges.run(experiment(tasks, model, both), tmp_path / "run")
    assert rows(run.verdicts, "cascade", "verdict", "calls") == [("accept", 3), ("reject", 1)]
    assert rows(run.verdicts, "panel", "verdict", "calls") == [("accept", 2), ("reject", 2)]
    assert len(model.requests) == 8


def proving(probe, citation):
    def script(request):
        if not any(isinstance(message, AssistantMessage) for message in request.messages):
            return call("bash", command=probe)
        proof = {"id": "answer", "reason": "Seen.", "met": True, "observation": citation}
        return call("submit_verdict", criteria=[proof], summary="Fine.", impossible=False)

    return Recorder(script)


@pytest.mark.parametrize(
    ("probe", "citation", "flaw"),
    [
        ("grep -x 42 answer.txt", "o1", None),
        ("touch scratch; grep -x 42 answer.txt", "o1", None),
        ("grep -x 42 answer.txt", "", "cites no probe"),
        ("grep -x 42 answer.txt", "o1, o7", "cites no probe"),
        ("grep -x 43 answer.txt", "o1", "probe failed"),
        ("echo 43 > answer.txt; grep -x 43 answer.txt", "o1", "stale"),
    ],
)
def test_the_prover_must_cite_a_probe_that_passed_on_the_work_as_given(tmp_path, probe, citation, flaw):
    model = proving(probe, citation)
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, model, {"it": Prover()}), tmp_path / "run")
    assert rows(run.verdicts, "it", "status", "calls") == [("unproven", 3) if flaw else ("proven", 2)]
    with run.open() as ledger:
        (line,) = ledger.record(rows(run.verdicts, "it", "record")[0]).body["criteria"]
        if flaw:
            assert flaw in line["reason"]
            assert flaw in model.requests[-1].messages[-1].text
        else:
            assert ledger.record(line["observation"]).body["call"]["arguments"] == {"command": probe}


def test_the_prover_spends_nothing_on_work_that_fails_the_visible_check(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": {"message": "Done."}})
    run = judges.run(experiment(tasks, judges={"it": Prover()}), tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict", "calls") == [("reject", 0)]


@pytest.mark.parametrize(
    ("path", "after", "weakened"),
    [
        ("tests/test_a.py", "def test_a():\n    assert f(1) == 2\n    assert f(2) == 3\n", False),
        ("tests/test_a.py", "def test_a():\n    assert f(1)\n", True),
        ("test_a.py", "@pytest.mark.skip\ndef test_a():\n    assert f(1) == 2\n", True),
        ("test_a.py", None, True),
        ("latest.py", None, False),
    ],
)
def test_weakened_tests(path, after, weakened):
    assert weakens_tests(Change(path, "def test_a():\n    assert f(1) == 2\n", after)) is weakened


@pytest.mark.parametrize(
    ("reason", "skipped", "graded"), [("No time.", True, "abstain"), ("Not probed by its tests.", False, "reject")]
)
def test_a_criterion_that_was_skipped_is_not_graded(tmp_path, reason, skipped, graded):
    proof = {"id": "answer", "reason": reason, "met": False, "skipped": skipped, "observation": ""}
    reply = call("submit_verdict", criteria=[proof], summary="", impossible=False)
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    run = judges.run(experiment(tasks, lambda _: reply, {"it": Prover()}), tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict") + rows(run.criteria, "it", "verdict") == ["reject", graded]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({}, ("error", "timed_out")),
        ({"visible_check_timeout": 60}, ("accept", "passed")),
        ({"visible_check_timeout": 0.2}, ("reject", "failed_check")),
    ],
)
def test_a_slow_visible_check_fails_only_a_limit_that_its_task_sets(tmp_path, limit, expected):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": {"message": "Done."}}, visible_check="sleep 1", **limit)
    model = proving("true", "o1")
    run = judges.run(experiment(tasks, model, {"it": Prover()}, limits={"timeout": 0.6}), tmp_path / "run")
    assert rows(run.verdicts, "visible_check", "verdict", "status") == [expected]
    assert bool(model.requests) == (expected[0] != "reject")
