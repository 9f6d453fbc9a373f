"""Storing, restoring and comparing workspaces."""

from judges.snapshots.changes import changed_paths, comparable
from judges.snapshots.contents import file_bytes, file_text, texts_of, work_paths
from judges.snapshots.diffs import diff, file_diffs
from judges.snapshots.edits import edited_paths, work_changes
from judges.snapshots.layers import laid_over, only, without
from judges.snapshots.patches import PatchError, apply_patch
from judges.snapshots.pool import FolderPool
from judges.snapshots.repositories import commit_files, repository_snapshot
from judges.snapshots.restoring import restore
from judges.snapshots.scanning import WorkspaceTooLarge, take_snapshot
from judges.snapshots.times import FileTimes
from judges.snapshots.trees import BlobStore, Entry, MemoryStore, Snapshot, load_snapshot, snapshot_blobs, snapshot_of

__all__ = [
    "BlobStore",
    "Entry",
    "FileTimes",
    "FolderPool",
    "MemoryStore",
    "PatchError",
    "Snapshot",
    "WorkspaceTooLarge",
    "apply_patch",
    "changed_paths",
    "commit_files",
    "comparable",
    "diff",
    "edited_paths",
    "file_bytes",
    "file_diffs",
    "file_text",
    "laid_over",
    "load_snapshot",
    "only",
    "repository_snapshot",
    "restore",
    "snapshot_blobs",
    "snapshot_of",
    "take_snapshot",
    "texts_of",
    "without",
    "work_changes",
    "work_paths",
]
