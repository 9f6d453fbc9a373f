"""Conversations whose every call is recorded, and is never paid for twice."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from judges.digests import digest
from judges.evidence.records import Observation
from judges.messages import AssistantMessage, Message, message_from_json, message_to_json
from judges.models import ModelError, ModelSpec, Origin, Pending, Reply, Request, ToolSpec, Usage
from judges.runner.attempt import Meter
from judges.runner.context import Scene
from judges.runner.endpoints import RunStopped

RETRIES_OF_THE_AGENT = 3


@dataclass
class RecordedChat:
    scene: Scene
    meter: Meter
    spec: ModelSpec
    role: str
    conversation: str
    """Its place in the experiment. With a call's position, it keys the stored reply."""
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
        ledger = self.scene.context.ledger
        tools = [{name: getattr(tool, name) for name in ToolSpec.__slots__} for tool in self.tools]
        self._preamble = ledger.put_json({"system": self.system, "tools": tools, "schema": self.schema})

    async def next(self) -> Reply:
        key = digest([self.conversation, self._position])
        self._position += 1
        for _ in range(self.retries + 1):
            body = await self._call(key)
            if body.get("error") != "transient":
                break
        if "error" in body:
            raise ModelError(body["error"], body["cause"])
        message, usage = message_from_json(body["reply"]), Usage(**body["usage"])
        assert isinstance(message, AssistantMessage)
        self.messages.append(message)
        self._recorded = len(self.messages)
        self.charged += usage.total - usage.cache_read
        self.meter.usage += usage
        self.meter.calls += 1
        return Reply(message, usage, body["stop"], body["cost"])

    async def _call(self, key: str) -> dict[str, Any]:
        context, attempt = self.scene.context, self.scene.attempt
        id = attempt.register("model_call")
        stored = context.stored("model_call", key)
        if stored and stored[0].body.get("error") != "pending":
            record, ledger = stored
            outcome = record.body | {
                "reused": record.id,
                "recorded": record.body["recorded"] or ledger is not context.ledger,
            }
        elif context.replaying:
            raise RunStopped(f"the recording has no reply for call {self._position} of {self.role} (key {key[:12]})")
        else:
            outcome = await self._ask(key)
        sent = [message_to_json(message) for message in self.messages[self._recorded :]]
        body: dict[str, Any] = outcome | {
            "model": self.spec.model,
            "after": self.after,
            "preamble": self._preamble,
            "messages": sent,
        }
        links = {"refs": (self.after,) if self.after else (), "blobs": (self._preamble,)}
        attempt.write(Observation, "model_call", body, id, key=key, producer=self.role, **links)
        if body.get("error") == "pending":
            raise Pending(body["cause"])
        self.after, self._recorded = id, len(self.messages)
        self.meter.add(id, body["seconds"], body["cost"])
        self.meter.models.add(self.spec.model)
        self.meter.provenance.add(provenance_of(body))
        return body

    async def _ask(self, key: str) -> dict[str, Any]:
        endpoints = self.scene.context.endpoints
        origin = Origin(key, self.conversation, self.parent, self.role, self.scene.task)
        request = Request(self.system, tuple(self.messages), self.tools, self.schema, origin)
        source = endpoints.model(self.spec).provenance
        started = time.perf_counter()
        outcome: dict[str, Any]
        try:
            reply = await endpoints.complete(self.spec, request)
            said = {"reply": message_to_json(reply.message), "stop": reply.stop}
            outcome = said | {"usage": asdict(reply.usage), "cost": reply.cost}
        except ModelError as error:
            outcome = {"error": error.kind, "cause": str(error), "retry": error.kind != "overflow", "cost": 0.0}
        except Pending as waiting:
            outcome = {"error": "pending", "cause": str(waiting), "retry": True, "cost": 0.0}
        # How long a request lay in an exchange folder says nothing about a model.
        seconds = None if source == "exchange" else round(time.perf_counter() - started, 4)
        return outcome | {"seconds": seconds, "source": source, "recorded": False, "reused": None}


def provenance_of(call: dict[str, Any]) -> str:
    """A script stays a script however often it is replayed."""
    return "recording" if call["recorded"] and call["source"] != "scripted" else str(call["source"])


class PlayedChat:
    """A case's fixed messages, in place of a model."""

    charged = 0

    def __init__(self, script: Sequence[Message]) -> None:
        self.messages: list[Message] = []
        self._script = (message for message in script if isinstance(message, AssistantMessage))

    async def next(self) -> Reply:
        message = next(self._script, AssistantMessage())
        self.messages.append(message)
        return Reply(message)
