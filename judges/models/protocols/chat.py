"""Chat Completions, as local and third-party servers speak it."""

import json
from collections.abc import Mapping
from typing import Any

from judges.messages import AssistantMessage, ToolResult, tool_call
from judges.models.base import ModelError, Reply, Request, Stop, Usage
from judges.models.replies import BLANK, native_for

_STOPS: Mapping[str, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
_REASONING = ("reasoning_content", "reasoning", "reasoning_details")


def write(request: Request, model: str, limit: int | None, params: Mapping[str, Any]) -> dict[str, Any]:
    turns: list[dict[str, Any]] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        if isinstance(message, AssistantMessage):
            turns.append(_assistant(message, model))
        elif isinstance(message, ToolResult):
            turns.append({"role": "tool", "tool_call_id": message.call_id, "content": message.shown})
        elif turns and turns[-1]["role"] == "user":  # Many chat templates refuse two user turns in a row.
            turns[-1]["content"] += f"\n\n{message.text}"
        else:
            turns.append({"role": "user", "content": message.text or BLANK})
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


def _assistant(message: AssistantMessage, model: str) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": "assistant", "content": message.text or ("" if message.calls else BLANK)}
    if message.calls:
        turn["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in message.calls
        ]
    turn.update(native_for(message, "chat", model) or {})
    return turn


def read(body: dict[str, Any], model: str) -> Reply:
    choice = body["choices"][0]
    if choice.get("error") or choice.get("finish_reason") in ("error", "abort"):
        raise ModelError("transient", f"the server broke off its reply: {choice.get('error') or 'no cause given'}")
    turn = choice["message"]
    text = turn.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    sent = turn.get("tool_calls") or ()
    calls = tuple(tool_call(c.get("id"), c["function"]["name"], c["function"].get("arguments")) for c in sent)
    blocks = {name: turn[name] for name in _REASONING if turn.get(name)}
    if any("extra_content" in call for call in sent):  # Signed reasoning can ride on the calls.
        blocks["tool_calls"] = sent
    native = {"protocol": "chat", "model": model, "blocks": blocks} if blocks else None
    stop = "refusal" if turn.get("refusal") else _STOPS.get(choice.get("finish_reason"), "end")
    return Reply(AssistantMessage(turn.get("refusal") or text, calls, native), _usage(body.get("usage") or {}), stop)


def _usage(counts: dict[str, Any]) -> Usage:
    if not counts.get("prompt_tokens") or counts.get("completion_tokens") is None:
        return Usage()
    prompt, details = int(counts["prompt_tokens"]), counts.get("prompt_tokens_details") or {}
    # Some servers count reasoning in the total alone.
    output = max(int(counts["completion_tokens"]), (counts.get("total_tokens") or 0) - prompt)
    return Usage(prompt, output, details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0)
