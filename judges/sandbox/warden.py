"""The backends without namespaces. A warden process stands in for them, and ends all that a shell started."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from judges.sandbox.sandbox import SYSTEM_FOLDERS, SYSTEM_SETTINGS, Sandbox, ShellLayout
from judges.sandbox.toolchain import PROGRAMS, library_folders

READABLE = (
    *SYSTEM_FOLDERS,
    *(f"/etc/{name}" for name in (*SYSTEM_SETTINGS, "hosts", "nsswitch.conf", "passwd", "group")),
    *("/proc", "/sys/devices/system/cpu", "/dev/random", "/dev/urandom"),
    *("/System/Library", "/Library/Frameworks", "/Library/Developer", "/opt/homebrew/Cellar", "/opt/homebrew/opt"),
)
WRITABLE = ("/dev/null", "/dev/zero", "/dev/full", "/dev/shm")
"""`multiprocessing` keeps its locks in /dev/shm."""


class Unconfined(Sandbox):
    """Commands get the limits and the clean variables, and can read, write and reach whatever the user can."""

    name = "none"

    def launch(self, layout: ShellLayout) -> list[str]:
        (layout.private.source / "tmp").mkdir()
        orders = layout.private.source / "orders.json"
        details = {
            "supervisor": layout.supervisor,
            "variables": layout.variables,
            "folder": str(layout.workspace.source),
            "parent": os.getpid(),
            "libraries": [*map(str, library_folders()), str(PROGRAMS)],
            "confinement": self.confinement(layout),
        }
        orders.write_text(json.dumps(details))
        return [sys.executable, "-I", "-S", str(PROGRAMS / "warden.py"), str(orders)]

    def confinement(self, layout: ShellLayout) -> dict[str, Any] | None:
        """The rules that the warden puts the supervisor under."""
        return None


class Nono(Unconfined):
    """Landlock on Linux, or Seatbelt on macOS."""

    name = "nono"

    def confinement(self, layout: ShellLayout) -> dict[str, Any]:
        grants = (layout.workspace, *layout.grants)
        readable = [*_existing(READABLE), *(grant.source for grant in grants if not grant.writable)]
        writable = [layout.private.source, *(grant.source for grant in grants if grant.writable)]
        rules = {
            "readable": [part for path in readable for part in _around(str(path), self.hidden)],
            "writable": [part for path in writable for part in _around(str(path), self.hidden)],
            "devices": [part for path in _existing(WRITABLE) for part in _around(path, self.hidden)],
        }
        # Python must still list the folder that holds an installed copy, so those are shut out by a second rule.
        allowed = [path for paths in rules.values() for path in paths if Path(path) not in layout.hidden]
        around = [part for path in allowed for part in _around(path, layout.hidden)] if layout.hidden else []
        return {**rules, "network": layout.network, "unreadable": list(map(str, layout.hidden)), "around": around}


def _existing(paths: Sequence[str]) -> list[str]:
    return [os.path.realpath(path) for path in paths if os.access(path, os.R_OK)]


def _around(path: str, hidden: Sequence[Path]) -> Iterator[str]:
    """The largest parts of `path` that hold nothing hidden, since Landlock cannot leave out a subfolder."""
    inside = [secret for secret in hidden if str(secret).startswith(path.rstrip("/") + "/")]
    if not inside:
        yield path
        return
    names = set(map(str, inside))
    for entry in os.scandir(path):
        if entry.path not in names and not entry.is_symlink() and (entry.is_dir() or entry.is_file()):
            yield from _around(entry.path, inside)
