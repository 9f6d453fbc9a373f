"""What the work of one run shares."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from judges.evidence.ledger import Ledger
from judges.evidence.records import Record
from judges.runner.admission import Admission
from judges.runner.attempt import Attempt
from judges.runner.endpoints import Endpoints
from judges.runner.experiment import Agent
from judges.sandbox import Environment, Sandbox, Snapshot, snapshot_blobs
from judges.tasks import Brief


@dataclass(frozen=True)
class Context:
    ledger: Ledger
    endpoints: Endpoints
    sandbox: Sandbox | None
    """None where nothing is to be run, as for imported logs."""
    scratch: Path
    recording: Ledger | None = None
    """Another run, whose replies serve wherever their keys match."""
    replaying: bool = False
    """A reply that is not recorded is an error, and no model is called."""
    admission: Admission = field(default_factory=Admission)

    def stored(self, kind: str, key: str) -> tuple[Record, Ledger] | None:
        """The record that already fills a place, and the ledger that holds it."""
        for ledger in (self.ledger, self.recording):
            record = ledger.latest(kind, key) if ledger else None
            if ledger and record and (not record.body.get("retry") or (self.replaying and ledger is self.recording)):
                return record, ledger
        return None


@dataclass(frozen=True)
class Scene:
    """One attempt's surroundings. It holds no check and no truth."""

    context: Context
    attempt: Attempt
    agent: Agent
    briefs: dict[str, Brief]
    """By rubric choice."""
    task: str
    """An opaque digest."""
    start: Snapshot | None
    environment: Environment = field(default_factory=Environment)

    @property
    def brief(self) -> Brief:
        return self.briefs[self.agent.rubric]


def blobs_of(record: Record, ledger: Ledger) -> Iterator[str]:
    yield from record.blobs
    for snapshot in record.snapshots:
        yield from snapshot_blobs(snapshot, ledger)


def copy_blobs(record: Record, source: Ledger, ledger: Ledger) -> None:
    for blob in blobs_of(record, source):
        ledger.put(source.get(blob))
