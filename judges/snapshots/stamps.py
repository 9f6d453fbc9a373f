"""Telling from `stat` alone which paths of a folder may have changed."""

import os
import stat
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from operator import attrgetter

LARGE = 200
"""A folder of fewer entries is read or written sooner than a thread is woken or a clock ticks."""
TICK = 20_000_000
"""Nanoseconds within which a file system's clock may stand still."""
COARSE_TICK = 2 * 10**9

Stamp = tuple[int, int, int, int, int]
stamp_of = attrgetter("st_mode", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
"""No program can set the last of these, and every write, link, rename or change of attributes moves it."""
MODE, INODE, SIZE, MODIFIED, CHANGED = range(5)

_ONE_AT_A_TIME = threading.Lock()
"""Each `stat` hands over the interpreter's lock, which costs more than the call when threads take turns at it."""


@dataclass(frozen=True)
class FolderState:
    """A folder as it was last seen."""

    stamps: Mapping[str, Stamp]
    unsettled: frozenset[str]
    """Paths changed so shortly before that a further change could leave the same stamp."""
    moments: Mapping[str, int]
    """The modification times that the snapshot's order was taken from."""
    base: int
    """The time that untouched files have."""


def is_settled(stamp: Stamp, now: int) -> bool:
    return stamp[CHANGED] < now - (TICK if stamp[CHANGED] % 10**9 else COARSE_TICK)


def time_after(moment: int, folder: int) -> int:
    """The time by the file system's own clock, having waited up to a tick for it to pass `moment`."""
    deadline = time.monotonic_ns() + TICK
    while True:
        os.fstat(folder)  # Newer kernels give a finer time to a change that follows a look.
        os.utime(folder)
        now = os.fstat(folder).st_ctime_ns
        if now > moment or time.monotonic_ns() > deadline:
            return now
        time.sleep(0.001)


def touched_paths(state: FolderState, folder: int, untouched: dict[str, os.stat_result] | None = None) -> set[str]:
    """The known paths whose stamps differ now. The others' status is put into `untouched`."""
    touched, replaced = set(), []
    with _ONE_AT_A_TIME if len(state.stamps) >= LARGE else nullcontext():
        for path, stamp in state.stamps.items():
            try:
                status = os.lstat(path, dir_fd=folder)
            except OSError:
                touched.add(path)
                continue
            if stamp_of(status) != stamp:
                touched.add(path)
                if stat.S_ISDIR(stamp[MODE]) and not (stat.S_ISDIR(status.st_mode) and status.st_ino == stamp[INODE]):
                    replaced.append(path)
            elif untouched is not None:
                untouched[path] = status
    if replaced:  # Seen through a link that took its name, a moved folder's files look untouched.
        gone = set(replaced)
        for path in sorted(state.stamps):
            if path.rpartition("/")[0] in gone:
                gone.add(path)
        touched |= gone
    return touched
