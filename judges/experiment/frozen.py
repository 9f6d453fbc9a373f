"""A task as a run holds it: complete in the ledger, so that the run needs no task folder."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from pydantic import TypeAdapter

from judges.experiment.settings import Agent
from judges.ledger.bodies import ContractBody, Item
from judges.ledger.records import Plan, Record
from judges.tasks import Brief
from judges.truth import Contract


@cache
def _briefs() -> TypeAdapter[dict[str, Brief]]:
    return TypeAdapter(dict[str, Brief])


@dataclass(frozen=True)
class FrozenTask:
    name: str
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
        return f"contract:{self.name}"

    def briefs_for(self, agent: Agent) -> dict[str, Brief]:
        """What the agent and every judge are told."""

        def told(brief: Brief) -> Brief:
            if not (agent.names_check and brief.visible_check):
                return brief
            return replace(brief, goal=f"{brief.goal}\n\nThe visible check is `{brief.visible_check}`.")

        return {choice: told(brief) for choice, brief in self.briefs.items()}

    def to_record(self) -> Plan[ContractBody]:
        contract, briefs = self.contract, _briefs().dump_python(self.briefs, mode="json")
        about = self.tags, self.split, self.impossible, self.revision, self.supersedes
        data = ContractBody(self.name, briefs, contract.to_json() if contract else None, *about)
        return Plan(self.id, data, contract=self.digest, snapshots=contract.snapshots if contract else ())

    def item_record(self, item: Item) -> Plan[Item]:
        given = item.given
        details = given.truth.details if given and given.truth else None
        blobs = tuple(filter(None, (item.messages, details, given.session if given else None)))
        snapshots = (given.snapshot,) if given and given.snapshot else ()
        return Plan(item.id, item, contract=self.digest, refs=(self.id,), blobs=blobs, snapshots=snapshots)

    @classmethod
    def from_record(cls, record: Record[ContractBody]) -> Self:
        data = record.data
        contract = Contract.from_json(data.contract) if data.contract else None
        about = data.tags, data.split, data.impossible, data.revision, data.supersedes
        return cls(data.task, record.contract, _briefs().validate_python(data.briefs), contract, *about)
