"""Diffs of 5 MB, side by side with `git diff` on the same files.

python -m benchmarks.diffs
"""

import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from judges.ledger.storage import Ledger
from judges.snapshots import diff, take_snapshot

ROWS = 125_000
SHAPES = {"one file": (1, 2), "one file with few changes": (1, 1000), "500 files": (500, 2)}
"""The number of files, and one in how many rows is changed."""


def write_tables(folder: Path, files: int, every: int) -> None:
    chance = random.Random(0)
    for side in "ab":
        (folder / side).mkdir()
    for number in range(files):
        old = [f"{row},{chance.random():.17f},{chance.getrandbits(48):012x}\n" for row in range(ROWS // files)]
        new = [line if row % every else f"changed,{line}" for row, line in enumerate(old)]
        for side, lines in (("a", old), ("b", new)):
            (folder / side / f"{number}.csv").write_text("".join(lines))


def ratio(files: int, every: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name, Ledger(Path(name, "run"), write=True) as ledger:
        write_tables(Path(name), files, every)
        before, after = (take_snapshot(Path(name, side), ledger, portable=True) for side in "ab")
        ours, gits = [], []
        for _ in range(7):
            started = time.perf_counter()
            diff(before, after, ledger)
            middle = time.perf_counter()
            subprocess.run(["git", "diff", "--no-index", "a", "b"], cwd=name, capture_output=True)
            ours.append(middle - started)
            gits.append(time.perf_counter() - middle)
    return median(ours), median(gits)


def diffs() -> Iterator[str]:
    for shape, (files, every) in SHAPES.items():
        ours, gits = ratio(files, every)
        yield f"5 MB in {shape}: {ours:.3f} s; git diff {gits:.3f} s; {ours / gits:.1f} times as long (target 3)"


if __name__ == "__main__":
    print(*diffs(), sep="\n")
