"""Replay the reference study, or the named parts, and compare the results with the recorded ones."""

import sys
import tempfile
import time

import judges
from judges.runner.reference import PARTS, RESULT_COLUMNS

for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as out:
        recorded, started = judges.study(part), time.perf_counter()
        # On an impossible task today's grader rejects where the recorded one abstained.
        tasks = [name for name, (_, task) in recorded.tables.tasks.items() if not task.impossible]
        replayed = judges.replay(recorded.folder, out, only=tasks)
        print(f"{part}: {time.perf_counter() - started:.0f} s", *replayed.status.diverged, sep="\n  ", flush=True)
        old, new = (
            run.verdicts.loc[run.verdicts.task.isin(tasks), list(RESULT_COLUMNS)] for run in (recorded, replayed)
        )
        print(f"{part}: same results: {old.values.tolist() == new.values.tolist()}", flush=True)
