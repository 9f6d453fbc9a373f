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


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["bubblewrap", "nono"])
def test_a_command_that_passes_a_limit_is_ended_and_the_copy_goes_on(backend):
    writer = "for i in $(seq 40); do head -c 3000000 /dev/zero > f$i; sleep .1; done; sleep 50"
    forker = "for i in $(seq 150); do sleep 50 & done; wait"
    (wrote, cleared, forked, last), left = run(backend, writer, "ls | wc -l; rm f*", forker, "echo fine")
    assert (wrote.exit_code, wrote.timed_out) == (137, False)
    assert "more than 8 MiB" in wrote.output
    assert cleared.exit_code == 0
    assert 3 <= int(cleared.output) < 40
    assert (forked.exit_code, forked.timed_out) == (137, False)
    assert "more than 40 processes" in forked.output
    assert (last.exit_code, last.output, left) == (0, "fine\n", ())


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
