"""Keeping one working copy from filling the disk or the process table for the others."""

import os
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from judges.errors import SandboxError
from judges.sandbox.settings import Limits
from judges.snapshots import WorkspaceTooLarge

POLL_SECONDS = 0.1
KILLED = 137
MIB = 2**20
FULL_BYTES = 4 * MIB
"""With less room than this, a command may have failed for the lack of it."""
GRACE_BYTES = 1024 * MIB
"""What a fast writer may add before it is noticed."""
BYTES_FOR_A_FILE = 4096


class Gauge:
    """One copy's share of something. Measuring it is slow, so that waits until the machine's total has risen enough."""

    def __init__(self, limit: int, total: Callable[[], int], measure: Callable[[], Awaitable[int]]) -> None:
        self.limit, self._total, self._measure = limit, total, measure
        self._last_total = total()
        self._at_most = self.measured = 0

    async def is_over(self) -> bool:
        """Whether the copy has reached the limit."""
        total = self._total()
        rise, self._last_total = max(0, total - self._last_total), total
        self._at_most += rise
        if self._at_most < self.limit:
            return False
        self._at_most = self.measured = await self._measure()
        return self.measured >= self.limit


class DiskGauge:
    """The disk space that one copy takes."""

    def __init__(self, disk: Path, limits: Limits, measure: Callable[[], Awaitable[int]]) -> None:
        self._disk, self._limits = disk, limits
        self._allowed = min(limits.disk * MIB, self._room() // 2)
        self._gauge = Gauge(self._allowed, lambda: -self._room(), measure)

    async def excess(self) -> str | None:
        """What to tell a copy that is past its limit. A disk too small for that limit is a SandboxError."""
        is_over = await self._gauge.is_over()
        if self._room() < FULL_BYTES or (is_over and self._allowed < self._limits.disk * MIB):
            raise SandboxError(f"the disk that holds {self._disk} is too full; make room on it, and resume")
        return f"the files take more than {self._limits.disk} MiB" if is_over else None

    async def allow_clearing_up(self) -> None:
        """Once a copy's processes have been ended, let later commands run for as long as they add little."""
        if await self._gauge.is_over():
            if self._gauge.measured > 2 * self._allowed + GRACE_BYTES:
                raise WorkspaceTooLarge(f"the files kept growing past the limit of {self._limits.disk} MiB")
            self._gauge.limit = self._gauge.measured + MIB

    def _room(self) -> int:
        disk = os.statvfs(self._disk)
        room = disk.f_bavail * disk.f_frsize
        return min(room, disk.f_favail * BYTES_FOR_A_FILE) if disk.f_files else room


def too_many_processes(limits: Limits) -> str:
    """What to tell a copy that is past its limit of processes."""
    return f"there were more than {limits.processes} processes and threads"


def killed_note(excess: str) -> str:
    """The line that ends a command's output after a limit was passed."""
    return f"\n[all processes were ended: {excess}]\n"


def disk_used(folders: Iterable[Path]) -> int:
    """The bytes that these folders take on their disk."""
    used, pending = 0, list(map(str, folders))
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    is_folder = entry.is_dir(follow_symlinks=False)
                    used += max(status.st_blocks * 512 // (1 if is_folder else status.st_nlink or 1), BYTES_FOR_A_FILE)
                    pending += [entry.path] * is_folder
    return used


def machine_threads() -> int:
    """How many processes and threads the whole machine has."""
    with suppress(FileNotFoundError), open("/proc/loadavg", "rb") as load:
        return int(load.read().split()[3].partition(b"/")[2])
    import psutil

    return len(psutil.pids())
