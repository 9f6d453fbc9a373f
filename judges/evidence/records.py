"""Record types. What was said, what was seen and what was planned never stand in for one another."""

from dataclasses import dataclass
from typing import Any, ClassVar, final


@dataclass(frozen=True, slots=True)
class Record:
    nature: ClassVar[str]

    id: str
    """Given by the harness, before the work starts."""
    kind: str
    body: dict[str, Any]
    attempt: str = ""
    contract: str = ""
    producer: str = "harness"
    key: str = ""
    """The place in the experiment that this record fills. A retry has a new `id` and the same key."""
    refs: tuple[str, ...] = ()
    """The earlier records that this one rests on."""
    blobs: tuple[str, ...] = ()
    snapshots: tuple[str, ...] = ()
    time: float = 0.0
    """Seconds since the epoch, set when the record is first written."""


@final
@dataclass(frozen=True, slots=True)
class Assertion(Record):
    """Something that a participant, the `producer`, said. It earns no credit."""

    nature: ClassVar[str] = "assertion"


@final
@dataclass(frozen=True, slots=True)
class Observation(Record):
    """Something that the harness saw."""

    nature: ClassVar[str] = "observation"


@final
@dataclass(frozen=True, slots=True)
class Plan(Record):
    """Something that the harness fixed beforehand: the experiment, a contract, the manifest, a registration."""

    nature: ClassVar[str] = "plan"


def observed(record: Observation) -> Observation:
    """The run-time twin of the annotation, for code that gives credit."""
    if not isinstance(record, Observation):
        raise TypeError(f"an observation is needed here, not {type(record).__name__}")
    return record
