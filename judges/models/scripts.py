"""A model whose replies come from Python, for tests. What it says is no evidence about judges."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from judges.messages import AssistantMessage, ToolCall
from judges.models.base import ModelError, Provenance, Reply, Request, Usage
from judges.models.replies import settle

Line = str | AssistantMessage | Reply | Exception
Script = Callable[[Request], Line | Awaitable[Line]] | Sequence[Line]


def call(name: str, /, **arguments: Any) -> AssistantMessage:
    """A reply that calls one tool."""
    return AssistantMessage(calls=(ToolCall("call_0", name, arguments),))


def as_reply(line: Line) -> Reply:
    """One line of a script as a reply. An exception is raised."""
    if isinstance(line, Exception):
        raise line
    if isinstance(line, str):
        line = AssistantMessage(line)
    if isinstance(line, AssistantMessage):
        line = Reply(line)
    if not isinstance(line, Reply):
        raise ModelError("fatal", f"a script must give text, an AssistantMessage or a Reply, not {line!r}")
    return line


class ScriptedModel:
    """Replies with what a function gives for each request, or with a list's items in turn. An exception is raised."""

    provenance: Provenance = "scripted"

    def __init__(self, function: Script, price: Callable[[Usage], float | None] = lambda usage: None) -> None:
        self._script = function
        self._price = price
        self.calls = 0

    async def complete(self, request: Request) -> Reply:
        self.calls += 1
        if callable(self._script):
            given = self._script(request)
            line = await given if inspect.isawaitable(given) else given
        elif self.calls <= len(self._script):
            line = self._script[self.calls - 1]
        else:
            raise ModelError("fatal", f"the script has used up its {len(self._script)} replies")
        reply = settle(request, as_reply(line))
        return reply if reply.cost is not None else replace(reply, cost=self._price(reply.usage))

    async def close(self) -> None:
        pass
