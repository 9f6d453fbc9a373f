"""Measuring how much of a check's time it spent waiting for a processor."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.05
LOOKS_AT_A_PROCESS = 3
"""A new process has its parent's variables until it starts its own program."""
MARK = "CHECK_ID"


class _Sample(NamedTuple):
    seconds: float
    runnable: bool
    processor_seconds: float


class LoadMeter:
    """Follows the processes that were started with `variables`, on the host or in a container of this machine."""

    def __init__(self) -> None:
        self.variables = {MARK: secrets.token_hex(8)}
        self._samples: list[_Sample] = []
        self._members: dict[int, psutil.Process] = {}
        self._looks: Counter[int] = Counter()

    @asynccontextmanager
    async def measuring(self) -> AsyncIterator[None]:
        """Take samples for the length of the block."""
        sampler = asyncio.create_task(self._sample())
        try:
            yield
        finally:
            sampler.cancel()

    def own_seconds(self, seconds: float) -> float:
        """What the processes' last `seconds` would have taken with a processor of their own."""
        covered = runnable = used = 0.0
        for sample in reversed(self._samples):
            if covered >= seconds:
                break
            covered += sample.seconds
            runnable += sample.seconds * sample.runnable
            used += sample.processor_seconds
        waited = max(0.0, runnable - used)
        return seconds * (1 - waited / covered) if covered else seconds

    async def _sample(self) -> None:
        last, total = time.monotonic(), 0.0
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            self._find_members()
            runnable, used = False, 0.0
            for pid, process in list(self._members.items()):
                try:
                    # With the children that have ended, since a compiler can come and go between two samples.
                    used += sum(process.cpu_times()[:4])
                    runnable = runnable or _is_runnable(process)
                except psutil.Error:
                    del self._members[pid]
            now = time.monotonic()
            if self._members:
                self._samples.append(_Sample(now - last, runnable, max(0.0, used - total)))
            last, total = now, max(total, used) if self._members else 0.0

    def _find_members(self) -> None:
        for pid in psutil.pids():
            if pid not in self._members and self._looks[pid] < LOOKS_AT_A_PROCESS:
                self._looks[pid] += 1
                with suppress(psutil.Error, OSError):
                    process = psutil.Process(pid)
                    if process.ppid() in self._members or process.environ().get(MARK) == self.variables[MARK]:
                        self._members[pid] = process


def _is_runnable(process: psutil.Process) -> bool:
    if process.status() == psutil.STATUS_RUNNING:
        return True
    # Linux gives each thread a status of its own, and that of a process is only its first thread's.
    for thread in process.threads()[1:] if psutil.LINUX else ():
        with suppress(psutil.Error):
            if psutil.Process(thread.id).status() == psutil.STATUS_RUNNING:
                return True
    return False
