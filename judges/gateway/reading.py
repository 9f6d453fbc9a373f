"""A program's request and its reply, in the form in which every model call is recorded."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from judges.message_lists import read_messages, text_of
from judges.messages import AssistantMessage, Transcript
from judges.models import ModelSpec, Reply, Request, ToolSpec, Usage, estimate_usage
from judges.models.protocols import PROTOCOLS, read_reply
from judges.models.replies import with_cache_included

Json = dict[str, Any]

INSTRUCTING = ("system", "developer")


def request_of(body: Json) -> Request:
    """Images and reasoning are left out, and instructions from anywhere in the conversation join the system prompt."""
    items = body.get("messages") or body.get("input") or []
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    instructions = [body.get("system"), body.get("instructions")]
    instructions += [item.get("content") for item in items if item.get("role") in INSTRUCTING]
    system = "\n\n".join(filter(None, map(text_of, instructions)))
    tools = tuple(tool for holder in (body, *items) for tool in _tools(holder))
    form = (body.get("output_config") or body.get("text") or {}).get("format") or {}
    schema = form.get("schema") or (body.get("response_format") or {}).get("json_schema", {}).get("schema")
    return Request(system, _messages(items), tools, schema)


def reply_of(spec: ModelSpec, request: Request, body: Any) -> Reply:
    """It raises ModelError where the body is an error."""
    if isinstance(body, dict) and isinstance(body.get("output"), list):
        body = body | {"output": list(map(_as_function_call, body["output"]))}
    reply = read_reply(PROTOCOLS[spec.provider], body, spec.name)
    usage = with_cache_included(reply.usage) if reply.usage.total else estimate_usage(request, reply.message)
    return replace(reply, message=replace(reply.message, native=None), usage=usage)


def usage_so_far(spec: ModelSpec, request: Request, body: Any) -> Usage:
    """What a call that was accepted, and then broke off, is taken to have used."""
    counts = body.get("usage") if isinstance(body, dict) else None
    empty: Json = {"content": [], "stop_reason": None, "output": [], "choices": [{"message": {}}], "usage": counts}
    usage = PROTOCOLS[spec.provider].read(empty, spec.name).usage
    return replace(usage, estimated=True) if usage.total else estimate_usage(request, AssistantMessage())


def cost_of(spec: ModelSpec, sent: Json, usage: Usage, *, long_cache: bool) -> float | None:
    """The program chooses its speed and how long its cache lasts, and both change the price."""
    choices = {name: sent[name] for name in ("service_tier", "speed") if sent.get(name) not in (None, "auto")}
    if long_cache:
        choices["cache_control"] = {"ttl": "1h"}
    return spec.model_copy(update={"params": choices}).price(usage)


def wrote_long_cache(body: Any) -> bool:
    """Whether a reply's usage has tokens that were cached for an hour."""
    counts = body.get("usage") if isinstance(body, dict) else None
    return bool(((counts or {}).get("cache_creation") or {}).get("ephemeral_1h_input_tokens"))


def _tools(holder: Json) -> Iterator[ToolSpec]:
    for tool in holder.get("tools") or ():
        tool = tool.get("function") or tool
        if "tools" in tool:
            yield from _tools(tool)
        else:
            parameters = tool.get("input_schema") or tool.get("parameters") or {}
            yield ToolSpec(tool.get("name") or tool.get("type", ""), tool.get("description") or "", parameters)


def _as_function_call(item: Any) -> Any:
    if isinstance(item, dict) and item.get("type") == "custom_tool_call":
        return item | {"type": "function_call", "arguments": {"input": item.get("input")}}
    return item


def _messages(items: list[Json]) -> Transcript:
    """The Responses API gives each call and each result an item of its own, which become chat messages here."""
    entries: list[Json] = []
    for item in map(_as_function_call, items):
        if "role" in item:
            entries.append(dict(item))
        elif item.get("type") == "function_call":
            if not entries or entries[-1]["role"] != "assistant":
                entries.append({"role": "assistant"})
            entries[-1].setdefault("tool_calls", []).append({"id": item.get("call_id"), "function": item})
        elif "output" in item:
            entries.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item["output"]})
    return read_messages(entries)
