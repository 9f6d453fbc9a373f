"""OpenAI's Responses API, with nothing stored on the server."""

import json
from collections.abc import Mapping
from typing import Any

from judges.messages import AssistantMessage, Message, ToolResult, tool_call
from judges.models.base import Reply, Request, Stop, Usage
from judges.models.history import BLANK, PLAIN_ID, as_native, native_blocks, sendable

_INCOMPLETE: Mapping[str, Stop] = {"max_output_tokens": "length", "content_filter": "refusal"}


def write(request: Request, model: str, limit: int | None, params: Mapping[str, Any]) -> dict[str, Any]:
    """The body of a request."""
    items = [item for message in sendable(request.messages, "responses", model, PLAIN_ID) for item in _items(message)]
    body = {"model": model, "input": items, "store": False, **params}
    if request.system:
        body["instructions"] = request.system
    if limit:
        body["max_output_tokens"] = limit
    if request.tools:
        body["tools"] = [
            {"type": "function", "name": t.name, "description": t.description, "parameters": t.parameters}
            | {"strict": t.strict}
            for t in request.tools
        ]
    if request.schema:
        reply_format = {"type": "json_schema", "name": "reply", "schema": request.schema, "strict": True}
        body["text"] = {**params.get("text", {}), "format": reply_format}
    return body


def _items(message: Message) -> list[dict[str, Any]]:
    if isinstance(message, ToolResult):
        return [{"type": "function_call_output", "call_id": message.call_id, "output": message.shown}]
    if not isinstance(message, AssistantMessage):
        return [{"type": "message", "role": "user", "content": message.text or BLANK}]
    if native := native_blocks(message):
        ids = (call.id for call in message.calls)
        return [item | {"call_id": next(ids)} if item["type"] == "function_call" else item for item in native]
    items = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": json.dumps(call.arguments, ensure_ascii=False),
        }
        for call in message.calls
    ]
    if message.text or not items:
        items.insert(0, {"type": "message", "role": "assistant", "content": message.text or BLANK})
    return items


def read(body: dict[str, Any], model: str) -> Reply:
    """The reply in a response's body."""
    items = body["output"]
    said = [item for item in items if item["type"] == "message"]
    # Commentary ahead of a final answer would spoil a structured reply.
    said = [item for item in said if item.get("phase") == "final_answer"] or said
    parts = [part for item in said for part in item["content"]]
    text = "\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
    calls = tuple(tool_call(i.get("call_id"), i["name"], i["arguments"]) for i in items if i["type"] == "function_call")
    # Reasoning with nothing after it is refused when sent back.
    native = as_native("responses", model, items) if text or calls else None
    stop: Stop = "refusal" if any(part["type"] == "refusal" for part in parts) else "end"
    if body.get("status", "completed") != "completed":
        stop = _INCOMPLETE.get((body.get("incomplete_details") or {}).get("reason", ""), "invalid")
    counts = body.get("usage") or {}
    details = counts.get("input_tokens_details") or {}
    usage = Usage(
        counts.get("input_tokens") or 0,
        counts.get("output_tokens") or 0,
        details.get("cached_tokens") or 0,
        details.get("cache_write_tokens") or 0,
    )
    return Reply(AssistantMessage(text, calls, native), usage, stop)
