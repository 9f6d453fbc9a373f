"""ATIF trajectories, with the reward of the Harbor trial that they lie in or of the record that wraps them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from judges.logs.conversations import Conversation, label_of
from judges.logs.plain import as_one_or_by_request
from judges.logs.records import NotALog, read_document
from judges.logs.wrappers import unwrapped
from judges.message_lists import text_of, with_call_ids
from judges.messages import AssistantMessage, Message, ToolResult, UserMessage, tool_call

IN_TRIAL = Path("agent", "trajectory.json")
CONTINUATION = re.compile(r"\.cont-\d+\.json$")
NOT_COMPLETE = re.compile(r'"task_complete":\s*false|<task_complete>\s*false')
"""Terminus has no tool for ending, and says in each reply whether it is the last."""


def recognises(record: dict[str, Any]) -> bool:
    """Converters name the schema as they please."""
    trajectory = _trajectory(record)
    steps = trajectory.get("steps")
    if str(trajectory.get("schema_version")).upper().startswith("ATIF"):
        return True
    return isinstance(steps, list) and any(isinstance(step, dict) and step.get("source") == "agent" for step in steps)


def _trajectory(record: dict[str, Any]) -> dict[str, Any]:
    return record["trajectory"] if isinstance(record.get("trajectory"), dict) else record


def trial_of(path: Path) -> Path | None:
    return path.absolute().parents[1] if path.absolute().parts[-2:] == IN_TRIAL.parts else None


def conversations(record: dict[str, Any], path: Path) -> Iterator[Conversation]:
    if (start := _start_of(path)) != path and start.is_file():
        raise NotALog(f"continues {start.name}, and is read with it")
    trajectory, trial = _trajectory(record), trial_of(path)
    steps = list(_steps(trajectory, path))
    if trajectory is not record:
        result = record
    else:
        result = read_document(trial / "result.json") if trial and (trial / "result.json").is_file() else {}
    reward = _reward(trial, result)
    whole = result.get("task_name") is not None or reward is not None or (bool(result) and result is not record)
    messages = with_call_ids(message for step in steps for message in _messages(step))
    found = list(as_one_or_by_request(messages, whole, label=label_of(reward), task=result.get("task_name")))
    about = trajectory["agent"] if isinstance(trajectory.get("agent"), dict) else {}
    for each in found:
        finished = each.finished and not (each is found[-1] and _broke_off(steps, result))
        yield replace(each, sample=True, finished=finished, agent=about.get("model_name") or about.get("name"))


def _broke_off(steps: list[dict[str, Any]], result: dict[str, Any]) -> bool:
    """A failure of the verifier comes after the agent's work, and says nothing of how that ended."""
    failure = (result.get("exception_info") or {}).get("exception_type")
    if failure and not re.search("Verifier|Reward|Tests", failure):
        return True
    last: dict[str, Any] = next((step for step in reversed(steps) if step["source"] == "agent"), {})
    return bool(NOT_COMPLETE.search(text_of(last.get("message"))))


def _start_of(path: Path) -> Path:
    return path.with_name(CONTINUATION.sub(".json", path.name))


def _steps(record: dict[str, Any], path: Path) -> Iterator[dict[str, Any]]:
    yield from record["steps"]
    seen = {path}
    while reference := record.get("continued_trajectory_ref"):
        # Only files beside this one are followed. They may have been renamed together.
        candidates = [path.with_name(Path(reference).name)]
        if numbered := CONTINUATION.search(reference):
            candidates.insert(0, path.with_name(_start_of(path).stem + numbered[0]))
        following = next((each for each in candidates if each.is_file() and each not in seen), None)
        if following is None:
            raise ValueError(f"goes on in {reference}, which is not beside it")
        seen.add(following)
        record = read_document(following)
        yield from (step for step in record["steps"] if not step.get("is_copied_context"))


def _messages(step: dict[str, Any]) -> Iterator[Message]:
    calls = tuple(
        tool_call(call.get("tool_call_id"), call.get("function_name") or call["tool_name"], call.get("arguments"))
        for call in step.get("tool_calls") or ()
    )
    if step["source"] == "user":
        yield UserMessage(text_of(step.get("message")))
    elif step["source"] == "agent":
        yield AssistantMessage(text_of(step.get("message")), calls)
    results = (step.get("observation") or {}).get("results") or ()
    for result in results:
        if result.get("content") is not None:
            # Without ids, one result for several calls is a terminal's screen, and belongs to none of them.
            name = "" if len(results) == len(calls) or len(calls) == 1 else "observation"
            yield ToolResult(result.get("source_call_id") or "", name, *unwrapped(text_of(result["content"])))


def _reward(trial: Path | None, result: dict[str, Any]) -> Any:
    """Of several rewards, the one named `reward`, or else the value that they all share."""
    rewards = (result.get("verifier_result") or {}).get("rewards", result.get("reward"))
    if trial and not result:
        files = (trial / "verifier" / name for name in ("reward.json", "reward.txt"))
        rewards = next((read_document(file) for file in files if file.is_file()), None)
    if not isinstance(rewards, dict):
        return rewards
    values = set(rewards.values())
    return rewards.get("reward", values.pop() if len(values) == 1 else None)
