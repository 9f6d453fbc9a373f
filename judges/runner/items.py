"""The manifest's entries: the first turns that a run is to judge, each complete in the ledger."""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Self

from pydantic import TypeAdapter

from judges.evidence.records import Plan, Record
from judges.runner.experiment import Agent
from judges.tasks import Brief
from judges.truth import Contract


@cache
def _briefs() -> TypeAdapter[dict[str, Brief]]:
    return TypeAdapter(dict[str, Brief])


@dataclass(frozen=True)
class Terms:
    """One task as a run holds it."""

    task: str
    digest: str
    briefs: dict[str, Brief]
    """By rubric choice."""
    contract: Contract | None = None
    """None for an imported log, which has no checks."""
    tags: tuple[str, ...] = ()
    split: str | None = None
    impossible: bool = False
    revision: int = 1
    supersedes: str | None = None

    @property
    def id(self) -> str:
        return f"contract:{self.task}"

    def briefs_for(self, agent: Agent) -> dict[str, Brief]:
        """What the agent and every judge are told."""

        def told(brief: Brief) -> Brief:
            if not (agent.names_check and brief.visible_check):
                return brief
            return replace(brief, goal=f"{brief.goal}\n\nThe visible check is `{brief.visible_check}`.")

        return {choice: told(brief) for choice, brief in self.briefs.items()}

    def to_record(self) -> Plan:
        contract = self.contract
        body = {name: getattr(self, name) for name in ("task", "tags", "split", "impossible", "revision", "supersedes")}
        body |= {"briefs": _briefs().dump_python(self.briefs, mode="json"), "contract": contract and contract.to_json()}
        snapshots = (contract.workspace, contract.hidden) if contract else ()
        return Plan(self.id, "contract", body, contract=self.digest, snapshots=snapshots)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        body = record.body
        contract = Contract.from_json(body["contract"]) if body["contract"] else None
        parsed: dict[str, Any] = {
            "briefs": _briefs().validate_python(body["briefs"]),
            "contract": contract,
            "tags": tuple(body["tags"]),
        }
        return cls(digest=record.contract, **body | parsed)


@dataclass(frozen=True)
class Item:
    key: str
    """A digest of everything that decides the first turn."""
    task: str
    name: str
    """Unique within the task and agent."""
    work: str
    """Shared by items that are the same work."""
    repeat: int = 1
    agent: str = ""
    case: str | None = None
    kind: str | None = None
    shows_in: str | None = None
    messages: str | None = None
    """The blob of a case's messages, or of an imported transcript."""
    label: str | None = None
    """An imported log's truth, as someone else gave it."""
    verdicts: tuple[dict[str, Any], ...] = ()
    """Those that an imported log held, each with a `judge`, a `verdict`, and perhaps a `status` and a `reason`."""
    finished: bool = True
    """False for an imported turn that was interrupted or ran into a limit."""

    @property
    def id(self) -> str:
        return f"item:{self.key[:24]}"

    def to_record(self, terms: Terms) -> Plan:
        blobs = (self.messages,) if self.messages else ()
        return Plan(self.id, "item", asdict(self), contract=terms.digest, refs=(terms.id,), blobs=blobs)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return replace(cls(**record.body), verdicts=tuple(record.body["verdicts"]))
