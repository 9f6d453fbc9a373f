"""Reading a folder into a snapshot, and writing one back. Neither follows a link."""

import errno
import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from judges.digests import digest_bytes
from judges.errors import SandboxError, UserError
from judges.snapshots.trees import MAX_ENTRIES, BlobStore, Entry, Row, Snapshot, put_listing

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
MAX_FILE_BYTES = 512 * 2**20
MAX_BYTES = 4 * 2**30
MAX_DEPTH = 100
MAX_PATH_BYTES = 3000
CHANGED_MEANWHILE = (errno.ENOENT, errno.ELOOP, errno.ENOTDIR, errno.EINVAL, errno.ENXIO)


class WorkspaceTooLarge(SandboxError, UserError):
    """A folder is past what a snapshot holds, be it a task's own or one that an agent filled."""


def take_snapshot(
    folder: Path, store: BlobStore, *, previous: Snapshot | None = None, portable: bool = False
) -> Snapshot:
    """Store a folder, without its caches, pipes, sockets and devices.

    `previous`, from the same store, saves reading unchanged files again. `portable` keeps of each mode only whether
    it is executable, as git does, so that the digest of a checkout does not depend on its owner's umask.
    """
    reader = _Reader(store, previous or Snapshot("", {}), portable)
    with _opened(os.path.realpath(folder), None, os.stat(folder).st_mode) as root:
        digest = reader.folder(root, "")
    return Snapshot(digest, dict(sorted(reader.entries.items())), reader.stamps, frozenset(reader.listings))


class _Reader:
    """Walks by descriptor, because a background command can swap a folder for a link at any moment."""

    def __init__(self, store: BlobStore, previous: Snapshot, portable: bool) -> None:
        self.store, self.previous, self.portable = store, previous, portable
        self.entries: dict[str, Entry] = {}
        self.stamps: dict[str, tuple[int, ...]] = {}
        self.listings: set[str] = set()
        self.size = 0
        self.started = time.time_ns()

    def folder(self, descriptor: int, prefix: str) -> str:
        if prefix.count("/") > MAX_DEPTH or len(os.fsencode(prefix)) > MAX_PATH_BYTES:
            raise WorkspaceTooLarge(f"{prefix[:60]!r}...: folders are nested too deep for a snapshot")
        rows = []
        for name in os.listdir(descriptor):
            try:
                if name not in CACHES and (row := self._row(descriptor, name, prefix + name)):
                    rows.append(row)
            except OSError as error:
                if error.errno not in CHANGED_MEANWHILE:
                    raise
        return put_listing(rows, self._put_listing)

    def _row(self, parent: int, name: str, path: str) -> Row | None:
        if len(self.entries) >= MAX_ENTRIES:
            raise WorkspaceTooLarge(f"the workspace has more than {MAX_ENTRIES:,} files")
        status = os.lstat(name, dir_fd=parent)
        mode = status.st_mode & 0o777
        if self.portable:
            mode = 0o755 if mode & 0o100 else 0o644
        if stat.S_ISDIR(status.st_mode):
            with _opened(name, parent, status.st_mode) as descriptor:
                listing = self.folder(descriptor, path + "/")
            self.entries[path] = Entry("dir", mode, "")
            return name, "dir", mode, listing
        if stat.S_ISREG(status.st_mode):
            entry = Entry("file", mode, self._content(parent, name, path, status))
        elif stat.S_ISLNK(status.st_mode):
            entry = Entry("link", 0o777, os.readlink(name, dir_fd=parent))
        else:
            return None
        self.entries[path] = entry
        return name, *entry

    def _content(self, parent: int, name: str, path: str, status: os.stat_result) -> str:
        self.size += status.st_size
        if status.st_size > MAX_FILE_BYTES:
            raise WorkspaceTooLarge(f"{path!r} is larger than {MAX_FILE_BYTES >> 20} MiB, the most for a snapshot")
        if self.size > MAX_BYTES:
            raise WorkspaceTooLarge(f"the workspace is larger than {MAX_BYTES >> 30} GiB, the most for a snapshot")
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if self.previous.stamps.get(path) == stamp:
            digest = self.previous.entries[path].content
        else:
            with _opened(name, parent, status.st_mode) as descriptor, open(descriptor, "rb", closefd=False) as file:
                data = file.read(status.st_size) or b""
            known = self.previous.entries.get(path)
            unchanged = known and known.kind == "file" and known.content == digest_bytes(data)
            digest = known.content if known and unchanged else self.store.put(data)
        # A second write within one tick of the file system's clock would leave the same stamp.
        tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
        if status.st_ctime_ns < self.started - tick:
            self.stamps[path] = stamp
        return digest

    def _put_listing(self, data: bytes) -> str:
        digest = digest_bytes(data)
        if digest not in self.previous.listings:
            self.store.put(data)
        self.listings.add(digest)
        return digest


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


def restore(snapshot: Snapshot, store: BlobStore, folder: Path) -> None:
    """Write a snapshot into a folder in which nothing is running, over what is there. Other files stay."""
    os.makedirs(folder, exist_ok=True)
    entries = [(f"{folder}/{path}", entry) for path, entry in sorted(snapshot.entries.items())]
    for target, entry in entries:
        try:
            _create(target, entry, store)
        except FileExistsError:
            if not stat.S_ISDIR(os.lstat(target).st_mode):
                os.unlink(target)
            elif entry.kind == "dir":
                os.chmod(target, 0o700)
                continue
            else:
                shutil.rmtree(target)
            _create(target, entry, store)
    for target, entry in reversed(entries):
        if entry.kind == "dir":
            os.chmod(target, entry.mode)


def _create(target: str, entry: Entry, store: BlobStore) -> None:
    if entry.kind == "dir":
        os.mkdir(target, 0o700)
    elif entry.kind == "link":
        os.symlink(entry.content, target)
    else:
        with open(target, "xb") as file:
            file.write(store.get(entry.content))
            os.fchmod(file.fileno(), entry.mode)
