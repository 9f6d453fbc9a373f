"""Reading a folder into a snapshot, without following a link."""

import errno
import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from judges.digests import digest_bytes
from judges.errors import SandboxError, UserError
from judges.snapshots.git_formats import in_git_folder, index_without_stats, is_pack_named
from judges.snapshots.stamps import MODIFIED, SIZE, TICK, FolderState, Stamp, is_settled, stamp_of, touched_paths
from judges.snapshots.times import FileTimes
from judges.snapshots.trees import MAX_ENTRIES, BlobStore, Entry, Snapshot, folders_above, parent_of, put_snapshot

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
MAX_FILE_BYTES = 512 * 2**20
MAX_BYTES = 4 * 2**30
MAX_DEPTH = 100
MAX_PATH_BYTES = 3000
CHANGED_MEANWHILE = (errno.ENOENT, errno.ELOOP, errno.ENOTDIR, errno.EINVAL, errno.ENXIO)


class WorkspaceTooLarge(SandboxError, UserError):
    """A folder is past what a snapshot holds, be it a task's own or one that an agent filled."""


def take_snapshot(
    folder: Path,
    store: BlobStore,
    *,
    previous: Snapshot | None = None,
    portable: bool = False,
    times: bool | None = None,
    only: Collection[str] | None = None,
) -> Snapshot:
    """Store a folder, without its caches, pipes, sockets and devices.

    `previous`, from the same store, saves reading unchanged files again. `portable` keeps only what git does, so that
    every checkout has one digest: of each mode whether it is executable and, unless `times` asks for them, no times.
    `only` names the files to read, where the rest are not wanted.
    """
    previous = previous or Snapshot("", {})
    with _opened(os.path.realpath(folder), None, os.stat(folder).st_mode) as root:
        reader = _FolderScan(store, previous, portable, root, only)
        reader.read_folder(root, "")
    reader.forget_orphans()
    state = FolderState(reader.stamps, frozenset(reader.unsettled), reader.moments, reader.before.base)
    keeps_times = not portable if times is None else times
    order = FileTimes.observed(state.moments, state.base) if keeps_times else FileTimes()
    if previous.digest and reader.entries == previous.entries and order == previous.times:
        return replace(previous, on_disk=state)
    entries = {path: reader.entries[path] for path in sorted(reader.entries)}
    return replace(put_snapshot(entries, order, store, previous), on_disk=state)


def is_content_of(entry: Entry, path: str, data: bytes) -> bool:
    """Whether these are the bytes that restoring the entry gives."""
    if entry.kind == "pack":
        return is_pack_named(path, data)
    return entry.kind == "file" and entry.content == digest_bytes(data)


