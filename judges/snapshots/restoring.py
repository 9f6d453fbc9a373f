"""Writing a snapshot into a folder, without following a link."""

import contextlib
import io
import os
import shutil
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from judges.snapshots.git_formats import BLOB, blob_name, in_git_folder, index_with_stats, pack_pieces
from judges.snapshots.stamps import CHANGED, LARGE, MODIFIED, FolderState, stamp_of, time_after
from judges.snapshots.times import SECOND
from judges.snapshots.trees import BlobStore, Snapshot, load_snapshot

GIT_INDEX = ".git/index"


def restore(snapshot: Snapshot, store: BlobStore, folder: Path) -> Snapshot:
    """Write a snapshot into a folder in which nothing is running, over what is there. Other files stay.

    Gives the same snapshot, now knowing the folder, to pass as `previous` when the next one is taken.
    """
    return FolderWriter(snapshot, store, folder, snapshot.times.base(), {}).write_all()


@dataclass(frozen=True)
class FolderWriter:
    """Writes one snapshot's entries, and then their times."""

    snapshot: Snapshot
    store: BlobStore
    folder: Path
    base: int
    git_names: dict[str, bytes]
    """Git's name for each file's digest, as far as it is known. More are added."""

    def write_all(self) -> Snapshot:
        os.makedirs(self.folder, exist_ok=True)
        for path, entry in self.snapshot.entries.items():
            try:
                self.create(path)
            except FileExistsError:
                target = f"{self.folder}/{path}"
                if not stat.S_ISDIR(os.lstat(target).st_mode):
                    os.unlink(target)
                elif entry.kind == "dir":
                    os.chmod(target, 0o700)
                    continue
                else:
                    shutil.rmtree(target)
                self.create(path)
        return self.finish(self.snapshot.entries, {})

    def create(self, path: str) -> None:
        """A folder stays open to its owner until `finish`."""
        target, (kind, mode, content) = f"{self.folder}/{path}", self.snapshot.entries[path]
        if kind == "dir":
            os.mkdir(target, 0o700)
        elif kind == "link":
            os.symlink(content, target)
        elif kind == "pack":
            digests = packed_files(load_snapshot(content, self.store))
            with open(target, "xb", buffering=2**20) as file:
                file.writelines(pack_pieces(len(digests), ((BLOB, self.store.get(digest)) for digest in digests)))
                os.fchmod(file.fileno(), mode)
        else:
            data = self.store.get(content)
            with open(target, "xb", buffering=io.DEFAULT_BUFFER_SIZE) as file:
                file.write(data)
                os.fchmod(file.fileno(), mode)
            if GIT_INDEX in self.snapshot.entries and content not in self.git_names:
                self.git_names[content] = blob_name(data)

    def finish(self, paths: Iterable[str], kept: Mapping[str, os.stat_result]) -> Snapshot:
        """Give `paths` their times and folders their modes. `kept` has the status of the snapshot's other paths."""
        statuses, entries = dict(kept), self.snapshot.entries
        root = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for path in sorted(paths, reverse=True):
                if entries[path].kind == "dir":
                    os.chmod(path, entries[path].mode, dir_fd=root)
                statuses[path] = _set_time(path, self.snapshot.times.clock(path, self.base), root)
            if GIT_INDEX in entries and entries[GIT_INDEX].kind == "file":
                with contextlib.suppress(PermissionError):
                    self._refresh_git_index(statuses)
                    # Git distrusts what it knows of a file that is not older than the index.
                    moment = self.base + (self.snapshot.times.newest + 1) * SECOND
                    statuses[GIT_INDEX] = _set_time(GIT_INDEX, moment, root)
            stamps = {path: stamp_of(status) for path, status in statuses.items()}
            newest = max((stamp[CHANGED] for stamp in stamps.values()), default=0)
            now = time_after(newest if len(stamps) >= LARGE else 0, root)
        finally:
            os.close(root)
        unsettled = frozenset(path for path, stamp in stamps.items() if stamp[CHANGED] >= now)
        moments = {path: stamp[MODIFIED] for path, stamp in stamps.items() if not in_git_folder(path)}
        return replace(self.snapshot, on_disk=FolderState(stamps, unsettled, moments, self.base))

    def _refresh_git_index(self, statuses: Mapping[str, os.stat_result]) -> None:
        """Without this, `git diff-index` and `git apply --index` take every restored file for a changed one."""
        entries = self.snapshot.entries

        def status_if_unchanged(path: str, staged: bytes) -> os.stat_result | None:
            if (entry := entries.get(path)) is None:
                return None
            name = blob_name(os.fsencode(entry.content)) if entry.kind == "link" else self.git_names.get(entry.content)
            return statuses[path] if name == staged else None

        index = index_with_stats(self.store.get(entries[GIT_INDEX].content), status_if_unchanged)
        (self.folder / GIT_INDEX).write_bytes(index)


def _set_time(path: str, moment: int, root: int) -> os.stat_result:
    os.utime(path, ns=(moment, moment), dir_fd=root, follow_symlinks=False)
    return os.lstat(path, dir_fd=root)


def packed_files(tree: Snapshot) -> list[str]:
    """The digests of the files in a `pack` entry, in the pack's order."""
    return list(dict.fromkeys(entry.content for entry in tree.entries.values() if entry.kind == "file"))
