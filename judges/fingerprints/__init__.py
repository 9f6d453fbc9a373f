"""Digests of a user's code and of all that it reaches, so that changed code never inherits the old code's results."""

import secrets
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from judges.digests import digest
from judges.fingerprints.files import NamedFiles, TooMuch
from judges.fingerprints.objects import Reach, import_path

__all__ = ["UNKNOWABLE", "code_digest", "command_fingerprint", "fingerprint", "import_path"]

UNKNOWABLE = "unknowable"
"""Starts a fingerprint that equals no other, because something in it could not be read. The cause follows."""
DIGITS = 16


def fingerprint(*things: Any, version: str | None = None) -> str:
    """Of Python objects: their code and state, the user's code that they call, and the files that they name.

    With a `version` the user vouches for the data, and only the code is followed.
    """
    reach = Reach(follow_data=version is None)
    try:
        return digest([[reach.describe(thing) for thing in things], reach.files.finish(), version])[:DIGITS]
    except Exception as error:  # Looking into a user's objects runs their code, which can raise anything.
        return _unknowable(error)


def command_fingerprint(command: str, folder: Path, private: Iterable[Path], version: str | None = None) -> str:
    """Of a shell command: the programs, files and variables that it names, and those that they name in turn."""
    files = NamedFiles(private, code_only=version is not None)
    try:
        files.follow_command(command, folder)
        return digest([files.finish(), version])[:DIGITS]
    except TooMuch as error:
        return _unknowable(error)


@cache
def code_digest(kind: type) -> str:
    """A class's fingerprint as it was when this process first asked."""
    return fingerprint(kind, version="")


def _unknowable(cause: Exception) -> str:
    return f"{UNKNOWABLE} {secrets.token_hex(8)}: {cause}"
