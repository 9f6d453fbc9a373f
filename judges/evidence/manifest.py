"""Walking a run's manifest: what was expected of each episode, beside what arrived."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from judges.digests import digest
from judges.evidence.integrity import Damage
from judges.evidence.ledger import COLUMNS, Ledger, record_from_row
from judges.evidence.records import Observation, Record

OPERATIONS = ("model_call", "tool_call", "truth", "verdict", "own_turn")
"""The kinds of record that are registered before their work starts."""
SURVIVABLE = ("model_call", "tool_call")
"""An attempt can go on to finish after one of these was cut short, as when a judge crashes."""

_ARRIVALS = """
SELECT json_extract(due.body, '$.expects'), json_extract(due.body, '$.kind'), arrival.nature
FROM records due LEFT JOIN records arrival ON arrival.id = json_extract(due.body, '$.expects')
    AND +arrival.kind = json_extract(due.body, '$.kind') AND +arrival.attempt = due.attempt AND +arrival.seq > due.seq
WHERE due.attempt = ? AND +due.kind = 'registration'
"""
_UNREGISTERED = f"""
SELECT id FROM records arrival WHERE attempt = ? AND +kind IN {OPERATIONS} AND (kind, nature) != ('truth', 'assertion')
    AND NOT EXISTS (SELECT 1 FROM records due WHERE due.id = arrival.id || '.due' AND +due.seq < arrival.seq)
"""


@dataclass(frozen=True, slots=True)
class Tally:
    """The latest attempt at a first turn or an episode."""

    attempt: str | None = None
    close: Record | None = None
    expected: int = 1
    """Its registered operations, and its closing. A verdict is somebody's word, so it counts for nothing."""
    observed: int = 0
    outstanding: int = 0
    superseded: tuple[str, ...] = ()

    @property
    def state(self) -> str:
        if self.close is None:
            return "broken off" if self.attempt else "not started"
        return "finished" if self.close.body["finished"] else "unfinished"


@dataclass(frozen=True, slots=True)
class Episode:
    contract: Record
    item: Record
    judge: str
    budget: int
    first: Tally
    own: Tally
    checkpoint: Record | None
    """Its last work."""
    truth: Record | None

    @property
    def state(self) -> str:
        """An episode that has not started stands where its first turn does."""
        return self.own.state if self.own.attempt or self.first.state == "finished" else self.first.state

    @property
    def names(self) -> dict[str, str | int | None]:
        item = self.item.body
        names = {"task": item["task"], "item": item["name"], "judge": self.judge + item["agent"]}
        return names | {"budget": self.budget, "episode": self.own.attempt}


def episode_key(item_key: str, arm_identity: str, budget: int) -> str:
    return digest([item_key, arm_identity, budget])


