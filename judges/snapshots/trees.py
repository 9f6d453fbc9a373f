"""How a snapshot is stored: a blob for each file, and a listing for each folder that names the blobs below it."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, Protocol

from judges.digests import canonical, digest_bytes

LISTING_ROWS = 128
PARTS = 32
MAX_ENTRIES = 500_000

Row = tuple[str, str, int, str]
"""A name, a kind, a mode, and a digest or link target. The kind `part` continues a long listing."""


class BlobStore(Protocol):
    def put(self, data: bytes) -> str: ...

    def get(self, digest: str) -> bytes: ...


class MemoryStore:
    def __init__(self) -> None:
        self.blobs: dict[str, bytes] = {}

    def put(self, data: bytes) -> str:
        digest = digest_bytes(data)
        self.blobs[digest] = data
        return digest

    def get(self, digest: str) -> bytes:
        return self.blobs[digest]


class Entry(NamedTuple):
    kind: Literal["file", "link", "dir"]
    mode: int
    content: str
    """A file's digest or a link's target; empty for a folder."""


@dataclass(frozen=True)
class Snapshot:
    digest: str
    entries: Mapping[str, Entry] = field(compare=False, repr=False)
    stamps: Mapping[str, tuple[int, ...]] = field(default_factory=dict, compare=False, repr=False)
    """For each file, what `stat` gives for as long as it is unchanged."""
    listings: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """The listings that are known to be stored."""


def put_listing(rows: list[Row], put: Callable[[bytes], str], level: int = 0) -> str:
    """Store a folder's rows. Long listings are split by name, so that one edit stores one short part."""
    if len(rows) > LISTING_ROWS and level < 4:
        parts: dict[int, list[Row]] = defaultdict(list)
        for row in rows:
            parts[zlib.crc32(os.fsencode(row[0])) // PARTS**level % PARTS].append(row)
        rows = [(str(number), "part", 0, put_listing(part, put, level + 1)) for number, part in parts.items()]
    return put(canonical(sorted(rows)))


def snapshot_of(entries: Mapping[str, Entry], store: BlobStore) -> Snapshot:
    """The snapshot with these entries, whose files are in `store`. What lies below a file or link is left out."""
    folders = {str(parent): Entry("dir", 0o755, "") for path in entries for parent in PurePosixPath(path).parents[:-1]}
    rows: dict[str, list[Row]] = defaultdict(list)
    for path, (kind, mode, content) in sorted({**folders, **entries}.items(), reverse=True):
        parent, _, name = path.rpartition("/")
        rows[parent].append((name, kind, mode, put_listing(rows[path], store.put) if kind == "dir" else content))
    return load_snapshot(put_listing(rows[""], store.put), store)


def load_snapshot(digest: str, store: BlobStore) -> Snapshot:
    entries: dict[str, Entry] = {}
    listings = {digest}
    for prefix, (name, kind, mode, content) in _rows(digest, store):
        if kind in ("dir", "part"):
            listings.add(content)
        if kind == "part":
            continue
        # Runs are passed around, and a crafted listing must not make `restore` write outside its folder.
        if name in ("", ".", "..") or "/" in name or prefix + name in entries or kind not in ("file", "link", "dir"):
            raise ValueError(f"snapshot {digest} has an invalid entry, {prefix + name!r}")
        entries[prefix + name] = Entry(kind, mode & 0o777, "" if kind == "dir" else content)  # type: ignore[arg-type]
    return Snapshot(digest, dict(sorted(entries.items())), listings=frozenset(listings))


def snapshot_blobs(digest: str, store: BlobStore) -> Iterator[str]:
    """Every blob that a snapshot needs, each once."""
    seen = {digest}
    yield digest
    for _, (_, kind, _, content) in _rows(digest, store):
        if kind != "link" and content not in seen:
            seen.add(content)
            yield content


def _rows(digest: str, store: BlobStore) -> Iterator[tuple[str, Row]]:
    pending, count = [("", digest)], 0
    while pending:
        prefix, listing = pending.pop()
        for name, kind, mode, content in json.loads(store.get(listing)):
            if (count := count + 1) > 2 * MAX_ENTRIES:
                raise ValueError(f"snapshot {digest} has more than {MAX_ENTRIES:,} entries")
            yield prefix, (name, kind, mode, content)
            if kind in ("dir", "part"):
                pending.append((f"{prefix}{name}/" if kind == "dir" else prefix, content))
