"""Walking a run's manifest: what was expected of each episode, beside what arrived."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from judges.evidence.integrity import Damage
from judges.ledger import queries
from judges.ledger.bodies import (
    CheckpointBody,
    Item,
    ManifestBody,
    ModelCallBody,
    SealBody,
    ToolCallBody,
    TruthBody,
    VerdictBody,
)
from judges.ledger.records import Observation, Record
from judges.ledger.storage import Ledger
from judges.results.episodes import Attempts, Episode, StoredAttempt, read_episodes

SURVIVABLE = (ModelCallBody.KIND, ToolCallBody.KIND)
"""An attempt can go on to finish after one of these was cut short, as when a judge crashes."""


@dataclass(frozen=True, slots=True)
class Tally:
    """The operations of the latest attempt at a first turn or an episode."""

    expected: int = 1
    """The registered operations and the attempt's closing. Verdicts are not counted, since nobody observed them."""
    observed: int = 0
    outstanding: int = 0


@dataclass(frozen=True, slots=True)
class Tallied:
    """An episode, with the counts of its first turn's operations and of its own."""

    episode: Episode
    first_turn: Tally
    own: Tally
    checkpoint: Record[CheckpointBody] | None
    """Its last work."""
    truth: Record[TruthBody] | None


@dataclass
class Walk:
    """Holds one item in memory at a time. `damage` and `superseded` are complete once `episodes` is exhausted."""

    ledger: Ledger
    damage: list[Damage] = field(default_factory=list)
    superseded: int = 0
    _attempts: int = 0

    def episodes(self) -> Iterator[Tallied]:
        """Every episode that the newest manifest expects, whether or not it left a record."""
        manifests = list(self.ledger.records(ManifestBody))
        arms = manifests[-1].data.arms if manifests else ()
        replaced = {arm for manifest in manifests for arm in manifest.data.arms} - set(arms)
        item, first_turn = None, Tally()
        for episode in read_episodes(self.ledger, arms):
            if episode.item is not item:
                item, first_turn = episode.item, self._tally(episode.first_turn, episode)
                for arm in replaced:
                    attempts = Attempts.at(arm.episode_key(item.key), self.ledger)
                    self._tally(attempts, episode)
                    self.superseded += bool(attempts.all)
            work = episode.last_work
            checkpoint = self.ledger.record(work, CheckpointBody) if work else None
            truth = self.ledger.latest(TruthBody, work) if work else None
            yield Tallied(episode, first_turn, self._tally(episode.own, episode), checkpoint, truth)
        self.damage += self._plan_damage(manifests)

    def _tally(self, attempts: Attempts, episode: Episode) -> Tally:
        tally = Tally()
        for attempt in attempts.all:
            if attempt.opening.contract != episode.task.digest:
                problem = f"it names another contract than {episode.item.id} was planned under"
                self.damage.append(Damage(attempt.id, problem))
            tally = self._check_attempt(attempt)
        self._attempts += len(attempts.all)
        self.superseded += len(attempts.superseded)
        return tally

    def _check_attempt(self, attempt: StoredAttempt) -> Tally:
        natures: Counter[str | None] = Counter()
        registered, close = 0, attempt.close
        for id, kind, nature in queries.arrivals(self.ledger, attempt.id):
            registered += 1
            if kind != VerdictBody.KIND:
                natures[nature] += 1
            if nature is None and kind not in SURVIVABLE and attempt.finished:
                self.damage.append(Damage(id, f"this {kind} was registered in a finished attempt, and is missing"))
        self.damage += (Damage(id, "it was never registered") for id in queries.unregistered(self.ledger, attempt.id))
        if close and close.data.operations != registered:
            problem = f"it counts {close.data.operations} operations, and {registered} are registered"
            self.damage.append(Damage(close.id, problem))
        return Tally(natures.total() + 1, natures[Observation.nature] + isinstance(close, Observation), natures[None])

    def _plan_damage(self, manifests: list[Record[ManifestBody]]) -> Iterator[Damage]:
        items, opened = (self._scalar("count(*)", f"kind = '{kind}'") for kind in (Item.KIND, "open"))
        if opened != self._attempts:
            where = manifests[-1].id if manifests else "manifest"
            yield Damage(where, f"{opened - self._attempts} attempts are recorded that no manifest expects")
        for manifest in manifests:
            if manifest.data.expected.items != items:
                yield Damage(manifest.id, f"it expects {manifest.data.expected.items} items, and has {items}")
        planned = self._scalar("max(seq)", "kind IN ('contract', 'item') OR id = 'manifest:1'")
        if manifests and opened and planned > self._scalar("min(seq)", "kind = 'open'"):
            yield Damage(manifests[0].id, "it was not frozen before the work began")
        orphans = """SELECT attempt FROM (SELECT DISTINCT attempt FROM records) used WHERE attempt != ''
            AND NOT EXISTS (SELECT 1 FROM records WHERE id = used.attempt AND +kind = 'open')"""
        yield from (Damage(id, "this attempt has records, and no opening") for (id,) in self.ledger.query(orphans))
        for seal in self.ledger.records(SealBody):
            if seal.data.records != seal.position - 1:
                yield Damage(seal.id, f"it seals {seal.data.records} records, and follows {seal.position - 1}")

    def _scalar(self, value: str, where: str) -> int:
        return int(self.ledger.query(f"SELECT {value} FROM records WHERE {where}").fetchone()[0] or 0)
