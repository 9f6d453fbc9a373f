"""Examining small tasks in tests."""

import asyncio
import functools

from judges.sandbox import choose_sandbox
from judges.snapshots import MemoryStore, laid_over
from judges.tasks import load_task
from judges.tasks.layers import folder_snapshot
from judges.truth import Examiner, freeze
from tests.tasks.folders import write_files, write_task

BROKEN = "def double(x):\n    return x\n"
MENDED = "def double(x):\n    return 2 * x\n"
TEST = "from calc import double\n\ndef test_double():\n    assert double(2) == 4\n"
FILES = {"workspace/calc.py": BROKEN, "solution/calc.py": MENDED, "hidden/test_calc.py": TEST}

sandbox = functools.cache(choose_sandbox)


def named(*tests, **options):
    return {"evaluator": "pytest", "tests": list(tests)} | options


def command(text, **options):
    return {"evaluator": "process", "command": text} | options


def prepare(folder, checks, files=FILES, **keys):
    task, store = load_task(write_task(folder / "task", checks, files, **keys)), MemoryStore()
    return task, freeze(task, store), Examiner(sandbox(), store)


def examine(folder, checks, files=FILES, work=(), transcript=(), **keys):
    """The truth about the starting workspace with `work` laid over it."""
    return examine_prepared(folder, prepare(folder, checks, files, **keys), work, transcript)


def examine_prepared(folder, prepared, work=(), transcript=()):
    task, contract, examiner = prepared
    store = examiner.store
    changes = folder_snapshot(write_files(folder / "work", dict(work)), store)
    return asyncio.run(examiner.examine(contract, laid_over(task.start(store), changes, store), transcript))
