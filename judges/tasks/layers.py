"""Snapshots of a task's folders, and laying one over another."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from judges.snapshots import BlobStore, Snapshot, take_snapshot
from judges.snapshots.trees import snapshot_of


def folder_snapshot(folder: Path, store: BlobStore) -> Snapshot:
    """A missing folder counts as empty, since git keeps no empty ones."""
    return take_snapshot(folder, store, portable=True) if folder.is_dir() else snapshot_of({}, store)


def laid_over(below: Snapshot, above: Snapshot, store: BlobStore) -> Snapshot:
    return snapshot_of({**below.entries, **above.entries}, store)


def without(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    dropped = _within(snapshot, paths)
    return snapshot_of({path: entry for path, entry in snapshot.entries.items() if path not in dropped}, store)


def only(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    return snapshot_of({path: snapshot.entries[path] for path in _within(snapshot, paths)}, store)


def _within(snapshot: Snapshot, paths: Iterable[str]) -> set[str]:
    found = {str(PurePosixPath(path)) for path in paths}.intersection(snapshot.entries)
    for path in sorted(snapshot.entries):  # A folder comes before its contents.
        if path.rpartition("/")[0] in found:
            found.add(path)
    return found
