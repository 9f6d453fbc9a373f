"""Replay the whole reference study, or the named parts, and compare its tables with the recorded ones."""

import sys
import tempfile
import time

import judges
from judges.runner.reference import PARTS
from tests.runs import same_tables

for part in sys.argv[1:] or PARTS:
    with tempfile.TemporaryDirectory() as out:
        recorded, started = judges.study(part), time.perf_counter()
        replayed = judges.replay(recorded.folder, out)
        print(f"{part}: {time.perf_counter() - started:.0f} s", *replayed.status.diverged, sep="\n  ", flush=True)
        print(f"{part}: same tables: {same_tables(recorded, replayed)}", flush=True)
