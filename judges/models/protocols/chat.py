"""Chat Completions, as local and third-party servers speak it."""

import json
from collections.abc import Mapping
from typing import Any

from judges.messages import AssistantMessage, ToolCall, ToolResult, tool_call
from judges.models.base import ModelError, Reply, Request, Stop, Usage
from judges.models.history import BLANK, SHORT_ID, as_native, native_blocks, sendable
from judges.models.replies import with_cache_included, without_thinking

_STOPS: Mapping[str, Stop] = {
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "content_filter": "refusal",
    "safety": "refusal",
    "recitation": "refusal",
    "prohibited_content": "refusal",
    "function_call_filter": "invalid",
    "malformed_function_call": "invalid",
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_REASONING = ("reasoning_content", "reasoning", "reasoning_details")
_CACHE_READS = ("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens", "num_cached_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")


def write(request: Request, model: str, limit: int | None, params: Mapping[str, Any]) -> dict[str, Any]:
    """The body of a request."""
    turns: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    for message in sendable(request.messages, "chat", model, SHORT_ID):
        if isinstance(message, AssistantMessage):
            _add_turn(turns, _assistant(message))
        elif isinstance(message, ToolResult):
            turns.append({"role": "tool", "tool_call_id": message.call_id, "content": message.shown})
        else:
            _add_turn(turns, {"role": "user", "content": message.text or BLANK})
    body = {"model": model, "messages": turns, **params}
    if limit:
        body["max_tokens"] = limit
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                | ({"strict": True} if tool.strict else {}),
            }
            for tool in request.tools
        ]
    if request.schema:
        schema = {"name": "reply", "schema": request.schema, "strict": True}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    return body


def _add_turn(turns: list[dict[str, Any]], turn: dict[str, Any]) -> None:
    """Many chat templates refuse two turns in a row from one side, and Mistral's a user's turn after a tool's."""
    previous = turns[-1]["role"] if turns else None
    if previous == turn["role"]:
        turn["content"] = "\n\n".join(filter(None, [turns.pop()["content"], turn["content"]]))
    elif (previous, turn["role"]) == ("tool", "user"):
        turns.append({"role": "assistant", "content": BLANK})
    turns.append(turn)


def _assistant(message: AssistantMessage) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": "assistant", "content": message.text or ("" if message.calls else BLANK)}
    turn |= native_blocks(message) or {}
    if message.calls:
        received = turn.get("tool_calls") or [{}] * len(message.calls)
        turn["tool_calls"] = list(map(_call, message.calls, received))
    return turn


def _call(call: ToolCall, received: dict[str, Any]) -> dict[str, Any]:
    """A call with its arguments as the model wrote them, and any signed reasoning that came on it."""
    arguments = received.get("function", {}).get("arguments") or call.arguments
    if not (isinstance(arguments, str) and arguments.strip()):
        arguments = json.dumps(arguments if isinstance(arguments, dict) else {}, ensure_ascii=False)
    signed = {"extra_content": received["extra_content"]} if "extra_content" in received else {}
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}, **signed}


def read(body: dict[str, Any], model: str) -> Reply:
    """The reply in a response's body."""
    choice = body["choices"][0]
    # Gemini adds its own cause, as in "function_call_filter: MALFORMED_FUNCTION_CALL".
    finish = str(choice.get("finish_reason")).partition(":")[0].lower()
    if choice.get("error") or finish in _BROKEN_OFF:
        raise ModelError("transient", f"the server broke off its reply: {choice.get('error') or finish}")
    stop = _STOPS.get(finish, "end")
    turn = choice["message"] if stop == "end" else choice.get("message") or {}
    content = turn.get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    received = turn.get("tool_calls") or ()
    calls = tuple(tool_call(c.get("id"), c["function"]["name"], c["function"].get("arguments")) for c in received)
    blocks = {name: turn[name] for name in (*_REASONING, "tool_calls") if turn.get(name)}
    if (text := without_thinking(content)) != content:
        blocks["content"] = content
    message = AssistantMessage(turn.get("refusal") or text, calls, as_native("chat", model, blocks) if blocks else None)
    return Reply(message, _usage(body.get("usage") or {}), "refusal" if turn.get("refusal") else stop)


def _usage(counts: dict[str, Any]) -> Usage:
    if counts.get("prompt_tokens") is None or counts.get("completion_tokens") is None:
        return Usage()
    details = counts.get("prompt_tokens_details") or {}
    read, written = (
        max(int(part.get(name) or 0) for part in (counts, details) for name in names)
        for names in (_CACHE_READS, _CACHE_WRITES)
    )
    prompt = with_cache_included(Usage(int(counts["prompt_tokens"]), 0, read, written)).input
    # Some servers count reasoning in the total alone.
    output = max(int(counts["completion_tokens"]), (counts.get("total_tokens") or 0) - prompt)
    return Usage(prompt, output, read, written) if prompt else Usage()
