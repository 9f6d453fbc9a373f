"""Finding the processes that a test started."""

import time
import uuid

import psutil


def unique_sleep():
    return f"sleep 300.{uuid.uuid4().int % 10**9}"


def running(command):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == command.split()]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()
