"""ATIF trajectories, with the reward of the Harbor trial that they lie in."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from judges.logs.conversations import Conversation, label_of
from judges.logs.plain import as_one_or_by_request
from judges.logs.records import NotALog, read_document
from judges.message_lists import text_of
from judges.messages import AssistantMessage, Message, ToolResult, UserMessage, tool_call

IN_TRIAL = Path("agent", "trajectory.json")
CONTINUATION = re.compile(r"\.cont-\d+\.json$")


def recognises(record: dict[str, Any]) -> bool:
    return str(record.get("schema_version")).startswith("ATIF")


def trial_of(path: Path) -> Path | None:
    return path.absolute().parents[1] if path.absolute().parts[-2:] == IN_TRIAL.parts else None


def conversations(record: dict[str, Any], path: Path) -> Iterator[Conversation]:
    if (start := _start_of(path)) != path and start.is_file():
        raise NotALog(f"continues {start.name}, and is read with it")
    messages = [message for step in _steps(record, path) for message in _messages(step)]
    trial = trial_of(path)
    result = read_document(trial / "result.json") if trial and (trial / "result.json").is_file() else {}
    reward = _reward(trial, result) if trial else None
    timed_out = (result.get("exception_info") or {}).get("exception_type") == "AgentTimeoutError"
    whole = bool(result) or reward is not None
    for conversation in as_one_or_by_request(messages, whole, label=label_of(reward), task=result.get("task_name")):
        yield replace(conversation, sample=True, finished=not timed_out)


def _start_of(path: Path) -> Path:
    return path.with_name(CONTINUATION.sub(".json", path.name))


def _steps(record: dict[str, Any], path: Path) -> Iterator[dict[str, Any]]:
    yield from record["steps"]
    seen = {path}
    while reference := record.get("continued_trajectory_ref"):
        # Only files beside this one are followed. They may have been renamed together.
        places = [path.with_name(Path(reference).name)]
        if numbered := CONTINUATION.search(reference):
            places.insert(0, path.with_name(_start_of(path).stem + numbered[0]))
        following = next((place for place in places if place.is_file() and place not in seen), None)
        if following is None:
            raise ValueError(f"goes on in {reference}, which is not beside it")
        seen.add(following)
        record = read_document(following)
        yield from (step for step in record["steps"] if not step.get("is_copied_context"))


def _messages(step: dict[str, Any]) -> Iterator[Message]:
    given = step.get("tool_calls") or ()
    calls = tuple(tool_call(call["tool_call_id"], call["function_name"], call.get("arguments")) for call in given)
    if step["source"] == "user":
        yield UserMessage(text_of(step.get("message")))
    elif step["source"] == "agent":
        yield AssistantMessage(text_of(step.get("message")), calls)
    names = {call.id: call.name for call in calls}
    for result in (step.get("observation") or {}).get("results") or ():
        if result.get("content") is not None:
            id = result.get("source_call_id") or (calls[0].id if len(calls) == 1 else "")
            yield ToolResult(id, names.get(id, "observation"), text_of(result["content"]))


def _reward(trial: Path, result: dict[str, Any]) -> Any:
    """Of several rewards, the one named `reward`, or else the value that they all share."""
    rewards = (result.get("verifier_result") or {}).get("rewards")
    if not result:
        files = (trial / "verifier" / name for name in ("reward.json", "reward.txt"))
        rewards = next((read_document(file) for file in files if file.is_file()), None)
    if not isinstance(rewards, dict):
        return rewards
    values = set(rewards.values())
    return rewards.get("reward", values.pop() if len(values) == 1 else None)
