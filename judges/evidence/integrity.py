"""Whether a ledger's file, chain, references and bytes are as they were written."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from judges.digests import digest_bytes
from judges.ledger.storage import COLUMNS, FORMAT, GENESIS, Ledger, link
from judges.snapshots.trees import LISTING_KINDS

NO_LINKS = "[[],[],[]]"
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What reading a record of the wrong shape can raise."""


@dataclass(frozen=True, slots=True)
class Damage:
    """One fault in a stored run."""

    record: str
    """A record's id, a blob's digest, or the file's name."""
    problem: str


def file_damage(ledger: Ledger) -> Iterator[Damage]:
    """A changed index, view or column would change what a report reads, and no record's digest."""
    name = ledger.path.name if ledger.path else "ledger"
    if not 1 <= ledger.format <= FORMAT:
        yield Damage(name, "its format number is wrong")
    with Ledger() as pristine:
        expected, found = _schema(pristine), _schema(ledger)
    for part in sorted({part for part, *_ in expected ^ found}):
        yield Damage(name, f"its schema differs from format {ledger.format} in {part}")
    for (fault,) in ledger.query("PRAGMA integrity_check"):
        if fault != "ok":
            yield Damage(name, f"SQLite reports: {fault}")


def _schema(ledger: Ledger) -> set[tuple[str, ...]]:
    rows = ledger.query("SELECT name, type, tbl_name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_stat_'")
    return {tuple("".join(str(value).split()) for value in row) for row in rows}


def content_damage(ledger: Ledger) -> Iterator[Damage]:
    """One pass over the blobs and one over the records. Memory grows only with the damage."""
    altered = set(_altered_blobs(ledger))
    yield from (Damage(name, "these bytes do not match their digest") for name in sorted(altered))
    links = _Links(ledger, altered)
    last, stored, computed = 0, GENESIS, GENESIS
    for seq, *row, digest in ledger.query(f"SELECT seq, {COLUMNS}, digest FROM records ORDER BY seq"):
        id, before = str(row[0]), computed
        computed = _link(stored, row)
        if seq != last + 1:
            yield Damage(id, f"it is record {seq} and follows record {last}, so records are missing or renumbered")
        # If only the digest before it was altered, this record is sound.
        elif computed != digest and _link(before, row) != digest:
            yield Damage(id, "it does not match its digest, so it was changed or moved")
        if row[8] != NO_LINKS:
            yield from (Damage(id, problem) for problem in links.problems(seq, row[8]))
        last, stored = seq, digest


def _link(previous: str, row: list[Any]) -> str:
    try:
        return link(previous, row)
    except TypeError:  # A column holds bytes.
        return "unreadable"


def _altered_blobs(ledger: Ledger) -> Iterator[str]:
    for name, stored in ledger.query("SELECT digest, data FROM blobs"):
        try:
            if digest_bytes(ledger.unpack(stored)) != name:
                yield str(name)
        except ValueError:
            yield str(name)


class _Links:
    def __init__(self, ledger: Ledger, altered: set[str]) -> None:
        self.ledger, self.altered = ledger, altered
        # Successive snapshots share most of their folders, and calls their preamble.
        self.blob = lru_cache(maxsize=1024)(self._blob)
        self.listing = lru_cache(maxsize=8192)(self._listing)

    def problems(self, seq: int, links: str) -> Iterator[str]:
        try:
            refs, blobs, snapshots = json.loads(links)
            for ref in refs:
                if not self.ledger.query("SELECT 1 FROM records WHERE id = ? AND seq < ?", (str(ref), seq)).fetchone():
                    yield f"it rests on record {ref}, which is not before it"
            yield from (f"it names {problem}" for name in blobs if (problem := self.blob(str(name))))
            yield from (f"its snapshot needs {problem}" for name in snapshots if (problem := self.listing(str(name))))
        except MALFORMED:
            yield "its links cannot be followed"

    def _blob(self, name: str) -> str | None:
        if name in self.altered:
            return f"the altered bytes {name}"
        if not self.ledger.has(name):
            return f"the missing bytes {name}"
        return None

    def _listing(self, name: str) -> str | None:
        if problem := self._blob(name):
            return problem
        for _, kind, _, content in self.ledger.get_json(name):
            if kind != "link" and (problem := self.listing(content) if kind in LISTING_KINDS else self.blob(content)):
                return problem
        return None
