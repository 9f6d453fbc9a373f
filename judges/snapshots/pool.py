"""Folders to work in. A large one is repaired for its next user, which is far quicker than writing it again."""

import asyncio
import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from judges.snapshots.restoring import GIT_INDEX, FolderWriter
from judges.snapshots.scanning import is_content_of
from judges.snapshots.stamps import LARGE, touched_paths
from judges.snapshots.trees import BlobStore, Snapshot, differing, folders_above, parent_of

T = TypeVar("T")

MAX_IDLE = 8
SPARE_RANKS = 1000
"""Room between a copy's oldest time and the present, for the times of the snapshots that it will hold later."""


@dataclass(frozen=True, eq=False)
class FilledFolder:
    """A folder as it was handed out. `snapshot` is to be the `previous` of the next one taken there."""

    folder: Path
    snapshot: Snapshot
    git_names: dict[str, bytes]


class FolderPool:
    """Hands out folders in `scratch`, which no command may see, since idle ones hold other users' work."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._idle: list[FilledFolder] = []
        self._idle_lock = threading.Lock()
        self._turns: tuple[asyncio.AbstractEventLoop, asyncio.Lock] | None = None
        weakref.finalize(self, _remove_idle, self._idle, os.getpid())

    @asynccontextmanager
    async def filled(self, snapshot: Snapshot, store: BlobStore, *, reuse: bool = True) -> AsyncIterator[FilledFolder]:
        """A folder that holds the snapshot and nothing else.

        Every process that was given the folder must have ended when the block does. Where that is not certain, pass
        `reuse=False`, and nobody else will get any file of it.
        """
        is_large = len(snapshot.entries) >= LARGE
        if is_large:
            # One at a time, so that those who wait get the copies that come back meanwhile.
            async with self._turn():
                filled = await in_thread(lambda: self._fill(snapshot, store, self._take_closest(snapshot)))
        else:
            filled = self._fill(snapshot, store, None)
        try:
            yield filled
        except BaseException:
            reuse = False
            raise
        finally:
            if not is_large:
                _remove(filled.folder)
            elif unwanted := self._keep(filled) if reuse else filled:
                await in_thread(lambda: _remove(unwanted.folder))

    def close(self) -> None:
        """Remove the idle copies."""
        with self._idle_lock:
            _remove_idle(self._idle, os.getpid())

    def _turn(self) -> asyncio.Lock:
        loop = asyncio.get_running_loop()
        if self._turns is None or self._turns[0] is not loop:  # A sandbox can outlive an event loop.
            self._turns = loop, asyncio.Lock()
        return self._turns[1]

    def _keep(self, filled: FilledFolder) -> FilledFolder | None:
        """Gives the copy that has to make room, if one does."""
        with self._idle_lock:
            self._idle.append(filled)
            return self._idle.pop(0) if len(self._idle) > MAX_IDLE else None

    def _take_closest(self, snapshot: Snapshot) -> FilledFolder | None:
        def shared_folders(filled: FilledFolder) -> int:
            return len(filled.snapshot.listings.items() & snapshot.listings.items())

        with self._idle_lock:
            closest = max(self._idle, key=shared_folders, default=None)
            if closest is None or len(differing(closest.snapshot.entries, snapshot.entries)) > len(snapshot.entries):
                return None
            self._idle.remove(closest)
            return closest

    def _fill(self, snapshot: Snapshot, store: BlobStore, used: FilledFolder | None) -> FilledFolder:
        if used:
            folder = self._new_folder()
            try:
                with contextlib.suppress(OSError):  # Its last user may have left it in any state.
                    if rebuilt := _rebuild(snapshot, store, folder, used):
                        return FilledFolder(folder, rebuilt, used.git_names)
                _remove(folder)
            finally:
                _remove(used.folder)
        folder = self._new_folder()
        try:
            writer = FolderWriter(snapshot, store, folder, snapshot.times.base(SPARE_RANKS), {})
            return FilledFolder(folder, writer.write_all(), writer.git_names)
        except BaseException:
            _remove(folder)
            raise

    def _new_folder(self) -> Path:
        self._scratch.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="work-", dir=self._scratch)).resolve()


def _remove_idle(idle: list[FilledFolder], owner: int) -> None:
    """All at once, since the user is waiting for the process to end."""
    if os.getpid() != owner:  # A forked child inherits the finaliser.
        return
    folders = [idle.pop().folder for _ in range(len(idle))]
    for process in [subprocess.Popen(["/bin/rm", "-rf", each], stderr=subprocess.DEVNULL) for each in folders]:
        process.wait()
    for folder in folders:
        _remove(folder)


def _remove(folder: Path) -> None:
    """Remove a folder in which nothing is running, whatever modes its user gave to the folders inside."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        shutil.rmtree(folder, ignore_errors=True)


def _rebuild(snapshot: Snapshot, store: BlobStore, folder: Path, used: FilledFolder) -> Snapshot | None:
    """Fill a new folder by moving over what is untouched in a used one, and writing the rest.

    A folder in which anything happened is made anew, so nothing is carried over that a snapshot does not show.
    """
    old, source = used.snapshot, str(used.folder)
    state = old.on_disk
    assert state is not None
    if state.base > snapshot.times.base():
        return None
    untouched: dict[str, os.stat_result] = {}
    root = os.open(source, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        spoiled = touched_paths(state, root, untouched) | differing(old.entries, snapshot.entries)
    finally:
        os.close(root)
    accessed = {path for path, status in untouched.items() if status.st_atime_ns != status.st_mtime_ns}
    accessed |= state.unsettled
    # A write through a memory map can leave a stamp as it was, but counts as an access.
    spoiled |= {path for path in accessed - spoiled if not _is_intact(source, path, old, state.unsettled)}
    spoiled |= {GIT_INDEX} & old.entries.keys()  # It describes the files of the old folder.
    spoiled |= folders_above(spoiled)
    writer = FolderWriter(snapshot, store, folder, state.base, used.git_names)
    to_finish = accessed | old.times.paths | snapshot.times.paths
    for path in snapshot.entries:
        if path in spoiled:
            writer.create(path)
        elif parent_of(path) in spoiled:
            os.rename(f"{source}/{path}", f"{folder}/{path}")
        else:
            continue
        to_finish.add(path)
    kept = {path: untouched[path] for path in snapshot.entries if path not in to_finish}
    return writer.finish(to_finish & snapshot.entries.keys(), kept)


def _is_intact(folder: str, path: str, snapshot: Snapshot, unsettled: frozenset[str]) -> bool:
    entry = snapshot.entries[path]
    if entry.kind in ("dir", "link"):
        return path not in unsettled
    with open(f"{folder}/{path}", "rb", buffering=0) as file:
        return is_content_of(entry, path, file.readall())


async def in_thread(work: Callable[[], T]) -> T:
    """A thread cannot be stopped, so a cancelled caller waits for it before its folder or store goes away."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.wait([future])
        raise
