import subprocess
import sys


def window(*options):
    command = [sys.executable, "window.py", "logs/gateway.log", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_until():
    assert len(window("--until", "2024-05-06T09:00:00Z")) == 2


def test_level():
    assert window("--level", "ERROR")[-1] == "  retried 3 times"


def test_count():
    assert window("--level", "ERROR", "--count") == ["1"]
