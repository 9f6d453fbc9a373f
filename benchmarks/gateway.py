"""A streamed call through the gateway, beside the same call made directly. Each part has a process of its own.

python -m benchmarks.gateway
"""

import asyncio
import json
import multiprocessing
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median, quantiles

LATENCY = 1.0
IN_FLIGHT = 32
CALLS_EACH = 5
PIECES = 50
"""Text events in a reply, spread evenly over the latency."""
STEP_BYTES, FIRST_STEPS, SYSTEM_BYTES = 2000, 30, 30_000
TOKEN = "benchmark"


def _serve_model(listener: socket.socket) -> None:
    from aiohttp import web

    async def answer(request: web.Request) -> web.StreamResponse:
        await request.read()
        started, response = time.perf_counter(), web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)

        async def send(kind: str, **fields: object) -> None:
            await response.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

        await send("message_start", message={"usage": {"input_tokens": 100}})
        await send("content_block_start", index=0, content_block={"type": "text", "text": ""})
        for piece in range(1, PIECES + 1):
            await asyncio.sleep(started + LATENCY * piece / PIECES - time.perf_counter())
            await send("content_block_delta", index=0, delta={"type": "text_delta", "text": "word "})
        await send("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": PIECES})
        await send("message_stop")
        return response

    application = web.Application()
    application.router.add_post("/v1/messages", answer)
    web.run_app(application, sock=listener, print=None)


def _serve_gateways(listeners: list[socket.socket], url: str, folder: Path) -> None:
    """As in a run: a gateway for each episode, one ledger on disk, and a spending cap."""
    from judges.gateway.calls import CallLog
    from judges.gateway.server import Gateway
    from judges.ledger.bodies import OpenBody
    from judges.ledger.storage import Ledger
    from judges.models import ModelSpec
    from judges.recording.attempt import Attempt, Meter
    from judges.recording.endpoints import Endpoints

    async def serve() -> None:
        spec = ModelSpec(model="anthropic:claude-sonnet-5-6", base_url=url)
        ledger, endpoints = Ledger(folder, write=True), Endpoints(max_cost=1e6)
        async with AsyncExitStack() as stack:
            for number, listener in enumerate(listeners):
                log = CallLog(Attempt(ledger, str(number), "", OpenBody("", None)), Meter(), "agent", str(number))
                gateway = Gateway(endpoints, spec, log, max_calls=1000)
                gateway.token = TOKEN
                await stack.enter_async_context(gateway.serving(listener))
            await asyncio.Event().wait()

    asyncio.run(serve())


async def _time_calls(urls: list[str], calls: int) -> list[float]:
    import aiohttp

    async def converse(number: int, url: str) -> list[float]:
        await asyncio.sleep(LATENCY * number / len(urls))  # Episodes do not keep step.
        messages, seconds = [], []
        for step in range(FIRST_STEPS + calls):
            messages.append({"role": "user", "content": f"{number}.{step} ".ljust(STEP_BYTES, "x")})
            if step >= FIRST_STEPS:
                body = {"model": "claude-sonnet-5-6", "max_tokens": 1000, "stream": True, "messages": messages}
                data, started = json.dumps(body | {"system": "s" * SYSTEM_BYTES}).encode(), time.perf_counter()
                async with client.post(f"{url}/v1/messages", data=data, headers={"x-api-key": TOKEN}) as response:
                    assert b"message_stop" in await response.read()
                seconds.append(time.perf_counter() - started)
            messages.append({"role": "assistant", "content": "word " * PIECES})
        return seconds

    async with aiohttp.ClientSession() as client:
        return [each for seconds in await asyncio.gather(*map(converse, range(len(urls)), urls)) for each in seconds]


def gateway() -> Iterator[str]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(IN_FLIGHT + 1)]
    model, *gateways = (f"http://127.0.0.1:{listener.getsockname()[1]}" for listener in listeners)
    with tempfile.TemporaryDirectory() as folder:
        servers = [
            multiprocessing.Process(target=_serve_model, args=(listeners[0],)),
            multiprocessing.Process(target=_serve_gateways, args=(listeners[1:], model, Path(folder))),
        ]
        for server in servers:
            server.start()
        try:
            asyncio.run(_time_calls(gateways[:1], 1))  # Until both have started.
            direct, through = (asyncio.run(_time_calls(urls, CALLS_EACH)) for urls in ([model] * IN_FLIGHT, gateways))
        finally:
            for server in servers:
                server.kill()
                server.join()
    for name, figure in (("median", median), ("95th percentile", lambda seconds: quantiles(seconds, n=20)[-1])):
        one, other = figure(direct), figure(through)
        yield f"{name}: direct {one:.3f} s; gateway {other:.3f} s; {other / one:.2f} (target 1.1)"


if __name__ == "__main__":
    print(*gateway(), sep="\n")
