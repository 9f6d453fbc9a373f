"""A streamed reply, put together as the body that the same call would have had without streaming."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

DATA_LINE = re.compile(rb"^data: ?(\{.*)$", re.MULTILINE)
BROKEN_OFF = {"message": "the stream ended before the reply did"}


def assembled(provider: str, stream: bytes) -> Json:
    """A stream that failed or broke off gives a body with an `error`, and with the usage so far."""
    assemble = {"anthropic": _message, "openai": _response, "compatible": _completion}[provider]
    try:
        return assemble(_events(stream))
    except (LookupError, TypeError, AttributeError):
        return {"error": {"message": "the stream is not in the provider's format"}}


def _events(stream: bytes) -> Iterator[Json]:
    for line in DATA_LINE.finditer(stream):
        with suppress(ValueError):  # The last line of a broken stream.
            yield json.loads(line[1])


def _message(events: Iterator[Json]) -> Json:
    message: Json = {"usage": {}, "error": BROKEN_OFF}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        match event["type"]:
            case "message_start":
                message |= event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for sent, field in (("text", "text"), ("partial_json", "input")):
                    if event["delta"].get(sent):
                        pieces.setdefault((event["index"], field), []).append(event["delta"][sent])
            case "message_delta":
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                message |= event["delta"] | {"usage": (message["usage"] or {}) | counts}
            case "message_stop" if message["error"] is BROKEN_OFF:
                message["error"] = None
            case "error":
                message["error"] = event["error"]
    for (index, field), texts in pieces.items():
        blocks[index][field] = "".join(texts)
    return message | {"content": list(blocks.values())}


def _response(events: Iterator[Json]) -> Json:
    items: list[Json] = []
    for event in events:
        if event["type"] == "response.output_item.done":
            items.append(event["item"])
        elif event["type"] in ("response.completed", "response.incomplete", "response.failed"):
            response: Json = event["response"]
            return response | {"output": response.get("output") or items}
        elif event["type"] == "error":
            return {"error": event.get("error") or event}
    return {"error": BROKEN_OFF}


def _completion(events: Iterator[Json]) -> Json:
    texts: list[str] = []
    calls: dict[int, Json] = {}
    finish = usage = None
    for event in events:
        if event.get("error"):
            return event
        usage = event.get("usage") or usage
        for choice in event.get("choices") or ():
            finish, delta = choice.get("finish_reason") or finish, choice.get("delta") or {}
            texts.append(delta.get("content") or "")
            for part in delta.get("tool_calls") or ():
                empty = {"id": part.get("id"), "function": {"name": "", "arguments": ""}}
                function = calls.setdefault(part.get("index", len(calls)), empty)["function"]
                for field in function:
                    function[field] += (part.get("function") or {}).get(field) or ""
    message = {"content": "".join(texts), "tool_calls": list(calls.values())}
    choices = [{"message": message, "finish_reason": finish}]
    return {"choices": choices, "usage": usage, "error": None if finish else BROKEN_OFF}
