"""Runs that are killed, starved of disk and spread over workers end as undisturbed ones do."""

import contextlib
import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

import judges
from judges.evidence import verify
from judges.ledger.bodies import ModelCallBody, OpenBody
from tests.runs import RIGHT, WRONG, competent, same_tables, write_tasks
from tests.stub_server import StubServer, flaky

pytestmark = pytest.mark.slow


class Tripwire:
    """Plays every role, and trips after a set number of requests."""

    def __init__(self):
        self.script, self.left, self.tripped = competent, -1, threading.Event()

    def __call__(self, request):
        self.left -= 1
        if self.left == 0:
            self.tripped.set()
        return self.script(request)

    def arm(self, requests):
        self.tripped.clear()
        self.left = requests


@contextlib.contextmanager
def study(folder, tasks):
    """An experiment, the server's script, and the undisturbed run."""
    write_tasks(folder / "tasks", tasks, {"right": RIGHT, "wrong": WRONG})
    wire = Tripwire()
    with StubServer(wire) as server:
        (folder / "e.toml").write_text(f"""
tasks = "tasks"
from_scratch = "*"
design = "loop"
concurrency = 4
[agent]
model = "compatible:stub"
base_url = "{server.url}"
max_retries = 12
check_tools = false
[judges.self_eval]
[judges.observer]
[judges.grader]
""")
        calm = judges.run(folder / "e.toml", folder / "calm")
        wire.script = flaky(competent, 0.2)
        yield wire, calm


def start(folder, *more, **options):
    command = [sys.executable, "-m", "judges.cli", "run", folder / "e.toml", "--out", folder / "run", "--no-report"]
    return subprocess.Popen([*command, *more], stderr=subprocess.PIPE, text=True, **options)


def assert_whole(folder, calm):
    run = judges.Run(folder / "run")
    assert run.status.complete
    assert same_tables(calm, run)
    with run.open() as ledger:
        paid = Counter(
            each.key for each in ledger.records(ModelCallBody) if "reply" in each.body and not each.body["reused"]
        )
        attempts = Counter(each.key for each in ledger.records(OpenBody))
    assert max(paid.values()) == 1
    assert max(attempts.values()) > 1
    assert verify(folder / "run").intact


def test_killed_at_50_random_points_with_a_fifth_of_requests_failing(tmp_path):
    chance = random.Random(7)
    with study(tmp_path, 16) as (wire, calm):
        for _ in range(50):
            wire.arm(chance.randint(1, 8))
            with start(tmp_path) as process:
                assert wire.tripped.wait(120)
                time.sleep(chance.uniform(0, 0.05))
                process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]))
                assert "Traceback" not in process.stderr.read()
            assert process.returncode != 0
        with start(tmp_path) as process:
            assert process.wait() == 0, process.stderr.read()
    assert_whole(tmp_path, calm)


def test_a_full_disk_stops_the_run_and_loses_nothing(tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    with study(tmp_path, 2) as (_, calm):
        with start(tmp_path, preexec_fn=little_room) as process:
            message = process.stderr.read()
        assert (process.returncode, "ledger.sqlite" in message, "Traceback" in message) == (2, True, False)
        judges.run(tmp_path / "e.toml", tmp_path / "run")
    assert_whole(tmp_path, calm)


def test_on_two_dask_workers_one_of_which_is_killed(tmp_path):
    pytest.importorskip("distributed")
    with study(tmp_path, 3) as (wire, calm), contextlib.ExitStack() as stack:

        def dask(name, *arguments):
            (home := tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=os.environ | {"TMPDIR": str(home)}))
            stack.callback(process.kill)
            return process

        contact = tmp_path / "scheduler.json"
        dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", contact)
        deadline = time.monotonic() + 120
        while not (contact.exists() and contact.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        workers = [dask(name, "worker", address, "--nthreads", "1", "--no-nanny") for name in ("one", "two")]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        wire.arm(60)
        with start(tmp_path, "--scheduler", address) as process:
            stack.callback(process.kill)
            assert wire.tripped.wait(180)
            workers[0].kill()
            assert process.wait(300) == 0, process.stderr.read()
    assert_whole(tmp_path, calm)
