"""Plain OpenAI and Anthropic message lists, as transcripts."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, Transcript, UserMessage, tool_call


def read_messages(data: Any) -> Transcript:
    """A list of messages, or an object with `messages`. System prompts and reasoning are left out."""
    entries = data.get("messages") if isinstance(data, dict) else data
    if not isinstance(entries, list | tuple) or not all(isinstance(each, dict) and "role" in each for each in entries):
        raise ValueError("expected a list of messages, each with a role")
    return tuple(with_call_ids(message for entry in entries for message in _read(entry)))


def with_call_ids(messages: Iterable[Message]) -> Iterator[Message]:
    """The same messages, where each call has an id of its own, and each result has its call's id and name.

    Logs leave ids out and use them twice. Such a result answers the latest reply's first open call that fits it.
    """
    used: set[str] = set()
    latest: list[str] = []
    waiting: dict[str, list[ToolCall]] = {}
    """By the id that the log gave."""
    for message in messages:
        if isinstance(message, AssistantMessage) and message.calls:
            calls = []
            latest = [call.id for call in message.calls]
            waiting.update({id: [] for id in latest})
            for call in message.calls:
                id = call.id if call.id and call.id not in used else f"{call.id or 'call'}_{len(used) + 1}"
                used.add(id)
                calls.append(replace(call, id=id))
                waiting[call.id].append(calls[-1])
            message = replace(message, calls=tuple(calls))
        elif isinstance(message, ToolResult):
            open_calls = (waiting[id] for id in ([message.call_id] if message.call_id else latest) if id in waiting)
            message = _answering(message, open_calls)
        yield message


def _answering(result: ToolResult, open_calls: Iterable[list[ToolCall]]) -> ToolResult:
    for calls in open_calls:
        for call in calls:
            if result.call_id or result.name in ("", call.name):
                calls.remove(call)
                return replace(result, call_id=call.id, name=call.name)
    return result


def _read(entry: dict[str, Any]) -> Iterator[Message]:
    content = entry.get("content")
    if entry["role"] == "assistant":
        calls = [tool_call(each["id"], each["name"], each.get("input")) for each in blocks_of(content, "tool_use")]
        calls += map(_function_call, entry.get("tool_calls") or ())
        if entry.get("function_call"):
            calls.append(_function_call({"function": entry["function_call"]}))
        yield AssistantMessage(text_of(content), tuple(calls))
    elif entry["role"] in ("tool", "function"):
        yield ToolResult(entry.get("tool_call_id") or "", entry.get("name") or "", text_of(content))
    elif entry["role"] == "user":
        results = blocks_of(content, "tool_result")
        for result in results:
            id, failed = result["tool_use_id"], bool(result.get("is_error")) or result.get("status") == "error"
            yield ToolResult(id, "", text_of(result.get("content")), is_error=failed)
        if (text := text_of(content)) or not results:
            yield UserMessage(text)


def _function_call(call: dict[str, Any]) -> ToolCall:
    if custom := call.get("custom"):
        return ToolCall(call.get("id") or "", custom["name"], {"input": custom.get("input")})
    return tool_call(call.get("id") or "", call["function"]["name"], call["function"].get("arguments"))


def blocks_of(content: Any, kind: str) -> list[dict[str, Any]]:
    blocks = content if isinstance(content, list) else ()
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def text_of(content: Any) -> str:
    """The text of a string or of a list of parts."""
    if isinstance(content, dict):
        return content["text"] if isinstance(content.get("text"), str) else json.dumps(content, ensure_ascii=False)
    if not isinstance(content, list):
        return "" if content is None else str(content)
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))
