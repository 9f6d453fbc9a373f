"""Public logs, against counts taken straight from their files."""

import gzip
import json
import zipfile
from collections import Counter

import pytest

from judges.interop.logs import import_logs, read_log
from judges.messages import AssistantMessage, ToolResult, UserMessage, closing_message


@pytest.fixture
def samples(shared_data):
    return shared_data / "agent-log-samples"


def counts(path):
    """Requests, replies, calls and results."""
    messages = [message for each in read_log(path) for message in each.transcript]
    kinds = Counter(map(type, messages))
    calls = sum(len(each.calls) for each in messages if isinstance(each, AssistantMessage))
    return kinds[UserMessage], kinds[AssistantMessage], calls, kinds[ToolResult]


def lines(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


@pytest.mark.parametrize(
    ("pattern", "requests"),
    [("ai-sessions/claude*", 3), ("*/1af7*", 1), ("*/5c03*", 1), ("*/fe5e*", 2), ("agent-sessions/claude/*", 2)],
)
def test_claude_code(samples, pattern, requests):
    [path] = samples.glob(pattern)
    own = [line["message"] for line in lines(path) if line["type"] in ("user", "assistant") and not line["isSidechain"]]
    blocks = Counter(block["type"] for each in own if isinstance(each["content"], list) for block in each["content"])
    replies = {each["id"] for each in own if each["role"] == "assistant"}
    assert counts(path) == (requests, len(replies), blocks["tool_use"], blocks["tool_result"])


@pytest.mark.parametrize("pattern", ["ai-sessions/codex*", "agent-sessions/codex/*"])
def test_codex(samples, pattern):
    [path] = samples.glob(pattern)
    items = [line["payload"] for line in lines(path) if line["type"] == "response_item"]
    typed = sum(each.get("role") == "user" and "<environment_context>" not in str(each) for each in items)
    calls, outputs = (
        sum(each["type"].endswith(end) for each in items) for end in ("_call", ("_output", "agent_message"))
    )
    assert counts(path) == (typed, calls + sum(each.get("role") == "assistant" for each in items), calls, outputs)


@pytest.mark.parametrize("pattern", ["openhands*y.json", "openhands*calling.json", "terminus*y.json"])
def test_atif(samples, pattern):
    [path] = samples.glob(f"inspect_scout/{pattern}")
    files = [path, *path.parent.glob(f"{path.stem}.cont-*")]
    steps = [
        step for file in files for step in json.loads(file.read_text())["steps"] if not step.get("is_copied_context")
    ]
    sources, calls = Counter(step["source"] for step in steps), sum(len(step.get("tool_calls", ())) for step in steps)
    results = sum("content" in each for step in steps for each in step.get("observation", {}).get("results", ()))
    assert counts(path) == (sources["user"], sources["agent"], calls, results)


@pytest.mark.parametrize(("pattern", "accepted", "done"), [("*theory*", 83, 0), ("*websearch*", 0, 1)])
def test_inspect(samples, pattern, accepted, done):
    [path] = samples.glob(f"inspect_scout/{pattern}")
    with zipfile.ZipFile(path) as archive:
        runs = [json.loads(archive.read(name)) for name in archive.namelist() if name.startswith("samples/")]
    roles = Counter(message["role"] for run in runs for message in run["messages"])
    assert counts(path) == (roles["user"], roles["assistant"], 0, roles["tool"])
    found = list(read_log(path))
    assert sum(verdict.verdict == "accept" for each in found for verdict in each.verdicts) == accepted
    assert sum(each.label == "done" for each in found) == done


def test_swe_agent(samples):
    [path] = samples.glob("SWE-agent/*.traj")
    steps = len(json.loads(path.read_text())["trajectory"])
    assert counts(path) == (1, steps, steps, steps)


@pytest.mark.slow
def test_tau_bench(shared_data, tmp_path):
    path = shared_data / "tau-bench-airline" / "gpt-4o-airline.json.gz"
    messages = [message for run in json.loads(gzip.decompress(path.read_bytes())) for message in run["traj"]]
    roles, calls = (
        Counter(each["role"] for each in messages),
        sum(len(each.get("tool_calls") or ()) for each in messages),
    )
    assert counts(path) == (roles["user"] + roles["system"], roles["assistant"], calls, roles["tool"])
    assert all(closing_message(each.transcript) for each in read_log(path))
    imported = import_logs(path, tmp_path / "logs", progress=False)
    assert imported.verdicts["truth"].value_counts().to_dict() == {"done": 84, "not_done": 116}
    assert imported.verdicts["task"].nunique() == 50
    assert b"gt_data_hash" not in (tmp_path / "logs" / "ledger.sqlite").read_bytes()


def test_swe_bench_runs(shared_data):
    found = [each for path in (shared_data / "swe-bench-runs" / "trajectories").iterdir() for each in read_log(path)]
    assert len({each.task for each in found}) == 32
    assert all(each.finished and "gemini-3-pro" in each.agent and "<pr_description>" not in each.goal for each in found)
