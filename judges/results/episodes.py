"""Putting a run's episodes together from its records. The tables, the status and the evidence all start here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import Arm, CheckpointBody, CloseBody, ContractBody, Item, OpenBody, VerdictBody
from judges.ledger.records import Record
from judges.ledger.storage import Ledger


@dataclass(frozen=True)
class StoredAttempt:
    ledger: Ledger
    opening: Record[OpenBody]
    close: Record[CloseBody] | None
    """None if it broke off."""

    @property
    def id(self) -> str:
        return self.opening.id

    @property
    def finished(self) -> bool:
        return self.close is not None and self.close.data.finished

    @cached_property
    def checkpoints(self) -> list[Record[CheckpointBody]]:
        return list(self.ledger.records(CheckpointBody, attempt=self.id))

    @cached_property
    def verdicts(self) -> list[Record[VerdictBody]]:
        return list(self.ledger.records(VerdictBody, attempt=self.id))


@dataclass(frozen=True)
class Attempts:
    """Every try at one first turn or one episode, the oldest first."""

    all: tuple[StoredAttempt, ...]

    @classmethod
    def at(cls, key: str, ledger: Ledger) -> "Attempts":
        closes = {close.attempt: close for close in ledger.keyed(CloseBody, key)}
        return cls(tuple(StoredAttempt(ledger, each, closes.get(each.id)) for each in ledger.keyed(OpenBody, key)))

    @property
    def latest(self) -> StoredAttempt | None:
        return self.all[-1] if self.all else None

    @property
    def counted(self) -> StoredAttempt | None:
        """The latest that came to a close. Only this one gives rows."""
        return next((attempt for attempt in reversed(self.all) if attempt.close), None)

    @property
    def superseded(self) -> tuple[str, ...]:
        return tuple(attempt.id for attempt in self.all[:-1])

    @property
    def state(self) -> str:
        if self.latest is None or self.latest.close is None:
            return "broken off" if self.latest else "not started"
        return "finished" if self.latest.finished else "unfinished"


@dataclass(frozen=True)
class Episode:
    """One item in one arm, whether or not it has been played."""

    task: FrozenTask
    item: Item
    arm: Arm
    first_turn: Attempts
    """The same object for all of an item's episodes."""
    own: Attempts

    @property
    def judge(self) -> str:
        """As the tables name it: a judge is listed once for each variant of the agent."""
        return self.arm.judge + self.item.agent

    @property
    def state(self) -> str:
        """An episode that has not started stands where its first turn does."""
        return self.own.state if self.own.all or self.first_turn.state == "finished" else self.first_turn.state

    @property
    def names(self) -> dict[str, str | int | None]:
        attempt = self.own.latest
        names = {"task": self.item.task, "item": self.item.name, "judge": self.judge}
        return names | {"budget": self.arm.budget, "episode": attempt.id if attempt else None}

    @property
    def last_work(self) -> str | None:
        """The checkpoint that was last judged, as in the outcomes table, or else the last one handed in."""
        for attempt in filter(None, (self.own.latest, self.first_turn.latest)):
            if attempt.verdicts:
                return attempt.verdicts[-1].data.checkpoint
            if attempt.checkpoints:
                return attempt.checkpoints[-1].id
        return None


def read_episodes(ledger: Ledger, arms: tuple[Arm, ...]) -> Iterator[Episode]:
    """Item by item, holding one in memory at a time."""
    task_of = lru_cache(maxsize=8)(lambda id: FrozenTask.from_record(ledger.record(id, ContractBody)))
    for record in ledger.records(Item):
        item, first_turn = record.data, Attempts.at(record.data.key, ledger)
        for arm in arms:
            yield Episode(
                task_of(record.refs[0]), item, arm, first_turn, Attempts.at(arm.episode_key(item.key), ledger)
            )
