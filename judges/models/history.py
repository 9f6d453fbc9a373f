"""A conversation as an API takes it, whoever wrote it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from judges.messages import (
    NO_RESULT,
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    Transcript,
    UserMessage,
    with_results,
)

BLANK = "(empty message)"
"""Stands in for a message with no content, which providers refuse."""
PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""The call ids that Anthropic and OpenAI take."""
SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")
"""The call ids that every server takes. Mistral's models take no others."""


def as_native(protocol: str, model: str, blocks: Any) -> dict[str, Any]:
    """A reply's own blocks, as text: storage sorts the keys of objects, and a prompt cache needs the same bytes."""
    return {"protocol": protocol, "model": model, "blocks": json.dumps(blocks, ensure_ascii=False)}


def native_blocks(message: AssistantMessage) -> Any:
    """The blocks that `as_native` kept, or None."""
    blocks = (message.native or {}).get("blocks")
    return json.loads(blocks) if isinstance(blocks, str) else blocks


def new_call_id(position: int, number: int) -> str:
    """An id of the short form, for a call in the message at this position."""
    return f"c{position:05d}{number:03d}"


def sendable(transcript: Transcript, protocol: str, model: str, valid_id: re.Pattern[str]) -> list[Message]:
    """The history with each call well named, under an id of its own, and followed by exactly one result.

    A recorded conversation from another agent may break any of these rules. How a message is sent does not depend on
    later turns, so a history that grows keeps its prefix. Only this model's own messages keep their native blocks.
    """
    history: list[Message] = []
    taken: set[str] = set()
    for message, results in with_results(transcript):
        if isinstance(message, ToolResult):
            history.append(UserMessage(f"Output of {message.name or 'a tool'}:\n{message.shown}"))
        elif isinstance(message, UserMessage):
            history.append(message)
        else:
            native = message.native or {}
            own = (native.get("protocol"), native.get("model")) == (protocol, model)
            calls = tuple(_well_formed(message.calls, len(history), taken, None if own else valid_id))
            history += [] if history else [UserMessage(BLANK)]
            history.append(AssistantMessage(message.text, calls, message.native if own else None))
            for call, result in zip(calls, results, strict=True):
                history.append(replace(result or ToolResult("", call.name, NO_RESULT), call_id=call.id))
    return history


def _well_formed(
    calls: tuple[ToolCall, ...], position: int, taken: set[str], valid_id: re.Pattern[str] | None
) -> Iterator[ToolCall]:
    number = 0
    for call in calls:
        id = call.id
        while id in taken or (valid_id and not valid_id.fullmatch(id)):
            number += 1
            id = new_call_id(position, number)
        taken.add(id)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "tool"
        # Sorted, as storage leaves them, so that a copy of a conversation is sent as the original was.
        yield ToolCall(id, name, json.loads(json.dumps(call.arguments, sort_keys=True)))