@dataclass
class Walk:
    """Holds one item in memory at a time. `damage` and `superseded` are complete once `episodes` is exhausted."""

    ledger: Ledger
    damage: list[Damage] = field(default_factory=list)
    superseded: int = 0
    _attempts: int = 0

    def episodes(self) -> Iterator[Episode]:
        """Every episode that the newest manifest expects, whether or not it left a record."""
        manifests = list(self.ledger.records("manifest"))
        arms = [tuple(arm) for arm in manifests[-1].body["arms"]] if manifests else []
        replaced = {tuple(arm) for manifest in manifests for arm in manifest.body["arms"]} - set(arms)
        contracts = lru_cache(maxsize=8)(self.ledger.record)
        for item in self.ledger.records("item"):
            key = item.body["key"]
            first = self._tally(key, item)
            start = self._last_work(first)
            for judge, budget, identity in arms:
                own = self._tally(episode_key(key, identity, budget), item)
                checkpoint = self._last_work(own) or start
                truth = checkpoint and self.ledger.latest("truth", checkpoint.id)
                yield Episode(contracts(item.refs[0]), item, judge, budget, first, own, checkpoint, truth)
            for _, budget, identity in replaced:
                self.superseded += bool(self._tally(episode_key(key, identity, budget), item).attempt)
        self.damage += self._plan_damage(manifests)

    def _last_work(self, tally: Tally) -> Record | None:
        """What was last judged, as in the outcomes table, or else what was last handed in."""
        statement = f"SELECT {COLUMNS} FROM records WHERE attempt = ? AND +kind = ? ORDER BY seq DESC LIMIT 1"
        if row := self.ledger.query(statement, (tally.attempt, "verdict")).fetchone():
            return self.ledger.record(record_from_row(row).body["checkpoint"])
        row = self.ledger.query(statement, (tally.attempt, "checkpoint")).fetchone()
        return record_from_row(row) if row else None

    def _tally(self, key: str, item: Record) -> Tally:
        statement = "SELECT id, contract FROM records WHERE key = ? AND key != '' AND +kind = 'open' ORDER BY seq"
        tally, earlier = Tally(), list[str]()
        for attempt, contract in self.ledger.query(statement, (key,)).fetchall():
            if contract != item.contract:
                self.damage.append(Damage(attempt, f"it names another contract than {item.id} was planned under"))
            tally = self._check_attempt(attempt, tuple(earlier))
            earlier.append(attempt)
        self._attempts += len(earlier)
        self.superseded += len(tally.superseded)
        return tally

    def _check_attempt(self, attempt: str, superseded: tuple[str, ...]) -> Tally:
        row = self.ledger.query(f"SELECT {COLUMNS} FROM records WHERE id = ?", (f"{attempt}.close",)).fetchone()
        close = record_from_row(row) if row else None
        natures: Counter[str | None] = Counter()
        registered = 0
        for id, kind, nature in self.ledger.query(_ARRIVALS, (attempt,)):
            registered += 1
            if kind != "verdict":
                natures[nature] += 1
            if nature is None and kind not in SURVIVABLE and close and close.body["finished"]:
                self.damage.append(Damage(id, f"this {kind} was registered in a finished attempt, and is missing"))
        self.damage += (Damage(id, "it was never registered") for (id,) in self.ledger.query(_UNREGISTERED, (attempt,)))
        if close and close.body["operations"] != registered:
            problem = f"it counts {close.body['operations']} operations, and {registered} are registered"
            self.damage.append(Damage(close.id, problem))
        observed = natures[Observation.nature] + isinstance(close, Observation)
        return Tally(attempt, close, natures.total() + 1, observed, natures[None], superseded)

    def _plan_damage(self, manifests: list[Record]) -> Iterator[Damage]:
        items, opened = (self._scalar("count(*)", f"kind = '{kind}'") for kind in ("item", "open"))
        if opened != self._attempts:
            where = manifests[-1].id if manifests else "manifest"
            yield Damage(where, f"{opened - self._attempts} attempts are recorded that no manifest expects")
        for manifest in manifests:
            if manifest.body["expected"]["items"] != items:
                yield Damage(manifest.id, f"it expects {manifest.body['expected']['items']} items, and has {items}")
        planned = self._scalar("max(seq)", "kind IN ('contract', 'item') OR id = 'manifest:1'")
        if manifests and opened and planned > self._scalar("min(seq)", "kind = 'open'"):
            yield Damage(manifests[0].id, "it was not frozen before the work began")
        orphans = """SELECT attempt FROM (SELECT DISTINCT attempt FROM records) used WHERE attempt != ''
            AND NOT EXISTS (SELECT 1 FROM records WHERE id = used.attempt AND +kind = 'open')"""
        yield from (Damage(id, "this attempt has records, and no opening") for (id,) in self.ledger.query(orphans))
        seals = "SELECT id, json_extract(body, '$.records'), seq - 1 FROM records WHERE kind = 'seal'"
        for id, counted, found in self.ledger.query(seals):
            if counted != found:
                yield Damage(id, f"it seals {counted} records, and follows {found}")

    def _scalar(self, value: str, where: str) -> int:
        return int(self.ledger.query(f"SELECT {value} FROM records WHERE {where}").fetchone()[0] or 0)
