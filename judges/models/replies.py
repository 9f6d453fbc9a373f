"""What is done alike to every model's reply."""

from dataclasses import replace
from typing import Any

from judges.messages import AssistantMessage, ToolResult
from judges.models.base import Reply, Request
from judges.models.estimates import estimate_usage

BLANK = "(empty message)"
"""Stands in for a message with no content, which providers refuse."""


def native_for(message: AssistantMessage, protocol: str, model: str) -> Any:
    """The message's own blocks if this model wrote them. Signed reasoning is void anywhere else."""
    native = message.native or {}
    return native.get("blocks") if (native.get("protocol"), native.get("model")) == (protocol, model) else None


def settle(request: Request, reply: Reply) -> Reply:
    """The reply as it may join the history: only whole calls, each with its own id, and a token count."""
    message = reply.message
    usage = reply.usage if reply.usage.total else estimate_usage(request, message)
    if reply.stop != "end":
        # Arguments that were cut short can still be valid JSON, and half a command must not run.
        return replace(reply, message=AssistantMessage(message.text), usage=usage)
    if message.calls:
        taken = {"", *(earlier.call_id for earlier in request.messages if isinstance(earlier, ToolResult))}
        calls = []
        for number, call in enumerate(message.calls, 1):
            calls.append(replace(call, id=f"call_{len(request.messages)}_{number}") if call.id in taken else call)
            taken.add(calls[-1].id)
        # Native blocks would bring back a doubled id or broken arguments, and servers refuse a history with either.
        if tuple(calls) != message.calls or any(call.malformed is not None for call in calls):
            message = AssistantMessage(message.text, tuple(calls))
    return replace(reply, message=message, usage=usage)
