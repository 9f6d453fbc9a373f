"""One try at a first turn or an episode: its identity, its records, and what it spent."""

import itertools
import secrets
from dataclasses import asdict, dataclass, field
from typing import Any

from judges.evidence.ledger import Ledger
from judges.evidence.records import Observation, Plan, Record
from judges.models.base import Usage

FREE_TO_REDO = frozenset({"open", "checkpoint", "message", "verdict", "truth"})
"""These wait for the registration or close that follows them, which halves the commits and risks no paid reply."""


class Attempt:
    def __init__(self, ledger: Ledger, key: str, contract: str, about: dict[str, Any], refs: tuple[str, ...]) -> None:
        self.ledger = ledger
        self.id = secrets.token_hex(8)
        self.key = key
        self.contract = contract
        self.about = about
        self.operations = 0
        self._numbers = itertools.count(1)
        self.write(Plan, "open", about, id=self.id, key=key, refs=refs)

    def register(self, kind: str) -> str:
        """Give an operation its identity, and announce it, before it starts."""
        self.operations += 1
        id = f"{self.id}.{next(self._numbers)}"
        self.write(Plan, "registration", {"expects": id, "kind": kind}, id=f"{id}.due")
        return id

    def write(self, nature: type[Record], kind: str, body: dict[str, Any], id: str = "", **links: Any) -> str:
        id = id or f"{self.id}.{next(self._numbers)}"
        self.ledger.append(nature(id, kind, body, self.id, self.contract, **links), commit=kind not in FREE_TO_REDO)
        return id

    def close(self, ending: str, *, finished: bool, cause: str = "") -> None:
        """An attempt that is not `finished` is made again on resume."""
        body = self.about | {"ending": ending, "finished": finished, "cause": cause, "operations": self.operations}
        self.write(Observation, "close", body, id=f"{self.id}.close", key=self.key, refs=(self.id,))


@dataclass
class Meter:
    """What one turn or one verdict took."""

    usage: Usage = field(default_factory=Usage)
    cost: float | None = 0.0
    seconds: float | None = 0.0
    calls: int = 0
    tool_calls: int = 0
    models: set[str] = field(default_factory=set)
    provenance: set[str] = field(default_factory=set)
    records: list[str] = field(default_factory=list)

    def add(self, record: str, seconds: float | None, cost: float | None = 0.0) -> None:
        self.records.append(record)
        self.seconds = None if seconds is None or self.seconds is None else self.seconds + seconds
        self.cost = None if cost is None or self.cost is None else self.cost + cost

    def to_json(self) -> dict[str, Any]:
        totals = {name: getattr(self, name) for name in ("cost", "seconds", "calls", "tool_calls")}
        sources = {"models": sorted(self.models), "provenance": sorted(self.provenance)}
        return totals | sources | {"usage": asdict(self.usage)}
