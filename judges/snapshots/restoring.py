"""Writing a snapshot into a folder, without following a link."""

import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from judges.snapshots.git_formats import BLOB, in_git_folder, pack_pieces
from judges.snapshots.stamps import CHANGED, MODIFIED, FolderState, Stamp, stamp_of, time_after
from judges.snapshots.trees import BlobStore, Entry, Snapshot, load_snapshot

LARGE = 200
"""A snapshot of fewer entries is written sooner than a thread is woken or a clock ticks."""


def restore(snapshot: Snapshot, store: BlobStore, folder: Path) -> Snapshot:
    """Write a snapshot into a folder in which nothing is running, over what is there. Other files stay.

    Gives the same snapshot, now knowing the folder, to pass as `previous` when the next one is taken.
    """
    return restore_at(snapshot, store, folder, snapshot.times.base())


def restore_at(snapshot: Snapshot, store: BlobStore, folder: Path, base: int) -> Snapshot:
    os.makedirs(folder, exist_ok=True)
    for path, entry in snapshot.entries.items():
        target = f"{folder}/{path}"
        try:
            create(target, entry, store)
        except FileExistsError:
            if not stat.S_ISDIR(os.lstat(target).st_mode):
                os.unlink(target)
            elif entry.kind == "dir":
                os.chmod(target, 0o700)
                continue
            else:
                shutil.rmtree(target)
            create(target, entry, store)
    return finish(snapshot, folder, base, snapshot.entries, {})


def create(target: str, entry: Entry, store: BlobStore) -> None:
    """A folder stays open to its owner until `finish`."""
    if entry.kind == "dir":
        os.mkdir(target, 0o700)
    elif entry.kind == "link":
        os.symlink(entry.content, target)
    else:
        with open(target, "xb") as file:
            file.writelines(_packed(entry.content, store) if entry.kind == "pack" else [store.get(entry.content)])
            os.fchmod(file.fileno(), entry.mode)


def finish(snapshot: Snapshot, folder: Path, base: int, paths: Iterable[str], kept: Mapping[str, Stamp]) -> Snapshot:
    """Give `paths` their times and folders their modes. `kept` has the stamps of the snapshot's other paths."""
    stamps = dict(kept)
    root = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for path in sorted(paths, reverse=True):
            if snapshot.entries[path].kind == "dir":
                os.chmod(path, snapshot.entries[path].mode, dir_fd=root)
            moment = snapshot.times.clock(path, base)
            os.utime(path, ns=(moment, moment), dir_fd=root, follow_symlinks=False)
            stamps[path] = stamp_of(os.lstat(path, dir_fd=root))
        newest = max((stamp[CHANGED] for stamp in stamps.values()), default=0)
        now = time_after(newest if len(stamps) >= LARGE else 0, root)
    finally:
        os.close(root)
    unsettled = frozenset(path for path, stamp in stamps.items() if stamp[CHANGED] >= now)
    moments = {path: stamp[MODIFIED] for path, stamp in stamps.items() if not in_git_folder(path)}
    return replace(snapshot, on_disk=FolderState(stamps, unsettled, moments, base))


def packed_files(tree: Snapshot) -> list[str]:
    """The digests of the files in a `pack` entry, in the pack's order."""
    return list(dict.fromkeys(entry.content for entry in tree.entries.values() if entry.kind == "file"))


def _packed(tree: str, store: BlobStore) -> Iterable[bytes]:
    digests = packed_files(load_snapshot(tree, store))
    return pack_pieces(len(digests), ((BLOB, store.get(digest)) for digest in digests))
