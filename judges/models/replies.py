"""What is done alike to every model's reply."""

import re
from dataclasses import replace

from judges.messages import AssistantMessage, ToolResult
from judges.models.base import Reply, Request, Usage
from judges.models.estimates import estimate_usage
from judges.models.history import new_call_id

_THINKING = re.compile(
    r"\s*(?:<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z))\s*",
    re.DOTALL | re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    """The text after the block of reasoning that some servers leave at its start."""
    thinking = _THINKING.match(text)
    return text[thinking.end() :] if thinking else text


def with_cache_included(usage: Usage) -> Usage:
    """Cached tokens above the input count show a server that counts them apart from it."""
    cached = usage.cache_read + usage.cache_write
    return replace(usage, input=usage.input + cached) if cached > usage.input else usage


def settle(request: Request, reply: Reply) -> Reply:
    """The reply as it may join the history: only whole calls, each with its own id, and a token count."""
    message, usage = reply.message, with_cache_included(reply.usage)
    if not usage.total or min(usage.input, usage.output, usage.cache_read, usage.cache_write) < 0:
        usage = estimate_usage(request, message)
    if reply.stop != "end":
        # Arguments that were cut short can still be valid JSON, and half a command must not run.
        return replace(reply, message=AssistantMessage(message.text), usage=usage)
    if message.calls:
        taken = {"", *(earlier.call_id for earlier in request.messages if isinstance(earlier, ToolResult))}
        calls = []
        for number, call in enumerate(message.calls, 1):
            calls.append(replace(call, id=new_call_id(len(request.messages), number)) if call.id in taken else call)
            taken.add(calls[-1].id)
        # Native blocks would bring back broken arguments, and servers refuse a history that holds them.
        broken = any(call.malformed is not None for call in calls)
        message = AssistantMessage(message.text, tuple(calls), None if broken else message.native)
    return replace(reply, message=message, usage=usage)
