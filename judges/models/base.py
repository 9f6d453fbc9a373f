"""What every model takes and gives."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from judges.messages import AssistantMessage, Transcript

Stop = Literal["end", "length", "refusal", "invalid", "overflow"]
"""How a reply ended: whole (with or without tool calls), at the output limit, refused, discarded by the provider, or
void because the server had cut the prompt."""

FailureKind = Literal["transient", "fatal", "overflow", "refused", "rejected"]

Provenance = Literal["live", "recording", "scripted", "imported", "exchange", "none"]


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as a model is told of it. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, Any]
    strict: bool = False
    """Ask the provider to hold the arguments to the schema."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a request stands in a run. It is for routing, and never part of a prompt."""

    key: str = ""
    """An opaque digest, the same for this request in every resume and replay."""
    conversation: str = ""
    """An opaque digest shared by the requests of one context, which only ever grows."""
    parent: str = ""
    """The conversation that this one is a copy of, when a model wrote that one."""
    role: str = ""
    """`agent`, `agent/<judge>` for a revision under a judge, or the judge's name."""
    task: str = ""
    """An opaque digest of the task."""


@dataclass(frozen=True, slots=True)
class Request:
    """All that one call sends to a model."""

    system: str
    messages: Transcript
    tools: tuple[ToolSpec, ...] = ()
    schema: dict[str, Any] | None = None
    """A strict JSON schema for the reply's text. Never set together with `tools`: some servers then drop tool calls."""
    origin: Origin = Origin()


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens, counted alike for every provider: `input` includes cache reads and writes, `output` reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    estimated: bool = False

    @property
    def total(self) -> int:
        """Input plus output."""
        return self.input + self.output

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer to one request, and what it cost."""

    message: AssistantMessage
    usage: Usage = Usage()
    stop: Stop = "end"
    cost: float | None = None
    """US dollars, or None when the price is unknown."""


class ModelError(Exception):
    """A call that gave no reply. Its text never holds a key.

    `transient` may clear by itself, and has used up the model's own retries. `fatal` will fail every call, as a wrong
    key does. `overflow` is a prompt longer than the window. `refused` is a provider's policy against this one
    conversation. `rejected` is any other refusal of this one request.
    """

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    @property
    def final(self) -> bool:
        """Whether the conversation itself is the cause, so that it is a result and a resume does not ask again."""
        return self.kind in ("overflow", "refused")


class Pending(Exception):
    """The request is waiting in an exchange folder, so this work goes on in a later resume."""


class Model(Protocol):
    """Anything that answers requests."""

    @property
    def provenance(self) -> Provenance:
        """Where its replies come from."""

    async def complete(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError` or `Pending`."""

    async def close(self) -> None:
        """Release its connections and files."""
