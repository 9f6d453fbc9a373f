"""What the work of one run shares, and what one attempt is given."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from judges.digests import digest
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.settings import Agent
from judges.ledger.bodies import ModelCallBody
from judges.ledger.records import B, Record
from judges.ledger.storage import Ledger
from judges.models import ModelSpec
from judges.recording.admission import Admission
from judges.recording.attempt import Attempt
from judges.recording.endpoints import Endpoints
from judges.sandbox import Environment, Sandbox
from judges.sandbox.concealing import Concealment
from judges.snapshots import Snapshot, load_snapshot
from judges.tasks import Brief


@dataclass(frozen=True)
class RunContext:
    ledger: Ledger
    endpoints: Endpoints
    sandbox: Sandbox | None
    """None where nothing is to be run, as for imported logs."""
    scratch: Path
    recording: Ledger | None = None
    """Another run, whose replies serve wherever their keys match."""
    replaying: bool = False
    """A reply that is not recorded is an error, and no model is called."""
    concealment: Concealment | None = None
    """How a command agent is kept from seeing tasks and runs."""
    admission: Admission = field(default_factory=Admission)
    program_versions: dict[tuple[str, Path | None], str | None] = field(default_factory=dict)
    """By name and path, the version of each program when it was first used."""

    @property
    def replayed(self) -> Ledger | None:
        """The run that is being replayed."""
        return self.recording if self.replaying else None

    def stored(self, kind: type[B], key: str) -> tuple[Record[B], Ledger] | None:
        """The record that this run or the recording already has for a key, and the ledger that holds it."""
        for ledger in (self.ledger, self.recording):
            if ledger and (record := ledger.latest(kind, key)):
                failed_for_now = isinstance(record.data, ModelCallBody) and record.data.retry
                if not failed_for_now or (self.replaying and ledger is self.recording):
                    return record, ledger
        return None


@dataclass(frozen=True)
class AttemptContext:
    """What the agent and the judges of one attempt work with. It holds no check and no truth."""

    run: RunContext
    attempt: Attempt
    agent: Agent
    briefs: dict[str, Brief]
    """By rubric choice."""
    task: str
    """An opaque digest."""
    start: Snapshot | None
    environment: Environment = field(default_factory=Environment)

    @classmethod
    def of(cls, run: RunContext, attempt: Attempt, agent: Agent, task: FrozenTask) -> Self:
        contract = task.contract
        start = load_snapshot(contract.workspace, run.ledger) if contract else None
        environment = contract.environment if contract else Environment()
        return cls(run, attempt, agent, task.briefs_for(agent), digest(task.name), start, environment)

    @property
    def brief(self) -> Brief:
        return self.briefs[self.agent.rubric]

    def model(self, own: ModelSpec | None = None) -> ModelSpec:
        """A judge's `own` model, or else the agent's."""
        if spec := own or self.agent.model:
            return spec
        raise UserError("it needs a model, and neither it nor the agent has one")
