"""Run the speed benchmarks, or those that are named."""

import sys

from benchmarks.diffs import diffs
from benchmarks.harness import growth, latency, start_up, throughput
from benchmarks.hook import hook
from benchmarks.model_calls import calls
from benchmarks.scoring import score
from benchmarks.workspaces import workspaces

BENCHMARKS = {
    each.__name__: each for each in (throughput, latency, growth, start_up, score, calls, workspaces, diffs, hook)
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"no benchmark is named {min(unknown)}; there are {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(f"{name}: {line}", flush=True)