class _FolderScan:
    """Keeps what is known of untouched paths, and reads the rest.

    It walks by descriptor, because a background command can swap a folder for a link at any moment.
    """

    def __init__(
        self, store: BlobStore, previous: Snapshot, portable: bool, root: int, only: Collection[str] | None
    ) -> None:
        self.store, self.known, self.portable = store, previous.entries, portable
        self.wanted = None if only is None else {*only, *folders_above(only)}
        self.started = time.time_ns()
        self.before = previous.on_disk or FolderState({}, frozenset(), {}, self.started)
        self.latest = max(self.before.moments.values(), default=0)
        self.entries = dict(previous.entries) if previous.on_disk else {}
        self.stamps, self.moments = dict(self.before.stamps), dict(self.before.moments)
        self.unsettled: set[str] = set()
        touched = touched_paths(self.before, root) | self.before.unsettled
        self.revisited = (touched | folders_above(touched)) - {""}
        self.touched_in: dict[str, list[str]] = {}
        for path in self.revisited:
            self.touched_in.setdefault(parent_of(path), []).append(path)
            self._forget(path)
        self.size = sum(stamp[SIZE] for stamp in self.stamps.values())

    def read_folder(self, descriptor: int, prefix: str) -> list[str]:
        """Gives the paths directly in it that came, went or changed."""
        if prefix.count("/") > MAX_DEPTH or len(os.fsencode(prefix)) > MAX_PATH_BYTES:
            raise WorkspaceTooLarge(f"{prefix[:60]!r}...: folders are nested too deep for a snapshot")
        visited = set(self.touched_in.get(prefix[:-1], ()))
        for name in os.listdir(descriptor):
            path = prefix + name
            if path in self.entries or (name in CACHES and path not in self.known):
                continue
            if self.wanted is not None and path not in self.wanted:
                continue
            visited.add(path)
            try:
                self._read(descriptor, name, path)
            except OSError as error:
                if error.errno not in CHANGED_MEANWHILE:
                    raise
        return [path for path in visited if self._has_changed(path)]

    def _has_changed(self, path: str) -> bool:
        return (self.entries.get(path), self.moments.get(path)) != (self.known.get(path), self.before.moments.get(path))

    def forget_orphans(self) -> None:
        """Drop what was in a folder that went away after its files were found untouched."""
        if any(self.known[path].kind == "dir" and not self._is_folder(path) for path in self.revisited):
            for path in sorted(self.entries):
                if not self._is_folder(parent_of(path)):
                    self._forget(path)

    def _is_folder(self, path: str) -> bool:
        return not path or (path in self.entries and self.entries[path].kind == "dir")

    def _forget(self, path: str) -> None:
        del self.entries[path], self.stamps[path]
        self.moments.pop(path, None)
        self.unsettled.discard(path)

    def _read(self, parent: int, name: str, path: str) -> None:
        if len(self.entries) >= MAX_ENTRIES:
            raise WorkspaceTooLarge(f"the workspace has more than {MAX_ENTRIES:,} files")
        status = os.lstat(name, dir_fd=parent)
        stamp, mode, changed_inside = stamp_of(status), status.st_mode & 0o777, None
        if self.portable:
            mode = 0o755 if mode & 0o100 else 0o644
        if stat.S_ISDIR(status.st_mode):
            with _opened(name, parent, status.st_mode) as descriptor:
                changed_inside = self.read_folder(descriptor, path + "/")
            entry = Entry("dir", mode, "")
        elif stat.S_ISREG(status.st_mode):
            entry = self._read_file(parent, name, path, status)._replace(mode=mode)
        elif stat.S_ISLNK(status.st_mode):
            entry = Entry("link", 0o777, os.readlink(name, dir_fd=parent))
        else:
            return
        self.entries[path], self.stamps[path] = entry, stamp
        if not is_settled(stamp, self.started):
            self.unsettled.add(path)
        if not in_git_folder(path):
            self.moments[path] = self._moment(path, stamp, changed_inside)

    def _read_file(self, parent: int, name: str, path: str, status: os.stat_result) -> Entry:
        self.size += status.st_size
        if status.st_size > MAX_FILE_BYTES:
            raise WorkspaceTooLarge(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MiB, the most for a snapshot")
        if self.size > MAX_BYTES:
            raise WorkspaceTooLarge(f"the workspace is larger than {MAX_BYTES >> 30} GiB, the most for a snapshot")
        with _opened(name, parent, status.st_mode) as descriptor, open(descriptor, "rb", closefd=False) as file:
            data = file.read(status.st_size) or b""
        known = self.known.get(path)
        if known and is_content_of(known, path, data):
            return known
        if f"/{path}".endswith("/.git/index") and not self.portable:
            data = index_without_stats(data)
            if known and known.kind == "file" and index_without_stats(self.store.get(known.content)) == data:
                return known
        return Entry("file", 0, self.store.put(data))

    def _moment(self, path: str, stamp: Stamp, changed_inside: list[str] | None) -> int:
        """When a path was written, freed of what differs from one run of the same commands to the next."""
        modified, earlier = stamp[MODIFIED], self.before.stamps.get(path)
        # A folder's time also moves for a lock file or a cache, which leave nothing in the snapshot.
        if earlier and (earlier[MODIFIED] == modified or changed_inside == []):
            return self.before.moments[path]
        # A folder counts as written together with the file that was made in it.
        together = [
            moment
            for child in changed_inside or ()
            if (moment := self.moments.get(child)) is not None
            and modified - TICK <= moment
            and (moment <= modified + TICK or child not in self.known)
        ]
        if together:
            return max(together)
        # What is written after a snapshot is newer than all in it, even if the clock has not ticked.
        if self.before.base < modified <= self.latest < modified + 1000:
            return self.latest + 1
        return modified


@contextmanager
def _opened(name: str, parent: int | None, mode: int) -> Iterator[int]:
    """Open for reading, lending the owner's permission to a file or folder that lacks it."""
    needed, kind = (0o500, os.O_DIRECTORY) if stat.S_ISDIR(mode) else (0o400, 0)
    lend = mode & needed != needed and os.geteuid() != 0
    if lend:
        os.chmod(name, stat.S_IMODE(mode) | needed, dir_fd=parent, follow_symlinks=False)
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | kind, dir_fd=parent)
    try:
        yield descriptor
    finally:
        if lend:
            os.fchmod(descriptor, stat.S_IMODE(mode))
        os.close(descriptor)
