import asyncio
import inspect
import json
import socket
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web

from judges.gateway.calls import CallLog
from judges.gateway.server import Gateway
from judges.ledger.bodies import ModelCallBody, OpenBody
from judges.ledger.storage import Ledger
from judges.models import ModelError, ModelSpec, Pending, Usage
from judges.recording.attempt import Attempt, Meter
from judges.recording.endpoints import Endpoints, RunStopped
from judges.results.verdicts import seen_by

KEY = "made-up-key-0123456789abcdef"
PATHS = {"anthropic": "/v1/messages", "openai": "/v1/responses", "compatible": "/v1/chat/completions"}
HELLO = [{"role": "user", "content": "Hello."}]
CACHED = {"cache_read_input_tokens": 30, "cache_creation_input_tokens": 20}
EVENTS = {
    "anthropic": [
        {"type": "message_start", "message": {"usage": {"input_tokens": 50, "output_tokens": 1} | CACHED}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "H"}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "i."}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ],
    "openai": [
        {"type": "response.output_item.done", "item": {"type": "message", "content": [{"type": "t", "text": "Hi."}]}},
        {
            "type": "response.completed",
            "response": {
                "usage": {
                    "input_tokens": 100,
                    "output_tokens": 10,
                    "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
                }
            },
        },
    ],
    "compatible": [
        {"choices": [{"delta": {"content": "H"}}]},
        {"choices": [{"delta": {"content": "i."}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10} | CACHED},
    ],
}


