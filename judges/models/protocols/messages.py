"""Anthropic's Messages API."""

from collections.abc import Mapping
from typing import Any

from judges.messages import AssistantMessage, Message, ToolResult, tool_call
from judges.models.base import Reply, Request, Stop, Usage
from judges.models.history import BLANK, PLAIN_ID, as_native, native_blocks, sendable

_STOPS: Mapping[str, Stop] = {
    "end_turn": "end",
    "tool_use": "end",
    "stop_sequence": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


def write(request: Request, model: str, limit: int | None, params: Mapping[str, Any]) -> dict[str, Any]:
    """The body of a request."""
    turns: list[dict[str, Any]] = []
    for message in sendable(request.messages, "messages", model, PLAIN_ID):
        role = "assistant" if isinstance(message, AssistantMessage) else "user"
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _blocks(message)
    body = {"model": model, "max_tokens": limit, "messages": turns, **params}
    cache = params.get("cache_control", {"type": "ephemeral"})
    if request.system.strip():
        body["system"] = [{"type": "text", "text": request.system, "cache_control": cache}]
    if request.tools:
        # Only a conversation with tools is sent again. Caching a one-call judge's prompt would just cost more.
        body["cache_control"] = cache
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            | ({"strict": True} if tool.strict else {})
            for tool in request.tools
        ]
    if request.schema:
        reply_format = {"type": "json_schema", "schema": request.schema}
        body["output_config"] = {**params.get("output_config", {}), "format": reply_format}
    return body


def _blocks(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, ToolResult):
        result = {"type": "tool_result", "tool_use_id": message.call_id, "content": message.shown}
        return [result | {"is_error": True} if message.is_error else result]
    blocks: list[dict[str, Any]] = [{"type": "text", "text": message.text}]
    if isinstance(message, AssistantMessage):
        blocks += [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in message.calls]
        ids = (call.id for call in message.calls)
        blocks = [b | {"id": next(ids)} if b["type"] == "tool_use" else b for b in native_blocks(message) or blocks]
    # The API gives blank text blocks, and refuses them back.
    return [b for b in blocks if b["type"] != "text" or b["text"].strip()] or [{"type": "text", "text": BLANK}]


def read(body: dict[str, Any], model: str) -> Reply:
    """The reply in a response's body."""
    blocks = body["content"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = tuple(tool_call(b.get("id"), b["name"], b.get("input")) for b in blocks if b["type"] == "tool_use")
    native = as_native("messages", model, blocks) if text.strip() or calls else None
    counts = body.get("usage") or {}
    read, written = counts.get("cache_read_input_tokens") or 0, counts.get("cache_creation_input_tokens") or 0
    usage = Usage((counts.get("input_tokens") or 0) + read + written, counts.get("output_tokens") or 0, read, written)
    return Reply(AssistantMessage(text, calls, native), usage, _STOPS.get(body["stop_reason"], "invalid"))
