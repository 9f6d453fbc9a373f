"""A loopback server that speaks Chat Completions, Anthropic Messages and OpenAI Responses.

    with StubServer(lambda request: "Done.") as server:
        spec = server.spec("compatible")            # or "anthropic", "openai"; `server.url` ends in /v1

The script is a scripted model's: a function of the `Request` (sync or async), or a list. Besides text, an
`AssistantMessage` or a `Reply`, it may give a fault: `Raw(...)`, `error(429, retry_after=1)`, `HANG`, `DROP` or `CUT`.
`server.received` keeps each request's path, headers and body.
"""

import asyncio
import inspect
import json
import random
import threading
from dataclasses import dataclass, field

from aiohttp import web

from judges.messages import AssistantMessage, ToolResult, UserMessage, tool_call
from judges.models import ModelSpec, Request, ToolSpec, estimate_usage
from judges.models.scripts import as_reply

HANG, DROP, CUT = object(), object(), object()
"""Never answer; close the connection before answering; close it halfway through the body."""


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


def error(status, message="stub failure", *, retry_after=None, **fields):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Raw({"error": {"message": message, **fields}}, status, headers)


def flaky(function, rate=0.2, seed=0):
    """`function`, but that share of the requests meet a fault that a retry clears."""
    chance = random.Random(seed)
    faults = [*(error(status, retry_after=0) for status in (429, 500, 503)), error(200), DROP, CUT]
    return lambda request: chance.choice(faults) if chance.random() < rate else function(request)


class StubServer:
    def __init__(self, script, *, latency=0.0):
        replies = None if callable(script) else iter(script)
        self.script = script if callable(script) else lambda request: next(replies, error(400, "no reply is left"))
        self.latency = latency
        self.received = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def spec(self, provider="compatible", name="stub", **settings):
        return ModelSpec(model=f"{provider}:{name}", base_url=self.url, **settings)

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes([web.post(path, self._handle) for path in _PROTOCOLS])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _handle(self, http):
        body = await http.json()
        self.received.append(Received(http.path, {k.lower(): v for k, v in http.headers.items()}, body))
        number = len(self.received)
        decode, encode = _PROTOCOLS[http.path]
        request = decode(body)
        line = self.script(request)
        line = await line if inspect.isawaitable(line) else line
        await asyncio.sleep(3600 if line is HANG else self.latency)
        if line is CUT:
            http.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"id": ')
        if line is CUT or line is DROP:
            http.transport.close()
            return web.Response()
        if not isinstance(line, Raw):
            reply = as_reply(line)
            usage = reply.usage if reply.usage.total else estimate_usage(request, reply.message)
            line = Raw({"id": f"stub_{number}", "model": body["model"], **encode(reply.message, usage, reply.stop)})
        text = line.body if isinstance(line.body, str) else json.dumps(line.body)
        return web.Response(text=text, status=line.status, headers=line.headers, content_type="application/json")


def _result(history, call_id, text, is_error=False):
    """A tool's result. Its text is what the model reads, exit status included."""
    calls = (call for message in reversed(history) for call in getattr(message, "calls", ()))
    return ToolResult(call_id, next(call.name for call in calls if call.id == call_id), text, is_error=is_error)


def _arguments(call):
    return call.malformed or json.dumps(call.arguments)


def _from_chat(body):
    system, history = "", []
    for turn in body["messages"]:
        if turn["role"] == "system":
            system = turn["content"]
        elif turn["role"] == "user":
            history.append(UserMessage(turn["content"]))
        elif turn["role"] == "tool":
            history.append(_result(history, turn["tool_call_id"], turn["content"]))
        else:
            calls = tuple(tool_call(call["id"], **call["function"]) for call in turn.get("tool_calls") or ())
            history.append(AssistantMessage(turn.get("content") or "", calls))
    tools = tuple(ToolSpec(**tool["function"]) for tool in body.get("tools", ()))
    return Request(system, tuple(history), tools, body.get("response_format", {}).get("json_schema", {}).get("schema"))


def _to_chat(message, usage, stop):
    turn = {"role": "assistant", "content": message.text or None}
    if message.calls:
        turn["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _arguments(call)}}
            for call in message.calls
        ]
    finish = {"end": "tool_calls" if message.calls else "stop", "length": "length", "refusal": "content_filter"}[stop]
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": turn, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.input,
            "completion_tokens": usage.output,
            "total_tokens": usage.total,
            "prompt_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        },
    }


def _from_messages(body):
    history = []
    for turn in body["messages"]:
        blocks = turn["content"]
        if turn["role"] == "assistant":
            calls = tuple(tool_call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use")
            history.append(AssistantMessage("".join(b.get("text", "") for b in blocks), calls))
            continue
        for b in blocks:
            if b["type"] == "text":
                history.append(UserMessage(b["text"]))
            else:
                history.append(_result(history, b["tool_use_id"], b["content"], b.get("is_error", False)))
    tools = tuple(
        ToolSpec(t["name"], t["description"], t["input_schema"], t.get("strict", False)) for t in body.get("tools", ())
    )
    system = "".join(block["text"] for block in body.get("system", ()))
    return Request(system, tuple(history), tools, body.get("output_config", {}).get("format", {}).get("schema"))


def _to_messages(message, usage, stop):
    blocks = [{"type": "text", "text": message.text}] if message.text else []
    blocks += [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": c.malformed or c.arguments} for c in message.calls
    ]
    reasons = {"length": "max_tokens", "refusal": "refusal", "invalid": "schema_enforcement_failed"}
    return {
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": reasons.get(stop, "tool_use" if message.calls else "end_turn"),
        "usage": {
            "input_tokens": usage.input - usage.cache_read - usage.cache_write,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
        },
    }


def _from_responses(body):
    history = []
    for item in body["input"]:
        if item["type"] == "function_call_output":
            history.append(_result(history, item["call_id"], item["output"]))
        elif item["type"] == "function_call":
            said = history.pop() if isinstance(history[-1], AssistantMessage) else AssistantMessage()
            call = tool_call(item["call_id"], item["name"], item["arguments"])
            history.append(AssistantMessage(said.text, (*said.calls, call)))
        elif item["type"] == "message":
            content = item["content"]
            text = content if isinstance(content, str) else "".join(part["text"] for part in content)
            history.append(UserMessage(text) if item["role"] == "user" else AssistantMessage(text))
    tools = tuple(ToolSpec(t["name"], t["description"], t["parameters"], t["strict"]) for t in body.get("tools", ()))
    schema = body.get("text", {}).get("format", {}).get("schema")
    return Request(body.get("instructions", ""), tuple(history), tools, schema)


def _to_responses(message, usage, stop):
    content = [{"type": "output_text", "text": message.text, "annotations": []}]
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}
    items = [said] if message.text else []
    items += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": _arguments(c)} for c in message.calls
    ]
    reason = {"length": "max_output_tokens", "refusal": "content_filter", "invalid": "steered"}.get(stop)
    return {
        "object": "response",
        "status": "incomplete" if reason else "completed",
        "incomplete_details": reason and {"reason": reason},
        "error": None,
        "output": items,
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        },
    }


_PROTOCOLS = {
    "/v1/chat/completions": (_from_chat, _to_chat),
    "/v1/messages": (_from_messages, _to_messages),
    "/v1/responses": (_from_responses, _to_responses),
}
