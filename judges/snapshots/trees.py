"""How a snapshot is stored: a blob for each file, and a listing for each folder that names the blobs below it."""

import json
import os
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from judges.digests import canonical, digest_bytes
from judges.snapshots.stamps import FolderState
from judges.snapshots.times import FileTimes

LISTING_ROWS = 128
PARTS = 32
MAX_ENTRIES = 500_000
REMEMBERED, REMEMBERED_ENTRIES = 32, 150_000
_RECENT: "weakref.WeakKeyDictionary[BlobStore, dict[str, Snapshot]]" = weakref.WeakKeyDictionary()

Row = tuple[str, str, int, str]
"""A name, a kind, a mode, and a digest or link target.

Beside an entry's kinds there are `part`, which continues a long listing, and `times`, which names the `FileTimes`.
"""
LISTING_KINDS = ("dir", "part", "pack")
"""The rows whose digest is that of another listing."""


class BlobStore(Protocol):
    """Keeps bytes under their digest. It may be called from several threads."""

    def put(self, data: bytes) -> str: ...

    def get(self, digest: str) -> bytes: ...


class MemoryStore:
    """A `BlobStore` for work that belongs to no run."""

    def __init__(self) -> None:
        self.blobs: dict[str, bytes] = {}

    def put(self, data: bytes) -> str:
        digest = digest_bytes(data)
        self.blobs[digest] = data
        return digest

    def get(self, digest: str) -> bytes:
        return self.blobs[digest]


class Entry(NamedTuple):
    """What is at one path. A `pack` is a git pack file, made on restoring from files that are stored anyway."""

    kind: Literal["file", "link", "dir", "pack"]
    mode: int
    content: str
    """A file's digest, a link's target, or the tree whose files a pack holds; empty for a folder."""


FOLDER = Entry("dir", 0o755, "")


