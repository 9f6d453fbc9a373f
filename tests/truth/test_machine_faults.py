"""A fault of the machine is an outage, and never a truth."""

import asyncio
import contextlib
import errno
import os
import subprocess
import sys

import pytest

from judges.errors import SandboxError
from judges.snapshots import load_snapshot
from judges.truth import evaluation
from tests.truth.examining import command, examine, prepare

SPIN = "python -S -c 'import time\nwhile time.process_time() < {}: pass'"


@contextlib.contextmanager
def loaded(rivals):
    """Keep this process and its children on one processor, with others that spin there."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    spinners = [
        subprocess.Popen([sys.executable, "-S", "-c", "while 1: 0"], start_new_session=True) for _ in range(rivals)
    ]
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def test_a_full_disk_is_an_outage_and_is_not_remembered(tmp_path, monkeypatch):
    _, contract, examiner = prepare(tmp_path, {"a": command("true"), "b": command("true")})
    start = load_snapshot(contract.workspace, examiner.store)

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "mkdir", full)
        with pytest.raises(SandboxError, match="No space left"):
            asyncio.run(examiner.examine(contract, start))
    assert asyncio.run(examiner.examine(contract, start)).value == "done"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs processor affinity")
class TestOnALoadedMachine:
    def test_waiting_for_a_processor_does_not_count_against_the_work(self, tmp_path):
        with loaded(3):
            result = examine(tmp_path, {"a": command(SPIN.format(0.4), timeout=0.8)}).criteria["a"]
        assert (result.value, [process.timed_out for process in result.processes]) == ("done", [True, False])

    @pytest.mark.parametrize("slow", [SPIN.format(1.2), "sleep 1.2"], ids=["busy", "asleep"])
    def test_work_that_is_slow_by_itself_still_fails(self, tmp_path, slow):
        with loaded(1):
            result = examine(tmp_path, {"a": command(slow, timeout=0.6)}).criteria["a"]
        assert (result.value, result.detail) == ("not_done", "did not finish within 0.6 s")

    def test_too_much_load_is_an_outage(self, tmp_path, monkeypatch):
        monkeypatch.setattr(evaluation, "MAX_STRETCH", 1.2)
        with loaded(3), pytest.raises(SandboxError, match="too busy"):
            examine(tmp_path, {"a": command(SPIN.format(0.5), timeout=0.6)})
