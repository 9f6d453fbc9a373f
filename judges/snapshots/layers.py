"""Deriving one snapshot from another in the same store. Times keep their order, and what is written is the newest."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from judges.snapshots.git_formats import in_git_folder
from judges.snapshots.trees import BlobStore, Entry, Snapshot, completed, parent_of, put_snapshot


def laid_over(below: Snapshot, above: Snapshot, store: BlobStore) -> Snapshot:
    """`below`, with the files of `above` written into it."""
    return with_entries(below, {**below.entries, **above.entries}, store)


def without(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    """The snapshot less these files and folders."""
    dropped = _within(snapshot, paths)
    kept = {path: entry for path, entry in snapshot.entries.items() if path not in dropped}
    return with_entries(snapshot, kept, store)


def only(snapshot: Snapshot, paths: Iterable[str], store: BlobStore) -> Snapshot:
    """These files and folders of the snapshot."""
    return with_entries(snapshot, {path: snapshot.entries[path] for path in _within(snapshot, paths)}, store)


def with_entries(snapshot: Snapshot, entries: Mapping[str, Entry], store: BlobStore) -> Snapshot:
    """The snapshot, changed until it holds `entries` and nothing else."""
    whole = completed(entries)
    timed = (path for path in whole if not in_git_folder(path))
    times = snapshot.times.after_writing(timed, lambda path: whole[path] != snapshot.entries.get(path))
    return put_snapshot(whole, times, store, snapshot)


def _within(snapshot: Snapshot, paths: Iterable[str]) -> set[str]:
    found = {str(PurePosixPath(path)) for path in paths}.intersection(snapshot.entries)
    for path in snapshot.entries:
        if parent_of(path) in found:
            found.add(path)
    return found
