import pytest

from nightly.jobs import Job, load_jobs
from nightly.plan import PlanError, run_order
from nightly.runner import run_all


def names(jobs):
    return [job.name for job in run_order(jobs)]


def test_order():
    assert names([Job("x", 9, ("y", "z")), Job("y", 5, ("z",)), Job("z")]) == ["z", "y", "x"]
    order = names(load_jobs())
    assert max(order.index("pull-orders"), order.index("pull-rates")) < order.index("convert") < order.index("report")


def test_priority():
    jobs = [Job("q", 1), Job("p", 1), Job("top", 9, ("base",)), Job("base", 2), Job("mid", 3)]
    assert names(jobs) == ["mid", "base", "top", "p", "q"]


@pytest.mark.parametrize(
    "broken", [[Job("x", 0, ("y",)), Job("y", 0, ("x",))], [Job("x", 0, ("x",))], [Job("x", 0, ("gone",))]]
)
def test_invalid(broken):
    ran = []
    with pytest.raises(PlanError):
        run_all([Job("fine", 9), *broken], ran.append)
    assert ran == []


def test_skips():
    ran = []

    def execute(name):
        ran.append(name)
        if name == "w":
            raise OSError(name)

    jobs = [Job("w"), Job("x", 0, ("w",)), Job("y", 0, ("x", "z")), Job("z")]
    assert run_all(jobs, execute) == {"w": "failed", "x": "skipped", "y": "skipped", "z": "ok"}
    assert sorted(ran) == ["w", "z"]
