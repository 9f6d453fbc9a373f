import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.containers import VARIABLES

ROOT = Path(__file__).resolve().parent.parent


def pytest_configure():
    # A shell's background jobs ignore Ctrl-C and pass that on, and some tests interrupt a command.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # No test may use the machine's own container storage or a Docker socket.
    os.environ.update(VARIABLES)
    # Under `make test`, a test's own make would take itself for a part of that one.
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the real command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "judges.cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run
