"""Conversations whose every call is recorded, and is never paid for twice."""

import time
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from judges.digests import digest
from judges.ledger.bodies import ModelCallBody
from judges.ledger.copying import copy_blobs
from judges.ledger.records import Observation
from judges.messages import Message, message_to_json
from judges.models import ModelError, ModelSpec, Origin, Pending, Reply, Request, ToolSpec
from judges.recording.attempt import Meter
from judges.recording.context import AttemptContext
from judges.recording.endpoints import RunStopped


class MissingReply(RunStopped):
    """A replay came to a call that the recording does not have."""


@dataclass
class RecordedChat:
    context: AttemptContext
    meter: Meter
    spec: ModelSpec
    role: str
    conversation: str
    """The conversation's key. With a call's position, it keys the stored reply."""
    system: str
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    messages: list[Message] = field(default_factory=list)
    after: str | None = None
    """The record that holds the messages so far. A call records only those that follow, which keeps storage linear."""
    parent: str = ""
    charged: int = 0
    retries: int = 0

    def __post_init__(self) -> None:
        self._recorded = len(self.messages) if self.after else 0
        self._position = 0
        tools = [{name: getattr(tool, name) for name in ToolSpec.__slots__} for tool in self.tools]
        self._preamble = self.context.run.ledger.put_json(
            {"system": self.system, "tools": tools, "schema": self.schema}
        )

    async def next(self) -> Reply:
        key = digest([self.conversation, self._position])
        self._position += 1
        for _ in range(self.retries + 1):
            call = await self._call(key)
            if call.error != "transient":
                break
        if call.error == "pending":
            raise Pending(call.cause)
        if call.error:
            raise ModelError(call.error, call.cause)
        message, usage = call.reply, call.usage
        assert message and usage and call.stop
        self.messages.append(message)
        self._recorded = len(self.messages)
        self.charged += usage.total - usage.cache_read
        self.meter.usage += usage
        self.meter.calls += 1
        return Reply(message, usage, call.stop, call.cost)

    async def _call(self, key: str) -> ModelCallBody:
        run, attempt = self.context.run, self.context.attempt
        id = attempt.register(ModelCallBody)
        stored = run.stored(ModelCallBody, key)
        if stored and stored[0].data.error != "pending":
            record, ledger = stored
            call = replace(record.data, reused=record.id, recorded=record.data.recorded or ledger is not run.ledger)
        elif run.replaying:
            raise MissingReply(f"the recording has no reply for call {self._position} of {self.role} (key {key[:12]})")
        else:
            call = await self._ask(key)
        if stored and call.reused and call.preamble != self._preamble:
            # Another release asked differently, and the record must show what the reply answered.
            copy_blobs(*stored, run.ledger)
        else:
            sent = tuple(map(message_to_json, self.messages[self._recorded :]))
            call = replace(call, preamble=self._preamble, messages_json=sent)
        call = replace(call, model=self.spec.model, after=self.after)
        links = {"refs": (self.after,) if self.after else (), "blobs": (call.preamble,)}
        attempt.write(Observation, call, id, key=key, producer=self.role, **links)
        if call.error != "pending":
            self.after, self._recorded = id, len(self.messages)
            self.meter.add(id, call.seconds, call.cost)
            self.meter.models.add(self.spec.model)
            self.meter.provenance.add(call.provenance)
        return call

    async def _ask(self, key: str) -> ModelCallBody:
        """How a new call came out. What was sent is filled in by the caller."""
        endpoints = self.context.run.endpoints
        origin = Origin(key, self.conversation, self.parent, self.role, self.context.task)
        request = Request(self.system, tuple(self.messages), self.tools, self.schema, origin)
        source = endpoints.model(self.spec).provenance
        call = ModelCallBody("", "", None, (), source, recorded=False, reused=None, seconds=None, cost=0.0)
        started = time.perf_counter()
        try:
            reply = await endpoints.complete(self.spec, request)
            said = message_to_json(reply.message)
            call = replace(call, reply_json=said, stop=reply.stop, usage=reply.usage, cost=reply.cost)
        except ModelError as error:
            call = replace(call, error=error.kind, cause=str(error), retry=not error.final)
        except Pending as waiting:
            call = replace(call, error="pending", cause=str(waiting), retry=True)
        # How long a request lay in an exchange folder says nothing about a model.
        return call if source == "exchange" else replace(call, seconds=round(time.perf_counter() - started, 4))
