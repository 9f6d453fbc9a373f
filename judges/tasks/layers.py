"""Snapshots of a task's folders, and putting their files back into work."""

from collections.abc import Sequence
from pathlib import Path

from judges.snapshots import BlobStore, Snapshot, only, snapshot_of, take_snapshot, without
from judges.snapshots.changes import ORIGINALS
from judges.snapshots.layers import with_entries


def folder_snapshot(folder: Path, store: BlobStore) -> Snapshot:
    """A missing folder counts as empty, since git keeps no empty ones."""
    return take_snapshot(folder, store, portable=True) if folder.is_dir() else snapshot_of({}, store)


def put_back(work: Snapshot, start: Snapshot, paths: Sequence[str], store: BlobStore) -> Snapshot:
    """The work with these files and folders as they were at the start. Those that already are keep their times."""
    if not paths:
        return work
    paths = [*paths, *(ORIGINALS + path for path in paths)]  # With neither entry, a container has its image's file.
    return with_entries(work, {**without(work, paths, store).entries, **only(start, paths, store).entries}, store)
