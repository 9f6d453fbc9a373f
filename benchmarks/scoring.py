"""`judges score` on a million verdicts, against reading and grouping the same file in pandas."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import JUDGES, side_by_side

PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).groupby(['judge', 'task', 'verdict', 'truth']).size()"


def write_table(path: str, judges: int) -> None:
    import numpy as np
    import pandas as pd

    chance, items = np.random.default_rng(0), 1_000_000 // judges
    item = np.tile(np.arange(items), judges)
    done = (chance.random(items) < 0.5)[item]
    accepted = done ^ (chance.random(len(item)) < 0.2)
    table = {"task": item % 10_000, "item": item // 10_000, "judge": np.repeat(np.arange(judges), items)}
    table |= {"verdict": np.where(accepted, "accept", "reject"), "truth": np.where(done, "done", "not_done")}
    pd.DataFrame(table).astype(str).assign(task=lambda rows: "task-" + rows.task).to_csv(path, index=False)


def score() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "verdicts.csv")
        for judges in (4, 20):
            # Elsewhere, because a child's peak memory starts at its parent's.
            subprocess.run([sys.executable, "-m", __name__, path, str(judges)], check=True)
            theirs, mine = side_by_side(
                [lambda _: [sys.executable, "-c", PANDAS, path], lambda _: [JUDGES, "score", path]]
            )
            yield f"{judges} judges: pandas {theirs}; score {mine}; {mine.seconds / theirs.seconds:.1f} (target 5)"


if __name__ == "__main__":
    write_table(sys.argv[1], int(sys.argv[2]))
