"""Asking git about a user's repository, without changing it."""

import os
import subprocess
from pathlib import Path

from judges.errors import UserError


class GitError(UserError):
    """Git failed, or is not installed."""


def git(folder: Path, *arguments: str, **variables: str) -> str:
    """What git printed. A checkout is whole, even where the user's own is sparse."""
    command = ["git", "-C", str(folder), "-c", "core.sparseCheckout=false", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, env=os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | variables)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    if done.returncode:
        raise GitError(f"{folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
