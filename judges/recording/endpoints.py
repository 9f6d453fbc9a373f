"""A run's live models, and the guards on spending."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from judges.digests import canonical
from judges.errors import UserError
from judges.messages import message_to_json
from judges.models import Model, ModelError, ModelSpec, Pending, Reply, Request, Usage, check_tool_calls, open_model

if TYPE_CHECKING:
    import aiohttp

FAILURES_BEFORE_HALT = 50
PROMPT_OVERHEAD = 1000


class RunStopped(UserError):
    """Nothing more can be done until the user acts. No judge is charged with it."""


class Endpoints:
    def __init__(self, max_cost: float | None = None, spent: float = 0.0, exchange: Path | None = None) -> None:
        self.max_cost = max_cost
        self.spent = spent
        self.exchange = exchange
        self.halted = ""
        """Why no more calls are made, if none are."""
        self._reserved: list[float] = []
        self._settled = asyncio.Condition()
        self._models: dict[ModelSpec, Model] = {}
        self._tool_checks: dict[ModelSpec, asyncio.Task[None]] = {}
        self._failures: Counter[ModelSpec] = Counter()
        self._answered: set[ModelSpec] = set()
        self._http: aiohttp.ClientSession | None = None

    def require_price(self, spec: ModelSpec) -> None:
        if self.max_cost is not None and spec.price(Usage(1, 1)) is None:
            raise RunStopped(f"max_cost cannot be held, since {spec.model} has no known price; give it prices")

    def has_answered(self, spec: ModelSpec) -> bool:
        return spec in self._answered

    def http(self) -> "aiohttp.ClientSession":
        """The connections that the run's gateways share."""
        import aiohttp

        self._http = self._http or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=30),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        return self._http

    def model(self, spec: ModelSpec) -> Model:
        if spec not in self._models:
            self.require_price(spec)
            try:
                self._models[spec] = open_model(spec.model_copy(update={"folder": spec.folder or self.exchange}))
            except UserError as error:
                raise RunStopped(str(error)) from error
        return self._models[spec]

    async def check_tools(self, spec: ModelSpec) -> None:
        """Once for each model, however many callers wait."""
        if spec not in self._tool_checks:
            self._tool_checks[spec] = asyncio.create_task(check_tool_calls(spec, self.model(spec)))
        try:
            await asyncio.shield(self._tool_checks[spec])
        except UserError as error:
            raise RunStopped(str(error)) from error

    async def complete(self, spec: ModelSpec, request: Request) -> Reply:
        model = self.model(spec)
        async with self.allowance(lambda: _most_cost(spec, request)):
            try:
                if request.tools:
                    await self.check_tools(spec)
                reply = await model.complete(request)
            except ModelError as error:
                self.note(spec, None, error)
                raise
            self.note(spec, reply.cost)
        return reply

    def note(self, spec: ModelSpec, cost: float | None, error: ModelError | None = None) -> None:
        """Count a call that has ended. A failure that every call would meet stops the run."""
        self.spent += cost or 0.0
        if error is None:
            self._failures[spec] = 0
            self._answered.add(spec)
            return
        if error.kind == "fatal":
            raise RunStopped(str(error)) from error
        self._failures[spec] += error.kind == "transient"
        if self._failures[spec] >= FAILURES_BEFORE_HALT:
            self.halted = f"{spec.model} failed {FAILURES_BEFORE_HALT} times in a row: {error}"

    @asynccontextmanager
    async def allowance(self, most_cost: Callable[[], float]) -> AsyncIterator[None]:
        """Hold back the most that this call can cost until it ends, so that calls in flight cannot pass the cap."""
        if self.halted:
            raise Pending(self.halted)
        if (cap := self.max_cost) is None:
            yield
            return
        most = most_cost()
        async with self._settled:
            await self._settled.wait_for(lambda: not self._reserved or self.spent + sum(self._reserved) + most <= cap)
            if self.spent + most > cap:
                self.halted = f"the next call could pass max_cost (${self.spent:.4f} spent of ${cap:g})"
            if self.halted:
                raise Pending(self.halted)
            self._reserved.append(most)
        try:
            yield
        finally:
            self._reserved.remove(most)
            async with self._settled:
                self._settled.notify_all()

    async def aclose(self) -> None:
        for check in self._tool_checks.values():
            check.cancel()
        await asyncio.gather(*self._tool_checks.values(), return_exceptions=True)
        for model in self._models.values():
            await model.close()
        if self._http:
            await self._http.close()


def _most_cost(spec: ModelSpec, request: Request) -> float:
    # No token is shorter than a byte.
    parts = [request.system, request.schema, repr(request.tools), *map(message_to_json, request.messages)]
    tokens = len(canonical(parts)) + PROMPT_OVERHEAD
    return max(spec.price(Usage(tokens, spec.output_limit, cache_write=written)) or 0.0 for written in (0, tokens))
