"""The evidence score: 20 x capture x closure x integrity."""

from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from judges.evidence.manifest import Tallied
from judges.ledger.bodies import CheckpointBody, TruthBody
from judges.ledger.records import Observation, observed
from judges.ledger.storage import Ledger
from judges.truth import Contract

POINTS = 20
CLEAN, OPEN, BROKEN = 1.0, 0.7, 0.4
CLOSURES = {CLEAN: "a clean end", OPEN: "an end with open items", BROKEN: "the record breaks off"}
NO_EVIDENCE = "no evidence recorded"


@dataclass(frozen=True, slots=True)
class Share:
    """So many of so many. Shares add by pooling their counts."""

    count: float = 0
    of: int = 0

    @property
    def value(self) -> float:
        return self.count / self.of if self.of else 0.0

    def __add__(self, other: "Share") -> "Share":
        return Share(self.count + other.count, self.of + other.of)

    def __str__(self) -> str:
        return f"{round(self.count, 1):,} of {self.of:,}"


@dataclass(frozen=True, slots=True)
class EvidenceScore:
    """How much of what was planned the record shows to have happened, out of 20 points."""

    criteria: Share = field(default_factory=Share)
    """Criteria seen to pass and deliverables seen to exist, in the last work."""
    operations: Share = field(default_factory=Share)
    closure: float = CLEAN
    integrity: float = 1.0

    @property
    def capture(self) -> float:
        return (self.criteria.value + self.operations.value) / 2

    @property
    def points(self) -> float:
        return POINTS * self.capture * self.closure * self.integrity

    @property
    def derivation(self) -> list[dict[str, Any]]:
        """A row for each factor. Nothing is counted in a damaged record, since its counts prove nothing."""
        if not self.integrity:
            return [{"factor": "integrity", "value": 0.0, "basis": "the record is damaged"}]
        halves = f"{self.criteria} criteria and deliverables passed; {self.operations} operations observed"
        return [
            {"factor": "capture", "value": self.capture, "basis": halves},
            {"factor": "closure", "value": self.closure, "basis": CLOSURES[self.closure]},
            {"factor": "integrity", "value": self.integrity, "basis": "every reference and digest holds"},
        ]

    def to_dict(self) -> dict[str, Any]:
        factors = asdict(self) | {"capture": self.capture} if self.integrity else {"integrity": 0.0}
        return {"points": self.points, "of": POINTS} | factors | {"derivation": self.derivation}


@dataclass(frozen=True, slots=True)
class EpisodeScore:
    """One episode's evidence score. An imported episode has none."""

    names: dict[str, Any]
    """Its task, item, judge, budget and episode, as in the run's tables."""
    state: str
    superseded: tuple[str, ...]
    """Earlier attempts at it or at its first turn. They are kept, and count for nothing."""
    score: EvidenceScore | None

    def to_dict(self) -> dict[str, Any]:
        score = self.score and self.score.to_dict()
        return self.names | {"state": self.state, "superseded": list(self.superseded), "score": score}


def passed_criteria(truth: Observation[TruthBody]) -> set[str]:
    return {name for name, value in observed(truth).data.criteria.items() if value == "done"}


class Scorer:
    """Scores episodes in the manifest's order, and keeps the run's totals."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        last = ledger.query("SELECT kind FROM records ORDER BY seq DESC LIMIT 1").fetchone()
        self.sealed = last == ("seal",)
        self.total: EvidenceScore | None = None
        self._item = ""
        self._holds = lru_cache(maxsize=1024)(self._find)

    def add(self, tallied: Tallied) -> EpisodeScore:
        episode = tallied.episode
        superseded = episode.first_turn.superseded + episode.own.superseded
        if episode.task.contract is None:
            return EpisodeScore(episode.names, episode.state, superseded, None)
        criteria = self._criteria(tallied, episode.task.contract)
        first, own = (Share(tally.observed, tally.expected) for tally in (tallied.first_turn, tallied.own))
        score = EvidenceScore(criteria, first + own, self._closure(tallied, criteria))
        total = self.total or EvidenceScore(closure=CLEAN if self.sealed else BROKEN)
        # The episodes of an item share its first turn, which the run counts once.
        operations = total.operations + (own if episode.item.id == self._item else first + own)
        self.total = EvidenceScore(total.criteria + criteria, operations, min(total.closure, score.closure))
        self._item = episode.item.id
        return EpisodeScore(episode.names, episode.state, superseded, score)

    def _closure(self, tallied: Tallied, criteria: Share) -> float:
        state = tallied.episode.state
        if state == "broken off" or (state == "not started" and not self.sealed):
            return BROKEN
        outstanding = tallied.first_turn.outstanding + tallied.own.outstanding + criteria.of - criteria.count
        return CLEAN if state == "finished" and not outstanding else OPEN

    def _criteria(self, tallied: Tallied, contract: Contract) -> Share:
        required = {criterion.id for criterion in contract.criteria}
        met = len(required & passed_criteria(tallied.truth)) if isinstance(tallied.truth, Observation) else 0
        if isinstance(tallied.checkpoint, Observation):
            met += sum(self.is_delivered(tallied.checkpoint, path) for path in contract.deliverables)
        return Share(met, len(required) + len(contract.deliverables))

    def is_delivered(self, checkpoint: Observation[CheckpointBody], deliverable: str) -> bool:
        return self._holds(observed(checkpoint).data.snapshot, PurePosixPath(deliverable).parts)

    def _find(self, listing: str, parts: tuple[str, ...]) -> bool:
        """Reads only the folders on the way to a path or pattern, and not the whole snapshot."""
        if not parts:
            return True
        anywhere = parts[0] == "**"
        for name, kind, _, content in self.ledger.get_json(listing):
            if (kind == "part" or (anywhere and kind == "dir")) and self._holds(content, parts):
                return True
            named = kind not in ("part", "times") and (name == parts[0] or PurePosixPath(name).match(parts[0]))
            if named and (len(parts) == 1 or (kind == "dir" and self._holds(content, parts[1:]))):
                return True
        return anywhere and self._holds(listing, parts[1:])
