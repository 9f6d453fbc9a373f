"""Starts a shell's supervisor, confined, and kills every descendant when the supervisor or our parent ends.

The warden itself is not confined, so that a confined command can neither signal nor trace it.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
import threading
import time
from typing import Any

PR_SET_CHILD_SUBREAPER = 36
LOOPBACK_ON_MACOS = (
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
)


def adopt_orphans() -> None:
    """Keep a child that starts its own session, or loses its parent, among this process's descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def confine(rules: dict[str, Any]) -> None:
    nono = importlib.import_module("nono_py")
    capabilities = nono.CapabilitySet()
    read, write = nono.AccessMode.READ, nono.AccessMode.READ_WRITE
    for paths, mode in ((rules["readable"], read), (rules["writable"] + rules["devices"], write)):
        for path in paths:
            (capabilities.allow_path if os.path.isdir(path) else capabilities.allow_file)(path, mode)
    if sys.platform == "linux":
        importlib.import_module("linux").isolate(nono.detect_abi().has_scoping)
    else:
        for path in rules["unreadable"]:
            capabilities.platform_rule(f"(deny file-read-data (subpath {json.dumps(path, ensure_ascii=False)}))")
        if not rules["network"]:
            capabilities.block_network()
            for rule in LOOPBACK_ON_MACOS:
                capabilities.platform_rule(rule)
    nono.apply(capabilities)
    if sys.platform == "linux" and rules["unreadable"]:
        importlib.import_module("linux").read_only_from(rules["around"])


def become_supervisor(orders: dict[str, Any]) -> None:
    try:
        adopt_orphans()
        os.chdir(orders["folder"])
        if orders["confinement"]:
            confine(orders["confinement"])
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execve(orders["supervisor"][0], orders["supervisor"], orders["variables"])
    except Exception as error:
        print(error, flush=True)
    finally:
        os._exit(1)


def kill_descendants() -> None:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        if sys.platform == "linux":  # Orphans would be our children.
            return
    processes = importlib.import_module("processes")
    while processes.kill_all(processes.descendants(os.getpid())):
        time.sleep(0.002)


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        orders = json.load(file)
    sys.path += orders["libraries"]
    adopt_orphans()
    rules, guard = orders["confinement"], None
    if rules and not rules["network"] and sys.platform == "linux":
        guard = importlib.import_module("linux").NetworkGuard(rules["writable"])
    if (supervisor := os.fork()) == 0:
        become_supervisor(orders)
    ended = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: ended.set())

    def wait_for_supervisor() -> None:
        os.waitpid(supervisor, 0)
        ended.set()

    threading.Thread(target=wait_for_supervisor, daemon=True).start()
    if guard:
        threading.Thread(target=guard.serve, daemon=True).start()
    while not ended.wait(0.2) and os.getppid() == orders["parent"]:
        pass
    kill_descendants()


if __name__ == "__main__":
    try:
        main()
    except OSError as failure:
        sys.exit(str(failure))
    os._exit(0)
