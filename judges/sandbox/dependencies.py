"""The cache of what tasks' `setup` commands install."""

import asyncio
import fcntl
import os
import re
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from judges.errors import UserError
from judges.sandbox.settings import Environment
from judges.sandbox.shell import Shell
from judges.sandbox.toolchain import Grant

SETUP_SECONDS = 1800
COMMAND_FOLDERS = ("bin", "python/bin", "node_modules/.bin")
NETWORK_FILES = ("resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "pki/tls/certs", "pki/ca-trust", "pip.conf")
CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS")
NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NPM_CONFIG_REGISTRY"),
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", *CERTIFICATE_VARIABLES),
)


def cache_folder() -> Path:
    """Where the results of `setup` commands are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "agent-judges" / "setup"


def identity(environment: Environment) -> list[object]:
    """What decides a setup's result, with the files that it names in read-only folders, such as requirements."""
    named = (Path(word) for word in re.findall(r"/[^\s'\";&|]+", environment.setup or ""))
    files = [path for path in named if path.is_file() and any(map(path.is_relative_to, environment.read_only))]
    return [environment.model_dump(mode="json"), sys.version, [path.stat().st_mtime_ns for path in files]]


@asynccontextmanager
async def filling(folder: Path) -> AsyncIterator[bool]:
    """Whether `folder` is still to be filled. If so it is empty, and other shells and processes wait."""
    done = folder.with_suffix(".done")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.1)
        if needed := not (done.exists() and folder.is_dir()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        yield needed
        done.touch()


def network_access(target: Path) -> tuple[list[Grant], dict[str, str]]:
    """The host's settings for reaching package indexes, and those that make pip install into `target`."""
    variables = {name: value for name, value in os.environ.items() if name.upper() in NETWORK_VARIABLES}
    files = [Path("/etc", name) for name in NETWORK_FILES]
    files += [Path(variables[name]) for name in CERTIFICATE_VARIABLES if variables.get(name)]
    variables |= {"PIP_TARGET": f"{target}/python", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return [Grant.in_place(path) for path in files if path.exists()], variables


async def install(shell: Shell, command: str) -> None:
    """Run a `setup` command, and close its shell. A failure is a UserError."""
    try:
        process = await shell.run(f'set -e; cd "$DEPENDENCIES"\n{command}', timeout=SETUP_SECONDS)
    finally:
        await shell.close()
    if process.exit_code:
        ending = f"took more than {SETUP_SECONDS} s" if process.timed_out else f"ended with status {process.exit_code}"
        raise UserError(f"the task's `setup` command {command!r} {ending}:\n{process.output[-2000:]}")
    for script in (shell.folder / "python" / "bin").glob("*"):  # pip names an interpreter that ends with this run.
        if script.is_file() and script.resolve() == script:
            script.write_bytes(re.sub(rb"\A#!.*/python[\d.]*\n", b"#!/usr/bin/env python\n", script.read_bytes()))
