"""Storing, restoring and comparing workspaces."""

from judges.snapshots.changes import changed_paths, diff
from judges.snapshots.contents import file_bytes, file_text, texts_of
from judges.snapshots.folders import WorkspaceTooLarge, restore, take_snapshot
from judges.snapshots.trees import BlobStore, Entry, MemoryStore, Snapshot, load_snapshot, snapshot_blobs, snapshot_of

__all__ = [
    "BlobStore",
    "Entry",
    "MemoryStore",
    "Snapshot",
    "WorkspaceTooLarge",
    "changed_paths",
    "diff",
    "file_bytes",
    "file_text",
    "load_snapshot",
    "restore",
    "snapshot_blobs",
    "snapshot_of",
    "take_snapshot",
    "texts_of",
]
