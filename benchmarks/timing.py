"""Whole-process wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

JUDGES = Path(sys.executable).with_name("judges")
INSPECT = Path(__file__).resolve().parent.parent / ".cache" / "inspect" / "bin"
Command = Callable[[Path], Sequence[object]]
"""Given a new scratch folder."""


class Took(NamedTuple):
    seconds: float
    mebibytes: float
    stored: float
    """MiB left in the scratch folder's `out`."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def once(command: Command) -> Took:
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        arguments = [str(word) for word in command(Path(name))]
        started = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{arguments} failed:\n{output.read().decode()[-2000:]}")
        stored = sum(path.stat().st_size for path in Path(name, "out").rglob("*"))
        return Took(seconds, usage.ru_maxrss / 1024, stored / 2**20)


def side_by_side(commands: Sequence[Command], rounds: int = 3) -> list[Took]:
    """Medians of runs taken in turn, so that a busy spell falls on all alike."""
    runs = [[once(command) for command in commands] for _ in range(rounds)]
    return [Took(*map(median, zip(*each, strict=True))) for each in zip(*runs, strict=True)]
