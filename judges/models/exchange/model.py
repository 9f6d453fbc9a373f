"""The run's side of the exchange."""

import asyncio
import re
import time
from dataclasses import replace
from typing import IO

from judges.digests import digest
from judges.errors import UserError
from judges.models.base import ModelError, Origin, Pending, Provenance, Reply, Request
from judges.models.exchange.folder import Folder, Ticket, keys
from judges.models.replies import settle
from judges.models.spec import ModelSpec


class ExchangeModel:
    """A model that leaves its requests in a folder, and takes its replies from there."""

    provenance: Provenance = "exchange"

    def __init__(self, spec: ModelSpec) -> None:
        if spec.folder is None:
            raise UserError(f"{spec.model} needs a folder for its requests")
        self._spec = spec
        self._folder = Folder(spec.folder)
        self._attachment: IO[str] | None = None
        self._waiting: dict[asyncio.Event, str] = {}
        self._watcher: asyncio.Task[None] | None = None

    async def complete(self, request: Request) -> Reply:
        spec, origin = self._spec, self._origin(request)
        self._attachment = self._attachment or self._folder.attach()
        while (reply := self._folder.collect(origin.key)) is None:
            self._folder.post(Ticket(origin, spec.name, spec.max_output_tokens, spec.params, time.time()), request)
            if not spec.wait:
                raise Pending(f"a request is waiting in {spec.folder}")
            await self._arrival(origin.key)
        if isinstance(reply, ModelError):
            raise reply
        reply = settle(request, reply)
        return replace(reply, cost=spec.price(reply.usage))

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])
        if self._attachment:
            self._attachment.close()
        self._watcher = self._attachment = None

    def _origin(self, request: Request) -> Origin:
        """The origin with a key that can name a file. Outside a run there is none, and the content stands in."""
        origin = request.origin
        key = origin.key or digest([self._spec.identity(), repr(request)])
        key = key if re.fullmatch(r"[a-z0-9_-]{1,64}", key) else digest(key)
        conversation = origin.conversation or key
        return Origin(key, conversation, origin.parent, origin.role or "model", origin.task or conversation)

    async def _arrival(self, key: str) -> None:
        arrived = asyncio.Event()
        self._waiting[arrived] = key
        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            await arrived.wait()
        finally:
            del self._waiting[arrived]

    async def _watch(self) -> None:
        """One look at the folder serves every waiting request."""
        last = None
        while self._waiting:
            await asyncio.sleep(0.05)
            try:
                # Modification times can be coarse, so list once a second whatever they say.
                now = self._folder.replies.stat().st_mtime_ns, int(time.monotonic())
                answered = keys(self._folder.replies) if now != last else set()
                last = now
            except OSError:  # Each request looks for itself, and meets the fault where it can be raised.
                answered = set(self._waiting.values())
            for arrived, key in self._waiting.items():
                if key in answered:
                    arrived.set()
