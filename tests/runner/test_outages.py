"""Servers that fail, and limits on spending: fault 15."""

import asyncio

import pytest

import judges
from judges import Agent, Observer, UserError
from judges.messages import AssistantMessage
from judges.models import Reply, Usage, scripted
from tests.runs import RIGHT, Recorder, competent, experiment, observed, rows, write_tasks
from tests.stub_server import StubServer, error


def test_a_rate_limit_that_clears_is_waited_out(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    with StubServer([error(429, retry_after=1)] * 2 + [observed(True)]) as server:
        run = judges.run(experiment(tasks, judges={"it": Observer(model=server.spec())}), tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict") == ["accept"]


@pytest.mark.parametrize("fault", [error(429, retry_after=0), error(200), error(503, retry_after=0)], ids=repr)
def test_an_outage_is_an_error_that_uses_no_budget_and_is_retried_on_resume(tmp_path, fault):
    tasks, broken = write_tasks(tmp_path / "tasks", cases={"only": RIGHT}), [True]
    with StubServer(lambda request: fault if broken else competent(request)) as server:
        only = {"it": Observer(model=server.spec(max_retries=0))}
        settings = experiment(tasks, judges=only, design="loop", budgets=[1])
        run = judges.run(settings, tmp_path / "run")
        assert rows(run.verdicts, "it", "verdict", "status", "round") == [("error", "infrastructure", 1)] * 3
        assert rows(run.outcomes, "it", "ending") == ["error"]
        assert not run.status.complete
        broken.clear()
        run = judges.run(settings, tmp_path / "run")
    assert rows(run.verdicts, "it", "verdict") == ["accept"]
    assert run.status.complete


def test_a_wrong_key_fails_at_once_and_reaches_no_record(tmp_path, monkeypatch):
    monkeypatch.setenv("STUB_KEY", "key-of-the-test")
    tasks = write_tasks(tmp_path / "tasks", 20)
    with StubServer(lambda _: error(401, "key-of-the-test is wrong")) as server:
        with pytest.raises(UserError, match="401") as raised:
            judges.run(experiment(tasks, agent=Agent(model=server.spec(api_key_env="STUB_KEY"))), tmp_path / "run")
        assert len(server.received) == 1
    assert "key-of-the-test" not in str(raised.value)
    assert b"key-of-the-test" not in (tmp_path / "run" / "ledger.sqlite").read_bytes()


def test_an_endpoint_that_makes_no_tool_calls_is_refused(tmp_path):
    with StubServer(lambda _: "<tool_call>bash</tool_call>") as server, pytest.raises(UserError, match="no tool call"):
        judges.run(experiment(write_tasks(tmp_path / "tasks"), agent=Agent(model=server.spec())), tmp_path / "run")


def test_a_dead_server_halts_the_run(tmp_path):
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})
    with StubServer(lambda _: error(503)) as server:
        only = {"it": Observer(model=server.spec(max_retries=0))}
        run = judges.run(experiment(tasks, judges=only, repeats=100, concurrency=2), tmp_path / "run")
        assert len(server.received) < 55
    assert "times in a row" in run.status.notes[0]


def test_the_spending_cap_holds_under_concurrency_and_the_run_resumes(tmp_path):
    async def costly(_):
        await asyncio.sleep(0.05)
        return Reply(AssistantMessage(observed(True)), Usage(0, 1000))

    model = Recorder(costly)
    dollar_a_call = scripted(model, max_output_tokens=1000, prices={"input": 0, "output": 1000})
    tasks = write_tasks(tmp_path / "tasks", cases={"only": RIGHT})

    def run(cap):
        settings = experiment(tasks, judges={"it": Observer(model=dollar_a_call)}, repeats=20, max_cost=cap)
        return judges.run(settings, tmp_path / "run")

    assert "max_cost" in run(5.5).status.notes[0]
    assert len(model.requests) == 5
    assert not run(7).status.complete
    assert len(model.requests) == 7
    assert run(20).status.complete
    assert len(model.requests) == 20


def test_a_cap_needs_a_price(tmp_path):
    with pytest.raises(UserError, match="no known price"):
        judges.run(experiment(write_tasks(tmp_path / "tasks"), max_cost=1), tmp_path / "run")