def streaming(events, between=None):
    async def answer(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            await response.write(f"data: {json.dumps(event)}\r\n\r\n".encode())
            if between:
                await between()
        return response

    return answer


def failing(status, message, **headers):
    async def answer(request):
        return web.json_response({"error": {"message": message}}, status=status, headers=headers)

    return answer


@asynccontextmanager
async def gateway_to(*answers, provider="anthropic", max_cost=None, max_calls=50, provider_tools=False, **settings):
    """The last answer is given again to every further request."""
    received, answers = [], answers or [streaming(EVENTS[provider])]

    async def upstream(request):
        received.append(SimpleNamespace(path=request.path, headers=request.headers, body=await request.json()))
        return await answers[min(len(received), len(answers)) - 1](request)

    application = web.Application()
    application.router.add_route("*", "/{path:.*}", upstream)
    runner = web.AppRunner(application, shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url, prices = f"http://127.0.0.1:{runner.addresses[0][1]}/v1", {"input": 1, "output": 100}
    spec = ModelSpec(model=f"{provider}:m", base_url=url, api_key_env="STUB_KEY", prices=prices, **settings)
    ledger, meter, endpoints = Ledger(write=True), Meter(), Endpoints(max_cost)
    log = CallLog(Attempt(ledger, "key", "", OpenBody("", None)), meter, "agent", "key")
    gateway = Gateway(endpoints, spec, log, max_calls=max_calls, provider_tools=provider_tools)
    listener = socket.create_server(("127.0.0.1", 0))
    async with aiohttp.ClientSession(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:

        def post(path=PATHS[provider], key=gateway.token, **fields):
            body = {"model": "m", "stream": True, "input" if provider == "openai" else "messages": HELLO} | fields
            return client.post(path, json=body, headers={"Authorization": f"Bearer {key}"})

        async def ask(**fields):
            async with post(**fields) as response:
                return response.status, await response.text()

        def calls():
            return [record.data for record in ledger.records(ModelCallBody)]

        parts = {"gateway": gateway, "log": log, "ledger": ledger, "meter": meter, "endpoints": endpoints}
        async with gateway.serving(listener):
            yield SimpleNamespace(post=post, ask=ask, calls=calls, received=received, **parts)
    await endpoints.aclose()
    await runner.cleanup()


@pytest.fixture(autouse=True)
def made_up_key(monkeypatch):
    monkeypatch.setenv("STUB_KEY", KEY)


def in_a_loop(test):
    def run(**parameters):
        asyncio.run(asyncio.wait_for(test(**parameters), 30))

    run.__signature__ = inspect.signature(test)
    return run


@pytest.mark.parametrize("provider", PATHS)
@in_a_loop
async def test_a_call_gets_the_key_and_is_recorded_with_the_usage_that_was_sent(provider):
    async with gateway_to(provider=provider) as way:
        status, text = await way.ask()
    assert status == 200 and [json.loads(line[6:]) for line in text.splitlines() if line] == EVENTS[provider]
    [sent], [call] = way.received, way.calls()
    assert (sent.path, sent.headers["Authorization"]) == (PATHS[provider], f"Bearer {KEY}")
    assert (call.reply.text, call.usage, call.cost) == ("Hi.", Usage(100, 10, 30, 20), pytest.approx(0.0011))
    assert (way.meter.usage, way.endpoints.spent, way.log.charged) == (call.usage, call.cost, 80)


@in_a_loop
async def test_each_event_arrives_before_the_next_is_sent():
    seen = asyncio.Semaphore(0)
    async with gateway_to(streaming(EVENTS["anthropic"], seen.acquire)) as way, way.post() as response:
        async for line in response.content:
            if line.strip():
                seen.release()
    assert way.calls()[0].stop == "end"


@in_a_loop
async def test_nothing_but_inference_on_its_own_model_with_its_own_token_is_passed_on():
    def showing(part):
        return {"messages": [{"role": "user", "content": [part]}]}

    link = "https://example.invalid/a.png"
    refused = [
        ({"key": "gateway-of-another-turn"}, 401),
        ({"path": "/v1/files"}, 404),
        ({"path": "/v1/messages/batches"}, 404),
        ({"model": "dearer"}, 400),
        ({"messages": 7}, 400),
        (showing({"type": "image", "source": {"type": "url", "url": link}}), 400),
        (showing({"type": "input_file", "file_url": link}), 400),
        (showing({"type": "tool_addition", "tool": {"definition": {"type": "web_search_1"}}}), 400),
    ]
    async with gateway_to() as way:
        assert [(await way.ask(**fields))[0] for fields, _ in refused] == [status for _, status in refused]
        assert not way.received
        own_call = {"type": "tool_use", "id": "1", "name": "fetch", "input": {"url": link}}
        assert (await way.ask(messages=[*HELLO, {"role": "assistant", "content": [own_call]}]))[0] == 200


@pytest.mark.parametrize("allowed", [False, True])
@in_a_loop
async def test_provider_tools_are_stripped_unless_they_are_allowed(allowed):
    own, search = {"type": "function", "name": "run"}, {"type": "web_search"}
    added = {"type": "additional_tools", "role": "developer", "tools": [{"type": "namespace", "tools": [own, search]}]}
    async with gateway_to(provider="openai", provider_tools=allowed) as way:
        await way.ask(tools=[own, search], input=[added, *HELLO], mcp_servers=[], previous_response_id="r", store=True)
    body, kept = way.received[0].body, [own, search] if allowed else [own]
    assert body["tools"] == body["input"][0]["tools"][0]["tools"] == kept
    assert ("mcp_servers" in body, "previous_response_id" in body, body["store"]) == (allowed, False, False)


@in_a_loop
async def test_calls_in_flight_cannot_pass_max_cost():
    async with gateway_to(max_cost=0.005, max_output_tokens=10) as way:
        answers = await asyncio.gather(*(way.ask(max_tokens=100_000) for _ in range(12)))
    assert {sent.body["max_tokens"] for sent in way.received} == {10}
    assert [status for status, _ in answers].count(200) == len(way.received) == 3
    assert way.endpoints.spent <= 0.005 and isinstance(way.gateway.trouble.result(), Pending)


@in_a_loop
async def test_a_turn_has_only_so_many_calls():
    async with gateway_to(max_calls=2) as way:
        assert [(await way.ask())[0] for _ in range(3)] == [200, 200, 400]
    assert way.gateway.over_limit


@in_a_loop
async def test_a_passing_failure_is_retried_and_a_lasting_one_is_an_outage():
    busy = failing(503, "busy", **{"retry-after": "0"})
    async with gateway_to(busy, streaming(EVENTS["anthropic"]), busy, max_retries=1) as way:
        assert (await way.ask())[0] == 200 and not way.gateway.trouble.done()
        await way.ask()
    assert len(way.received) == 4 and way.gateway.trouble.result().kind == "transient"


@in_a_loop
async def test_a_server_that_hangs_is_given_up_at_the_time_limit():
    async with gateway_to(lambda _: asyncio.sleep(20), timeout=0.05, max_retries=0) as way:
        await way.ask()
    assert isinstance(trouble := way.gateway.trouble.result(), ModelError) and "0.05 s" in str(trouble)


@pytest.mark.parametrize("status", [400, 401, 200])
@in_a_loop
async def test_a_key_that_the_server_quotes_reaches_neither_the_program_nor_the_ledger(status):
    quoting = {"type": "error", "error": {"message": f"bad {KEY}"}}
    async with gateway_to(streaming([quoting]) if status == 200 else failing(status, f"bad {KEY}")) as way:
        _, text = await way.ask()
    assert KEY not in text + repr(way.calls()) and "bad [key]" in way.calls()[0].cause
    assert status != 401 or isinstance(way.gateway.trouble.result(), RunStopped)


@in_a_loop
async def test_a_redirect_is_not_followed():
    async with gateway_to(failing(307, "moved", Location="/elsewhere")) as way:
        await way.ask()
    assert len(way.received) == 1 and way.calls()[0].error == "rejected"


@in_a_loop
async def test_a_stream_that_breaks_off_is_charged_as_far_as_it_came():
    async with gateway_to(streaming(EVENTS["anthropic"][:3])) as way:
        await way.ask()
    [call] = way.calls()
    assert (call.error, call.usage) == ("transient", Usage(100, 1, 30, 20, estimated=True))
    assert way.endpoints.spent == call.cost > 0


@in_a_loop
async def test_a_program_that_hangs_up_is_charged_in_full():
    async with gateway_to(streaming(EVENTS["anthropic"], lambda: asyncio.sleep(0.01))) as way:
        (await way.post()).close()
        while not way.calls():
            await asyncio.sleep(0.01)
    assert way.calls()[0].usage == Usage(100, 10, 30, 20)


@in_a_loop
async def test_a_conversation_is_stored_once_and_read_back_whole():
    longer = [*HELLO, {"role": "assistant", "content": "Hi."}, {"role": "user", "content": "More."}]
    async with gateway_to() as way:
        for messages in (HELLO, [{"role": "user", "content": "A helper's."}], longer):
            await way.ask(messages=messages, system="Be brief.")
    assert [len(call.messages) for call in way.calls()] == [1, 1, 1]
    request = seen_by(way.ledger, way.log.ids[-1])
    assert (request.system, [each.text for each in request.messages]) == ("Be brief.", ["Hello.", "Hi.", "More."])
