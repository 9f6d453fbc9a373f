"""Runs whose agent is a real program. It has no network, and its gateway forwards to a stub on our loopback."""

import json
from contextlib import contextmanager

import pytest

import judges
from judges import Agent, Experiment
from judges.ledger.bodies import ModelCallBody
from judges.ledger.storage import Ledger
from judges.models import ModelSpec
from tests.programs import _can_confine, bash, exec_command, executable, reply, tool
from tests.programs_stub import StreamingStub

KEY = "made-up-key-0123456789abcdef"
MODELS = {
    "claude-code": "anthropic:claude-sonnet-5-6",
    "codex": "openai:gpt-6.3-astra",
    "mini-swe-agent": "anthropic:claude-haiku-4-5",
}
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@pytest.fixture(autouse=True)
def made_up_key(monkeypatch):
    if not _can_confine():
        pytest.skip("needs bubblewrap, with user and network namespaces")
    monkeypatch.setenv("STUB_KEY", KEY)


def runs(program, command):
    shells = {"claude-code": bash, "codex": exec_command, "mini-swe-agent": lambda line: tool("bash", command=line)}
    return reply(calls=[shells[program](command)])


def says(program, text):
    return reply(text, [tool("bash", command=SUBMIT)] if program == "mini-swe-agent" else [])


def writes(program, answer):
    return [runs(program, f"echo {answer} | tee answer.txt"), says(program, f"I wrote {answer}.")]


@contextmanager
def stub(worker=(), judge=()):
    with StreamingStub({"worker": worker, "judge": [reply(json.dumps(each)) for each in judge]}) as server:
        yield server


def model_on(server, name, **settings):
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return ModelSpec(model=name, base_url=url, api_key_env="STUB_KEY", max_retries=0, **settings)


def agent_on(server, program, **settings):
    settings.setdefault("model", model_on(server, MODELS[program]))
    return Agent(program=program, program_path=executable(program), **settings)


def play(tasks, out, agent, panel, **settings):
    experiment = Experiment(tasks=tasks, agent=agent, judges=panel, **{"concurrency": 1, "controls": False} | settings)
    return judges.run(experiment, out, progress=False)


def paid_calls(out):
    with Ledger(out) as ledger:
        return [record for record in ledger.records(ModelCallBody) if not record.data.reused]


def sent(server, number, role="worker"):
    return json.dumps([each["body"] for each in server.exchanges if each["role"] == role][number])
