"""The gateway of one turn."""

import asyncio
import hmac
import json
import os
import secrets
import socket
import time
import urllib.request
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from aiohttp import web
from msgspec.structs import replace
from yarl import URL

from judges.gateway import reading
from judges.gateway.calls import CallLog
from judges.gateway.streams import assembled
from judges.gateway.vetting import Forbidden, Json, output_limit, vetted
from judges.ledger.bodies import ModelCallBody
from judges.messages import message_to_json
from judges.models import ModelError, ModelSpec, Request, Usage
from judges.models.failures import failure, retry_after
from judges.models.protocols import PROTOCOLS
from judges.models.remote import LONGEST_WAIT, find_key, pause_before_retry, without_key
from judges.recording.endpoints import PROMPT_OVERHEAD, Endpoints, RunStopped

VENDOR_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
PASSED_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta", "originator", "session", "user-agent", "x-app")
PASSED_BOTH_WAYS = ("x-codex-", "x-openai-internal-")
"""Both are the starts of names."""
LARGEST_REQUEST = 64 * 2**20
LAST_BYTES_SECONDS = 1.0
"""How long a call may go on after the program has ended, which it can do as soon as it has read the reply."""
SHORTEST_SECRET = 16
"""A shorter key is a word such as "local", which must stay in a model's own text."""
EVENT_STREAM = "text/event-stream"

StandIn = Callable[[Json], list[Json] | None]
"""Gives the events to answer a request with, in the model's place, or None to pass the request on."""


@dataclass
class _Exchange:
    """How far one call has come."""

    accepted: bool = False
    is_stream: bool = False
    received: bytearray = field(default_factory=bytearray)
    status: int = 504
    error: ModelError | None = None
    response: web.StreamResponse | None = None
    """Set once the program has been sent the start of a stream."""

    def body(self, provider: str) -> Any:
        if self.is_stream:
            return assembled(provider, bytes(self.received))
        try:
            return json.loads(self.received)
        except (ValueError, RecursionError):
            return self.received.decode(errors="replace")


