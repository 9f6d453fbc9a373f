"""One working copy cannot use up the machine."""

import asyncio
import os
import subprocess
import sys

import pytest

from judges.sandbox import Limits, choose_sandbox
from judges.snapshots import MemoryStore, snapshot_of

SMALL = Limits(disk=8, processes=40)


def run(backend, *commands, limits=SMALL):
    sandbox, store = choose_sandbox(backend, limits=limits), MemoryStore()

    async def main():
        async with sandbox.working_copy(snapshot_of({}, store), store) as copy:
            return [await copy.run(command, timeout=60) for command in commands], await copy.background()

    return asyncio.run(main())


def test_one_file_cannot_be_larger_than_the_limit():
    (_, size), _ = run("bubblewrap", "fallocate -l 1G big || truncate -s 1G big", "wc -c < big")
    assert size.output == "0\n"


@pytest.mark.slow
def test_a_full_disk_is_a_fault_of_the_machine(tmp_path):
    program = """
import pytest
from judges.sandbox import Limits, SandboxError
from tests.sandbox.test_usage import run
with pytest.raises(SandboxError, match="too full"):
    run("bubblewrap", "head -c 30000000 /dev/zero > f; true", limits=Limits())
"""
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(20 * 2**20), "--tmpfs", tmp_path]
    done = subprocess.run([*small_disk, sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 0