@dataclass(frozen=True)
class Snapshot:
    """A folder's contents, and the order in which they were written."""

    digest: str
    entries: Mapping[str, Entry] = field(compare=False, repr=False)
    """By path, sorted, so that a folder comes before its contents."""
    listings: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The digest of each folder's listing. The top folder's path is empty."""
    times: FileTimes = field(default_factory=FileTimes, compare=False, repr=False)
    on_disk: FolderState | None = field(default=None, compare=False, repr=False)
    """The folder that this was read from or written to, as it was then."""

    @property
    def tree(self) -> str:
        """A digest of the contents alone, whatever their times."""
        return self.listings.get("", self.digest)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(paths: Iterable[str]) -> set[str]:
    """Every folder on the way to these paths, the top one included."""
    folders = {""}
    for path in paths:
        while (path := parent_of(path)) not in folders:
            folders.add(path)
    return folders


def differing(one: Mapping[str, Entry], other: Mapping[str, Entry]) -> set[str]:
    """The paths at which two sets of entries are not the same."""
    return {path for path, entry in one.items() if other.get(path) != entry} | (other.keys() - one.keys())


def snapshot_of(entries: Mapping[str, Entry], store: BlobStore, times: FileTimes | None = None) -> Snapshot:
    """The snapshot with these entries, whose files are in `store`."""
    return put_snapshot(completed(entries), times or FileTimes(), store)


def completed(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """With the folders that the paths imply, and without what lies below a file or link."""
    whole: dict[str, Entry] = {}
    for path, entry in sorted({**dict.fromkeys(folders_above(entries) - {""}, FOLDER), **entries}.items()):
        parent = parent_of(path)
        if not parent or (parent in whole and whole[parent].kind == "dir"):
            _check_name(path.rpartition("/")[2], path)
            whole[path] = entry
    return whole


def put_snapshot(
    entries: Mapping[str, Entry], times: FileTimes, store: BlobStore, previous: Snapshot | None = None
) -> Snapshot:
    """Store complete, sorted entries. The folders that are as in `previous`, from the same store, cost nothing."""
    old_entries, old_listings = (previous.entries, previous.listings) if previous else ({}, {})
    changed = differing(entries, old_entries)
    listings = {path: digest for path, digest in old_listings.items() if path not in changed}
    stale = folders_above(changed) | changed
    rows: dict[str, list[Row]] = {path: [] for path in stale}
    for path in reversed(list(entries)):
        parent, _, name = path.rpartition("/")
        if parent in stale:
            kind, mode, content = entries[path]
            if kind == "dir" and path in stale:
                listings[path] = _put_listing(rows[path], store)
            rows[parent].append((name, kind, mode, listings[path] if kind == "dir" else content))
    digest = listings[""] = _put_listing(rows[""], store)
    if times:
        digest = _put_listing([("", "part", 0, digest), ("", "times", 0, store.put(canonical(times.to_json())))], store)
    return _remember(Snapshot(digest, entries, listings, times), store)


def _put_listing(rows: list[Row], store: BlobStore, level: int = 0) -> str:
    """Long listings are split by name, so that one edit stores one short part."""
    if len(rows) > LISTING_ROWS and level < 4:
        parts: dict[int, list[Row]] = {}
        for row in rows:
            parts.setdefault(zlib.crc32(os.fsencode(row[0])) // PARTS**level % PARTS, []).append(row)
        rows = [(str(number), "part", 0, _put_listing(part, store, level + 1)) for number, part in parts.items()]
    return store.put(canonical(sorted(rows)))


def load_snapshot(digest: str, store: BlobStore) -> Snapshot:
    """Read a stored snapshot. The last few are remembered, since every attempt asks for its start and its work."""
    return _remember(_RECENT.get(store, {}).get(digest) or _load(digest, store), store)


def _remember(snapshot: Snapshot, store: BlobStore) -> Snapshot:
    recent, size = {snapshot.digest: snapshot}, len(snapshot.entries)
    for digest, other in _RECENT.get(store, {}).items():
        if len(recent) < REMEMBERED and (size := size + len(other.entries)) <= REMEMBERED_ENTRIES:
            recent.setdefault(digest, other)
    _RECENT[store] = recent  # Replaced whole, so that threads need no lock.
    return snapshot


def _load(digest: str, store: BlobStore) -> Snapshot:
    entries: dict[str, Entry] = {}
    listings, times = {"": digest}, FileTimes()
    for prefix, (name, kind, mode, content) in _rows(digest, store):
        if kind == "times":
            times = FileTimes.from_json(json.loads(store.get(content)))
        elif kind == "part":
            if not name:
                listings[""] = content
        else:
            path = prefix + name
            _check_name(name, path)
            if path in entries or kind not in ("file", "link", "dir", "pack"):
                raise ValueError(f"a snapshot has an invalid entry, {path!r}")
            if kind == "dir":
                listings[path], content = content, ""
            entries[path] = Entry(kind, mode & 0o777, content)  # type: ignore[arg-type]
    return Snapshot(digest, dict(sorted(entries.items())), listings, times)


def _check_name(name: str, path: str) -> None:
    """Runs are passed around, and a crafted listing must not make `restore` write outside its folder."""
    if name in ("", ".", "..") or "/" in name:
        raise ValueError(f"a snapshot has an invalid entry, {path!r}")


def snapshot_blobs(digest: str, store: BlobStore) -> Iterator[str]:
    """Every blob that a snapshot needs, each once."""
    seen, opened, pending = {digest}, {digest}, [digest]
    yield digest
    while pending:
        for _, kind, _, content in json.loads(store.get(pending.pop())):
            if kind != "link" and content not in seen:
                seen.add(content)
                yield content
            if kind in LISTING_KINDS and content not in opened:
                opened.add(content)
                pending.append(content)


def _rows(digest: str, store: BlobStore) -> Iterator[tuple[str, Row]]:
    pending, count = [("", digest)], 0
    parsed: dict[str, list[Row]] = {}
    while pending:
        prefix, listing = pending.pop()
        if listing not in parsed:
            parsed[listing] = json.loads(store.get(listing).decode())
        for row in parsed[listing]:
            if (count := count + 1) > 2 * MAX_ENTRIES:
                raise ValueError(f"snapshot {digest} has more than {MAX_ENTRIES:,} entries")
            yield prefix, row
            name, kind, _, content = row
            if kind in ("dir", "part"):
                pending.append((f"{prefix}{name}/" if kind == "dir" else prefix, content))
