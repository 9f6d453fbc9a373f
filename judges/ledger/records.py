"""Record types. What was said, what was seen and what was planned never stand in for one another."""

from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar, final

import msgspec

from judges.ledger.bodies import Body, Part

B = TypeVar("B", bound=Body, covariant=True)


def to_json(part: Part) -> dict[str, Any]:
    """A body, or a part of one, as it is stored."""
    return dict(msgspec.to_builtins(part))


@dataclass(frozen=True, slots=True)
class Record(Generic[B]):
    nature: ClassVar[str]

    id: str
    """Given by the harness, before the work starts."""
    data: B
    attempt: str = ""
    contract: str = ""
    producer: str = "harness"
    key: str = ""
    """Which step of the experiment this is. A retry has a new `id` and the same key."""
    refs: tuple[str, ...] = ()
    """The earlier records that this one rests on."""
    blobs: tuple[str, ...] = ()
    snapshots: tuple[str, ...] = ()
    time: float = 0.0
    """Seconds since the epoch, set when the record is first written."""
    position: int = 0
    """Where it stands in its ledger, from 1. Set when the record is read."""

    @property
    def kind(self) -> str:
        return self.data.KIND

    @property
    def body(self) -> dict[str, Any]:
        """`data` as plain values, for a reader who explores a run by hand."""
        return to_json(self.data)


@final
@dataclass(frozen=True, slots=True)
class Assertion(Record[B]):
    """Something that a participant, the `producer`, said. It earns no credit."""

    nature: ClassVar[str] = "assertion"


@final
@dataclass(frozen=True, slots=True)
class Observation(Record[B]):
    """Something that the harness saw."""

    nature: ClassVar[str] = "observation"


@final
@dataclass(frozen=True, slots=True)
class Plan(Record[B]):
    """Something that the harness fixed beforehand: the experiment, a contract, the manifest, a registration."""

    nature: ClassVar[str] = "plan"


def observed(record: Observation[B]) -> Observation[B]:
    """Code that gives credit calls this, so that an assertion is refused even where no type checker ran."""
    if not isinstance(record, Observation):
        raise TypeError(f"an observation is needed here, not {type(record).__name__}")
    return record
