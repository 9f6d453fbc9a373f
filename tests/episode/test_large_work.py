"""Work that outgrows a snapshot is the work's fault, so it stays in the count."""

import pytest

import judges
from judges import Agent, Verdict
from judges.models import call, scripted
from judges.snapshots.scanning import MAX_FILE_BYTES
from tests.runs import RIGHT, experiment, rows, write_tasks
from tests.stub_server import StubServer

GROW = f"truncate -s {MAX_FILE_BYTES + 1} large"


class Grows:
    sees = ("workspace",)

    async def judge(self, view):
        async with view.workspace() as copy:
            await copy.run(GROW)
        return Verdict("accept")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["built-in", "function", "program"])
def test_the_turn_ends_and_takes_no_feedback(tmp_path, kind):
    with StubServer([]) as server:
        agents = {
            "built-in": Agent(model=scripted([call("bash", command=GROW)])),
            "function": Agent(function=lambda turn: turn.run(GROW).text),
            "program": Agent(program="command", command=GROW, model=server.spec()),
        }
        plan = experiment(write_tasks(tmp_path / "tasks"), judges={}, agent=agents[kind], design="loop", budgets=2)
        run = judges.run(plan, tmp_path / "out", progress=False)
    assert run.status.complete
    assert rows(run.verdicts, "claim", "truth", "turn_ending") == [("not_done", "too_large")]
    assert rows(run.outcomes, "blind_retry", "ending", "rounds")[-1] == ("error", 1)


def test_in_a_judges_own_copy_it_is_an_error_and_no_outage(tmp_path):
    plan = experiment(write_tasks(tmp_path / "tasks", cases={"a": RIGHT}), judges={"grows": Grows()})
    run = judges.run(plan, tmp_path / "out", progress=False)
    assert run.status.complete and rows(run.verdicts, "grows", "verdict", "status") == [("error", "too_large")]
