"""Run the speed benchmarks, or those that are named."""

import importlib
import sys

# Imported on use and in this order, since a child's peak memory is never below this process's own.
MODULES = dict.fromkeys(("throughput", "latency", "growth", "start_up"), "harness") | {
    "score": "scoring",
    "calls": "model_calls",
    **{name: name for name in ("workspaces", "diffs", "hook", "gateway")},
}

if unknown := set(sys.argv[1:]) - set(MODULES):
    sys.exit(f"no benchmark is named {min(unknown)}; there are {', '.join(MODULES)}")
for name in sys.argv[1:] or MODULES:
    for line in getattr(importlib.import_module(f"benchmarks.{MODULES[name]}"), name)():
        print(f"{name}: {line}", flush=True)
