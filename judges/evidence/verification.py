"""Verifying a run."""

import re
import sqlite3
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from judges.errors import UserError
from judges.evidence.integrity import MALFORMED, Damage, content_damage, file_damage
from judges.evidence.manifest import Walk
from judges.evidence.score import NO_EVIDENCE, POINTS, EpisodeScore, EvidenceScore, Scorer
from judges.ledger.storage import FILE_NAME, GENESIS, Ledger, LedgerError

NO_ACCESS = ("BUSY", "LOCKED", "CANTOPEN", "READONLY", "PERM", "IOERR", "FULL", "NOMEM")
"""SQLite's errors that say nothing about the file's contents."""


@dataclass(frozen=True)
class Verification:
    """What `verify` found."""

    head: str | None = None
    records: int = 0
    sealed: bool = False
    damage: tuple[Damage, ...] = ()
    score: EvidenceScore | None = None
    """None where no evidence was recorded, as for imported logs."""
    states: dict[str, int] = field(default_factory=dict)
    """How many of the expected episodes are finished, unfinished, broken off and not started."""
    superseded: int = 0
    episodes: tuple[EpisodeScore, ...] = ()

    @property
    def intact(self) -> bool:
        return not self.damage

    @property
    def summary(self) -> str:
        """One line for a report."""
        if not self.intact:
            return f"The record is damaged, first at {self.damage[0].record}: {self.damage[0].problem}."
        end = "sealed" if self.sealed else "unsealed: the run is still going, was killed, or has lost its end"
        if self.score:
            evidence = f"Evidence: {self.score.points:.1f} of {POINTS}"
        else:
            evidence = f"{'The work was imported' if self.states else 'Nothing was run'}, so there is {NO_EVIDENCE}"
        return f"{self.records:,} records, intact and {end}. {evidence}."

    def to_dict(self) -> dict[str, Any]:
        facts = ("intact", "sealed", "head", "records", "summary", "states", "superseded")
        data = {name: getattr(self, name) for name in facts}
        data |= {"damage": [asdict(each) for each in self.damage], "score": self.score and self.score.to_dict()}
        return data | ({"episodes": [each.to_dict() for each in self.episodes]} if self.episodes else {})


def verify(folder: str | Path, expect: str | None = None, *, episodes: bool = False) -> Verification:
    """Check a run's file, chain, bytes, references and manifest, and score its evidence.

    `expect` is a head digest that was published. Memory is flat, unless `episodes` asks for each episode's score.
    """
    if expect is not None:
        expect = expect.strip().lower().removeprefix("sha256:")
        if not re.fullmatch(r"[0-9a-f]{64}", expect):
            raise UserError(f"the expected head must be a whole digest of 64 hexadecimal digits, not {expect!r}")
    try:
        with open_run(folder) as ledger:
            return verify_ledger(ledger, expect, episodes)
    except (LedgerError, sqlite3.Error, UnicodeDecodeError) as error:
        if isinstance(error, LedgerError) and error.__cause__ is None:  # No run, or one of a newer format.
            raise
        return _damaged(Verification(), [_unreadable(error)])


def open_run(folder: str | Path) -> Ledger:
    """A run as it stands at one moment, even while it is being written."""
    ledger = Ledger(Path(folder).expanduser())
    ledger.query("BEGIN")
    return ledger


def verify_ledger(ledger: Ledger, expect: str | None = None, episodes: bool = False) -> Verification:
    result, damage = Verification(), list[Damage]()
    # A changed byte need not be UTF-8, and its record must still be named.
    ledger.database.text_factory = lambda data: data.decode(errors="backslashreplace")
    try:
        damage.extend(file_damage(ledger))
        last = ledger.query("SELECT seq, digest, kind FROM records ORDER BY seq DESC LIMIT 1").fetchone()
        count, head, kind = last or (0, GENESIS, "")
        result = Verification(str(head), count, kind == "seal")
        damage.extend(content_damage(ledger))
        if expect not in (None, head):
            damage.append(_unexpected_head(ledger, str(expect), count))
        if not damage:
            result = _scored(ledger, result, episodes)
    except (sqlite3.Error, LedgerError, *MALFORMED) as error:
        damage.append(_unreadable(error))
    damage += result.damage
    return _damaged(result, damage) if damage else result


def _scored(ledger: Ledger, result: Verification, keep: bool) -> Verification:
    walk, scorer, states, kept = Walk(ledger), Scorer(ledger), Counter[str](), []
    for episode in map(scorer.add, walk.episodes()):
        states[episode.state] += 1
        if keep:
            kept.append(episode)
    result = replace(result, score=scorer.total, states=dict(states), episodes=tuple(kept))
    return replace(result, damage=tuple(walk.damage), superseded=walk.superseded)


def _unexpected_head(ledger: Ledger, expect: str, count: int) -> Damage:
    if row := ledger.query("SELECT seq FROM records WHERE digest = ?", (expect,)).fetchone():
        return Damage("head", f"the expected digest is that of record {row[0]}, and {count - row[0]} more follow it")
    return Damage("head", f"it is not {expect}, so this record was cut or rewritten, or is another run's")


def _unreadable(error: Exception) -> Damage:
    cause = error.__cause__ or error
    if getattr(cause, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(NO_ACCESS):
        raise LedgerError(str(error)) from None
    return Damage(FILE_NAME, f"it cannot be read: {type(cause).__name__}: {cause}")


def _damaged(result: Verification, damage: list[Damage]) -> Verification:
    return Verification(result.head, result.records, result.sealed, tuple(damage), EvidenceScore(integrity=0.0))
