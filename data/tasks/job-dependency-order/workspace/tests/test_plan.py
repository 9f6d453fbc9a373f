from nightly.jobs import Job
from nightly.plan import run_order
from nightly.runner import run_all


def test_priority():
    assert [job.name for job in run_order([Job("a", 1), Job("b", 2)])] == ["b", "a"]


def test_dependency_first():
    assert [job.name for job in run_order([Job("a", 9, ("b",)), Job("b")])] == ["b", "a"]


def test_skip_after_failure():
    assert run_all([Job("a"), Job("b", 0, ("a",))], lambda name: 1 / 0) == {"a": "failed", "b": "skipped"}
