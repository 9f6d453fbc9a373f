"""Choosing a backend by trying it."""

import resource
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from judges.blocking import wait_for
from judges.errors import SandboxError, UserError
from judges.sandbox.bubblewrap import Bubblewrap
from judges.sandbox.sandbox import Sandbox
from judges.sandbox.settings import Limits
from judges.sandbox.warden import Nono, Unconfined

BACKENDS: tuple[type[Sandbox], ...] = (Bubblewrap, Nono, Unconfined)
CONFINING = ("bubblewrap", "nono")
OPEN_FILES = 10_240
"""A busy shell holds three, and the usual limit of 1,024 (256 on macOS) is too few for 256 episodes."""


def choose_sandbox(kind: str = "auto", *, hide: Sequence[Path] = (), limits: Limits | None = None) -> Sandbox:
    """The first backend that passes the probe: `bubblewrap`, then `nono`. `none` confines nothing and is never `auto`.

    `hide` names the task and run folders. They stay unreadable even inside a folder that commands may read.
    """
    names = [backend.name for backend in BACKENDS]
    if kind != "auto" and kind not in names:
        raise UserError(f"unknown sandbox {kind!r}; choose auto, {', '.join(names)}")
    _allow_open_files()
    failures = []
    for name in CONFINING if kind == "auto" else (kind,):
        try:
            return probed(name, hide, limits or Limits())
        except SandboxError as error:
            failures.append(f"{name}: {error}")
    raise UserError(f"commands cannot be confined here ({'; '.join(failures)}). `judges doctor` says what to do.")


def probed(name: str, hide: Sequence[Path], limits: Limits) -> Sandbox:
    """A backend that was just seen to run a command and to keep a file from it. Otherwise, SandboxError."""
    sandbox = next(backend for backend in BACKENDS if backend.name == name)(hide, limits)
    wait_for(_probe(sandbox))
    return sandbox


async def _probe(sandbox: Sandbox) -> None:
    with tempfile.TemporaryDirectory(dir=sandbox.scratch) as name:
        folder, outside = Path(name, "workspace"), Path(name, "outside")
        folder.mkdir()
        outside.write_text("leaked")
        async with sandbox.shell(folder, variables={"OUTSIDE": str(outside)}) as shell:
            process = await shell.run('cat "$OUTSIDE"; python -S -c "" && echo ran > proof', timeout=60)
        if not (folder / "proof").exists():
            raise SandboxError(f"Python did not run in the sandbox: {process.output.strip()}")
        if sandbox.name in CONFINING and "leaked" in process.output:
            raise SandboxError("a command could read a file outside its workspace")


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
