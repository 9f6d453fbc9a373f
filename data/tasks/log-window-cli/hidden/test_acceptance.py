import subprocess
import sys

import pytest

ENTRIES = [
    "2023-11-01T10:00:00Z DEBUG no ERROR here\n",
    "2023-11-01T12:10:00+02:00 ERROR lost\n  first\n  second\n",
    "2023-11-01T10:20:00Z INFO fine\n  WARNING in a detail\n",
    "2023-11-01T10:30:00Z WARNING late\n",
]


def run(*arguments, stdin=""):
    command = [sys.executable, "window.py", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")


@pytest.fixture
def log(tmp_path):
    (tmp_path / "app.log").write_text("".join(ENTRIES))
    return tmp_path / "app.log"


def test_period(log):
    assert run(log, "--since", "2023-11-01T10:10:00Z", "--until", "2023-11-01T10:30:00Z").stdout == "".join(ENTRIES[1:3])
    assert run(log, "--since", "2023-11-01T11:20:00+01:00").stdout == "".join(ENTRIES[2:])


def test_severity(log):
    assert run(log, "--level", "WARNING").stdout == ENTRIES[1] + ENTRIES[3]
    assert run(log, "--level", "INFO").stdout == "".join(ENTRIES[1:])


def test_entries(log):
    assert run(log).stdout == "".join(ENTRIES)
    assert run(log, "--level", "ERROR").stdout == ENTRIES[1]


def test_counting(log):
    assert run(log, "--count").stdout.strip() == "4"
    assert run(log, "--count", "--since", "2030-01-01T00:00:00Z").stdout.strip() == "0"


def test_usage(log):
    assert run(log).returncode == 0
    for options in (["--since", "teatime"], ["--until", "2023-13-01T00:00:00Z"], ["--level", "LOUD"]):
        done = run(log, *options)
        assert done.returncode == 2 and "Traceback" not in done.stderr
