"""Time and memory of verifying a run of the published example's size, and one with 100 times as many records.

python -m benchmarks.verify_scale
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.evidence.constructed import construct

ITEMS, FACTOR = 29, 100
MOST_TIME, MOST_MEMORY = 120, 1.5
# A process of its own, so that peak memory is verification's alone. Start-up is left out of the time.
MEASURE = """
import json, re, sys, time
from judges.evidence import verify
started = time.process_time()
result = verify(sys.argv[1])
seconds = time.process_time() - started
assert result.intact and result.score
peak = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([result.records, seconds, peak]))
"""


def measure(items: int, repeats: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        construct(Path(folder), items)
        runs = [json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, folder])) for _ in range(repeats)]
    records, seconds, peak = map(statistics.median, zip(*runs, strict=True))
    print(f"{records:>9,} records  {seconds:6.2f} s of CPU  {peak:4.0f} MiB at peak  (median of {repeats})")
    return seconds, peak


def main() -> None:
    small, large = measure(ITEMS, 9), measure(ITEMS * FACTOR, 3)
    time, memory = large[0] / small[0], large[1] / small[1]
    print(f"{time:.0f} times as long (at most {MOST_TIME}), in {memory:.2f} times the memory (at most {MOST_MEMORY})")
    sys.exit(time > MOST_TIME or memory > MOST_MEMORY)


if __name__ == "__main__":
    main()
