"""Plain OpenAI and Anthropic message lists, as transcripts."""

import json
from collections.abc import Iterator
from typing import Any

from judges.messages import AssistantMessage, Message, ToolCall, ToolResult, Transcript, UserMessage


def read_messages(data: Any) -> Transcript:
    """A list of messages, or an object with `messages`. System prompts and reasoning are left out."""
    entries = data.get("messages") if isinstance(data, dict) else data
    if not isinstance(entries, list | tuple) or not all(isinstance(each, dict) and "role" in each for each in entries):
        raise ValueError("expected a list of messages, each with a role")
    names: dict[str, str] = {}
    return tuple(message for entry in entries for message in _read(entry, names))


def _read(entry: dict[str, Any], names: dict[str, str]) -> Iterator[Message]:
    content = entry.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    if entry["role"] == "assistant":
        calls = [tool_call(each["id"], each["name"], each.get("input")) for each in _of_type(blocks, "tool_use")]
        calls += [
            tool_call(each.get("id", ""), each["function"]["name"], each["function"].get("arguments"))
            for each in entry.get("tool_calls") or ()
        ]
        names.update((call.id, call.name) for call in calls)
        yield AssistantMessage(text_of(content), tuple(calls))
    elif entry["role"] == "tool":
        id = entry.get("tool_call_id", "")
        yield ToolResult(id, names.get(id) or entry.get("name", ""), text_of(content))
    elif entry["role"] == "user":
        results = _of_type(blocks, "tool_result")
        for result in results:
            id, failed = result["tool_use_id"], bool(result.get("is_error")) or result.get("status") == "error"
            yield ToolResult(id, names.get(id, ""), text_of(result.get("content")), is_error=failed)
        if (text := text_of(content)) or not results:
            yield UserMessage(text)


def _of_type(blocks: list[dict[str, Any]], kind: str) -> list[dict[str, Any]]:
    return [block for block in blocks if block.get("type") == kind]


def text_of(content: Any) -> str:
    """The text of a string or of a list of parts."""
    if not isinstance(content, list):
        return "" if content is None else str(content)
    parts = (part.get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def tool_call(id: str, name: str, arguments: Any) -> ToolCall:
    """Arguments may be an object or its JSON text."""
    try:
        parsed = json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments
    except ValueError:
        parsed = None
    return ToolCall(id, name, parsed) if isinstance(parsed, dict) else ToolCall(id, name, {}, str(arguments))
