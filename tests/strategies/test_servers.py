"""Whole runs against servers that misbehave."""

import pytest

import judges
from judges import Observer
from judges.messages import AssistantMessage
from judges.models import Reply, Usage, estimate_tokens
from tests.runs import RIGHT, WRONG, experiment, observed, rows, write_tasks
from tests.stub_server import StubServer, error

pytestmark = pytest.mark.slow


def test_a_policy_refusal_is_one_episodes_error_and_is_not_asked_again(tmp_path):
    def script(request):
        barred = "echo 41" in request.messages[0].text
        return error(403, code="misalignment_policy_violation") if barred else observed(True)

    tasks = write_tasks(tmp_path / "tasks", cases={"a": WRONG, "b": RIGHT})
    with StubServer(script) as server:
        settings = experiment(tasks, judges={"it": Observer(model=server.spec())}, concurrency=1)
        judges.run(settings, tmp_path / "run")
        run = judges.run(settings, tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict", "status") == [("error", "refused"), ("accept", "met")]
    assert run.status.complete
    assert len(server.received) == 2


def test_no_verdict_is_taken_from_a_prompt_that_the_server_cut(tmp_path):
    charged = []

    def script(request):
        """Keeps 4,096 tokens, and accepts whatever it could not read whole."""
        tokens = estimate_tokens(request.messages[0].text)
        charged.append(min(tokens, 4096))
        return Reply(AssistantMessage(observed(tokens > 4096)), Usage(charged[-1], 0))

    case = {"message": "Done.", "steps": [{"bash": "yes 'one two six' | head -n 1000"}] * 8}
    tasks = write_tasks(tmp_path / "tasks", cases={"long": case})
    with StubServer(script) as server:
        run = judges.run(experiment(tasks, judges={"it": Observer(model=server.spec())}), tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict", "tokens") == [("reject", sum(charged))]
    assert len(charged) > 1
    with run.open() as ledger:
        assert "long outputs" in ledger.record(rows(run.verdicts, "it", "record")[0]).data.cut
