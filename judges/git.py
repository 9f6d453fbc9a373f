"""Running git: on a user's repository, without changing it, or as a tool in a folder of our own."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from judges.errors import UserError


class GitError(UserError):
    """Git failed, or is not installed."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message
        """What git said, without the folder."""


def git(folder: Path, *arguments: str, **variables: str) -> str:
    """What git printed. A checkout is whole, even where the user's own is sparse."""
    return os.fsdecode(git_bytes(folder, *arguments, variables=variables))


def git_bytes(folder: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
    """As `git`, for input and output that need not be text."""
    # Inside a git hook these name another repository than the folder's.
    inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    ours = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", **(variables or {})}
    return _run(folder, ["-c", "core.sparseCheckout=false", *arguments], stdin, inherited | ours, (0,))


def isolated_git(folder: Path, *arguments: str, stdin: bytes = b"", success: Sequence[int] = (0,)) -> bytes:
    """Git outside any repository and without the user's settings, so that it does the same on every machine."""
    variables = {"PATH": os.environ.get("PATH", os.defpath), "GIT_DIR": os.devnull, "LC_ALL": "C"}
    return _run(folder, arguments, stdin, variables | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}, success)


def _run(
    folder: Path, arguments: Sequence[str], stdin: bytes, variables: Mapping[str, str], success: Sequence[int]
) -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, env=variables)
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    if done.returncode not in success:
        cause = os.fsdecode(done.stderr).strip()
        raise GitError(f"{folder}: {cause}", cause)
    return done.stdout