class Gateway:
    """It listens on a socket inside the program's sandbox, and takes only requests that carry its own `token`."""

    def __init__(
        self,
        endpoints: Endpoints,
        spec: ModelSpec,
        log: CallLog,
        *,
        max_calls: int,
        provider_tools: bool = False,
        stand_in: StandIn = lambda _: None,
    ) -> None:
        self._endpoints, self._spec, self._log, self._stand_in = endpoints, spec, log, stand_in
        self._calls_left, self._provider_tools = max_calls, provider_tools
        endpoints.require_price(spec)
        try:
            self._key = find_key(spec)
        except ModelError as error:
            raise RunStopped(f"{spec.model}: {error}") from None
        self._secret = self._key if len(self._key) >= SHORTEST_SECRET else ""
        root, path = spec.base_url or VENDOR_URLS[spec.provider], PROTOCOLS[spec.provider].path
        self._url = URL((root.removesuffix("/v1") if spec.provider == "anthropic" else root) + path)
        self._path = f"/v1{path.removeprefix('/v1')}"
        is_direct = urllib.request.proxy_bypass(str(self._url.host))
        self._proxy = None if is_direct else urllib.request.getproxies().get(self._url.scheme)
        self._in_flight: set[asyncio.Task[web.StreamResponse]] = set()
        self._is_open = True
        self.token = f"gateway-{secrets.token_hex(16)}"
        """What the program is given as its key."""
        self.refusal = ""
        """Why a request was last forbidden."""
        self.over_limit = False
        """Whether a call was refused because `max_calls` had been made."""
        self.last: ModelCallBody | None = None
        self.trouble: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """What keeps the turn from going on, such as an outage or the spending cap. The work is not to blame for it."""

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        """When the block ends, every call has ended and is recorded."""
        application = web.Application(client_max_size=LARGEST_REQUEST)
        application.router.add_post(self._path, self._handle)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield
            self.close()
            if self._in_flight:
                await asyncio.wait(self._in_flight, timeout=LAST_BYTES_SECONDS)
        finally:
            self.close()
            for call in self._in_flight:
                call.cancel()
            await asyncio.gather(*self._in_flight, return_exceptions=True)
            await runner.cleanup()

    def close(self) -> None:
        """Pass on no further call."""
        self._is_open = False

    async def _handle(self, incoming: web.Request) -> web.StreamResponse:
        given = incoming.headers.get("x-api-key") or incoming.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(given.encode(errors="replace"), self.token.encode()):
            return _refusal(401, "this gateway serves another turn")
        try:
            capped = self._endpoints.max_cost is not None
            asked = json.loads(await incoming.read())
            body = vetted(asked, self._spec, provider_tools=self._provider_tools, capped=capped)
            request = reading.request_of(body)
        except Forbidden as error:
            self.refusal = str(error)
            return _refusal(400, self.refusal)
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return _refusal(400, "the request cannot be read")
        if (events := self._stand_in(body)) is not None:
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            return web.Response(text=text, content_type=EVENT_STREAM)
        if not self._is_open:
            return _refusal(400, "the turn is over")
        if self._calls_left == 0:
            self.over_limit = True
            return _refusal(400, "the turn has made its last model call (max_steps)")
        self._calls_left -= 1
        call = asyncio.create_task(self._call(incoming, body, request))
        self._in_flight.add(call)
        call.add_done_callback(self._in_flight.discard)
        return await asyncio.shield(call)

    async def _call(self, incoming: web.Request, body: Json, request: Request) -> web.StreamResponse:
        content, exchange = json.dumps(body, separators=(",", ":")).encode(), _Exchange()
        try:
            async with self._endpoints.allowance(lambda: self._most_cost(body, len(content))):
                id, started = self._log.announce(), time.perf_counter()
                try:
                    await self._send(incoming, content, exchange)
                finally:
                    self._record(id, body, request, exchange, round(time.perf_counter() - started, 4))
            if exchange.error and exchange.error.kind == "transient" and not exchange.response:
                raise exchange.error  # A stream that broke off is left for the program to ask again.
        except Exception as error:
            self.close()
            if not self.trouble.done():
                self.trouble.set_result(error)
            return exchange.response or _refusal(503, "the run cannot go on")
        said = without_key(exchange.received.decode(errors="replace"), self._key if exchange.error else self._secret)
        return exchange.response or web.Response(status=exchange.status, text=said, content_type="application/json")

    def _most_cost(self, body: Json, size: int) -> float:
        tokens = size + PROMPT_OVERHEAD  # No token is shorter than a byte.
        usages = (Usage(tokens, output_limit(body) or 0, cache_write=written) for written in (0, tokens))
        return max(reading.cost_of(self._spec, body, usage, long_cache=True) or 0.0 for usage in usages)

    async def _send(self, incoming: web.Request, content: bytes, exchange: _Exchange) -> None:
        """Retries are made here, so that an outage is treated alike under every program."""
        for retries in range(self._spec.max_retries + 1):
            exchange.error, wait = None, None
            exchange.received.clear()
            try:
                async with asyncio.timeout(self._spec.timeout):
                    wait = await self._relay(incoming, content, exchange)
            except TimeoutError:
                exchange.error = ModelError("transient", f"no whole reply in {self._spec.timeout:g} s")
            except aiohttp.ClientError as error:
                exchange.error = ModelError("transient", f"the connection to {self._url.origin()} failed: {error}")
            is_passing = exchange.error and exchange.error.kind == "transient" and not exchange.accepted
            if not is_passing or retries == self._spec.max_retries or (wait or 0) > LONGEST_WAIT:
                return
            await asyncio.sleep(pause_before_retry(retries, wait))

    async def _relay(self, incoming: web.Request, content: bytes, exchange: _Exchange) -> float | None:
        """Gives the seconds that the server asks us to wait, if it does."""
        url = self._url.with_query({"beta": "true"} if "beta" in incoming.query else {})
        options: dict[str, Any] = {"headers": self._headers(incoming), "proxy": self._proxy, "allow_redirects": False}
        async with self._endpoints.http().post(url, data=content, **options) as upstream:
            exchange.status, exchange.accepted = upstream.status, upstream.status == 200
            exchange.is_stream = exchange.accepted and upstream.content_type == EVENT_STREAM
            if not exchange.is_stream:
                exchange.received += await upstream.read()
                if not exchange.accepted:
                    said, answered = exchange.body(self._spec.provider), self._endpoints.has_answered(self._spec)
                    exchange.error = failure(upstream.status, said, self._spec.params, has_answered=answered)
                return retry_after(upstream.headers)
            headers = _starting(upstream.headers, PASSED_BOTH_WAYS) | {"Content-Type": EVENT_STREAM}
            exchange.response = web.StreamResponse(headers=headers)
            # A program that hangs up has still been charged, so the stream is read to its end.
            with suppress(ConnectionError):
                await exchange.response.prepare(incoming)
            unsent = b""
            async for chunk in upstream.content.iter_any():
                exchange.received += chunk
                lines, newline, unsent = (unsent + chunk).rpartition(b"\n")  # Whole lines, so that no key is split.
                said = without_key((lines + newline).decode(errors="replace"), self._secret)
                with suppress(ConnectionError):
                    await exchange.response.write(said.encode())
        return None

    def _headers(self, incoming: web.Request) -> dict[str, str]:
        headers = _starting(incoming.headers, (*PASSED_HEADERS, *PASSED_BOTH_WAYS))
        if self._key:
            # Anthropic's API versions differ in where they take the key, and the program knows its own version's way.
            is_api_key = self._spec.provider == "anthropic" and self._key != os.environ.get("ANTHROPIC_AUTH_TOKEN")
            in_own_header = is_api_key and "x-api-key" in incoming.headers
            headers |= {"x-api-key": self._key} if in_own_header else {"Authorization": f"Bearer {self._key}"}
        return headers | {"Content-Type": "application/json"}

    def _record(self, id: str, sent: Json, request: Request, exchange: _Exchange, seconds: float) -> None:
        spec, body = self._spec, exchange.body(self._spec.provider)
        call = ModelCallBody(spec.model, "", None, (), "live", recorded=False, reused=None, seconds=seconds, cost=0.0)
        error = exchange.error or ModelError("transient", "the turn ended before the reply came")
        if exchange.accepted:
            try:
                reply = reading.reply_of(spec, request, body)
                call = replace(call, reply_json=message_to_json(reply.message), stop=reply.stop, usage=reply.usage)
            except ModelError as unread:
                error = exchange.error or unread
        if call.stop is None:
            error = ModelError(error.kind, f"{spec.model}: {without_key(str(error), self._key)[:600]}")
            # The provider may well charge for a call that it was still working on.
            was_working = exchange.accepted or exchange.error is None
            usage = reading.usage_so_far(spec, request, body) if was_working else None
            call = replace(call, error=error.kind, cause=str(error), retry=not error.final, usage=usage)
        if call.usage:
            cost = reading.cost_of(spec, sent, call.usage, long_cache=reading.wrote_long_cache(body))
            call = replace(call, cost=cost)
        self.last, exchange.error = call, error if call.error else None
        self._log.write(id, request, call)
        self._endpoints.note(spec, call.cost, exchange.error)


def _starting(headers: Any, starts: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower().startswith(starts)}


def _refusal(status: int, cause: str) -> web.Response:
    error = {"type": "invalid_request_error", "message": f"agent-judges: {cause}"}
    return web.json_response({"type": "error", "error": error}, status=status, headers={"x-should-retry": "false"})
