"""Each API's request and reply bodies, as plain JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from judges.models.base import Reply, Request
from judges.models.failures import failure
from judges.models.protocols import chat, messages, responses


@dataclass(frozen=True, slots=True)
class Wire:
    """One API: where its requests go, and how they and their replies are written."""

    path: str
    write: Callable[[Request, str, int | None, Mapping[str, Any]], dict[str, Any]]
    """From a request, the model's name, an output limit and pass-through parameters."""
    read: Callable[[dict[str, Any], str], Reply]


PROTOCOLS: Mapping[str, Wire] = {
    "anthropic": Wire("/v1/messages", messages.write, messages.read),
    "openai": Wire("/responses", responses.write, responses.read),
    "compatible": Wire("/chat/completions", chat.write, chat.read),
}


def read_reply(protocol: Wire, body: Any, model: str) -> Reply:
    """The reply in a body that came with status 200, which may yet be an error or a proxy's page."""
    if not isinstance(body, dict) or body.get("error"):
        raise failure(200, body)
    try:
        return protocol.read(body, model)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise failure(200, body) from None
