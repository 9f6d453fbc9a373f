"""Confined commands, and snapshots of the folders that they work in."""

from judges.sandbox.changes import changed_paths, diff
from judges.sandbox.choice import choose_sandbox
from judges.sandbox.sandbox import Sandbox
from judges.sandbox.settings import Environment, Limits, SandboxError
from judges.sandbox.shell import Process, Shell
from judges.sandbox.snapshots import WorkspaceTooLarge, restore, take_snapshot
from judges.sandbox.trees import BlobStore, Entry, MemoryStore, Snapshot, load_snapshot, snapshot_blobs, snapshot_of

__all__ = [
    "BlobStore",
    "Entry",
    "Environment",
    "Limits",
    "MemoryStore",
    "Process",
    "Sandbox",
    "SandboxError",
    "Shell",
    "Snapshot",
    "WorkspaceTooLarge",
    "changed_paths",
    "choose_sandbox",
    "diff",
    "load_snapshot",
    "restore",
    "snapshot_blobs",
    "snapshot_of",
    "take_snapshot",
]
