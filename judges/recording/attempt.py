"""One try at a first turn or an episode: its identity, its records, and what it spent."""

import itertools
import secrets
from dataclasses import dataclass, field
from typing import Any

from judges.ledger.bodies import (
    Body,
    CheckpointBody,
    CloseBody,
    Ending,
    MessageBody,
    OpenBody,
    RegistrationBody,
    Spending,
    TruthBody,
    VerdictBody,
)
from judges.ledger.records import Observation, Plan, Record
from judges.ledger.storage import Ledger
from judges.models.base import Usage

FREE_TO_REDO = (OpenBody, CheckpointBody, MessageBody, VerdictBody, TruthBody)
"""Losing one of these costs no model call, so it is committed only with the next record, which halves the commits."""


class Attempt:
    def __init__(self, ledger: Ledger, key: str, contract: str, opening: OpenBody) -> None:
        self.ledger = ledger
        self.id = secrets.token_hex(8)
        self.key = key
        self.contract = contract
        self.opening = opening
        self.operations = 0
        self._numbers = itertools.count(1)
        self.write(Plan, opening, id=self.id, key=key, refs=tuple(filter(None, (opening.item, opening.first))))

    def register(self, operation: type[Body]) -> str:
        """Give an operation its identity, and announce it, before it starts."""
        self.operations += 1
        id = f"{self.id}.{next(self._numbers)}"
        self.write(Plan, RegistrationBody(id, operation.KIND), id=f"{id}.due")
        return id

    def write(self, nature: type[Record[Any]], data: Body, id: str = "", **links: Any) -> str:
        id = id or f"{self.id}.{next(self._numbers)}"
        self.ledger.append(nature(id, data, self.id, self.contract, **links), commit=not isinstance(data, FREE_TO_REDO))
        return id

    def close(self, ending: Ending, *, finished: bool, cause: str = "") -> None:
        """An attempt that is not `finished` is made again on resume."""
        opened = self.opening
        data = CloseBody(
            opened.item, opened.judge, ending, finished, cause, self.operations, opened.budget, opened.first
        )
        self.write(Observation, data, id=f"{self.id}.close", key=self.key, refs=(self.id,))


@dataclass
class Meter:
    """Adds up what one turn or one verdict takes."""

    usage: Usage = field(default_factory=Usage)
    cost: float | None = 0.0
    seconds: float | None = 0.0
    calls: int = 0
    tool_calls: int = 0
    models: set[str] = field(default_factory=set)
    provenance: set[str] = field(default_factory=set)
    unmetered: bool = False
    records: list[str] = field(default_factory=list)

    @classmethod
    def after(cls, spent: Spending | None) -> "Meter":
        """For a turn that was taken elsewhere, at a cost that may be unknown."""
        if spent is None:
            return cls(cost=None, seconds=None, provenance={"imported"})
        sources = {"recording" if source == "live" else source for source in spent.provenance}
        counts = spent.usage, spent.cost, spent.seconds, spent.calls, spent.tool_calls
        return cls(*counts, set(spent.models), sources, spent.unmetered)

    def add(self, record: str, seconds: float | None, cost: float | None = 0.0) -> None:
        self.records.append(record)
        self.seconds = None if seconds is None or self.seconds is None else self.seconds + seconds
        self.cost = None if cost is None or self.cost is None else self.cost + cost

    def add_reported(self, usage: Usage | None, cost: float | None) -> None:
        """What was spent out of the harness's sight, by the spender's own word. None is unknown."""
        self.usage += usage or Usage()
        self.unmetered |= usage is None
        if cost is None and usage is not None and not usage.total:
            cost = 0.0
        self.cost = None if cost is None or self.cost is None else self.cost + cost

    def total(self) -> Spending:
        sources = tuple(sorted(self.models)), tuple(sorted(self.provenance))
        return Spending(self.usage, self.cost, self.seconds, self.calls, self.tool_calls, *sources, self.unmetered)
