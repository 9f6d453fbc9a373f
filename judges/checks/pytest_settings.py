"""A project's pytest settings, and the part of them that a check follows."""

import configparser
import posixpath
import re
import shlex
import tomllib
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from judges.snapshots import BlobStore, Snapshot, file_text

FILE_NAMES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_SECTION = re.compile(r"(?m)^\[(tool[.:])?pytest")
_LEFT_OUT = re.compile(r"-n|-f$|-d$|--(numprocesses|maxprocesses|max-worker|dist|tx|looponfail|cov|no-cov|pdb)")
"""Workers, coverage and debuggers decide no test's result, and a check could not see the tests through them."""
_MEANT_FOR_ANY_TESTS = re.compile(r"-[Wp]|--(asyncio-mode|ds|dc|no-?migrations)\b")
_TAKE_A_VALUE = ("-p", "-k", "-m", "--ignore", "--ignore-glob", "--deselect", "--rootdir", "--junitxml", "--junit-xml")
"""Those whose value may look like a path to test."""


@dataclass(frozen=True, slots=True)
class PytestSettings:
    """A settings file, and the two keys in it that a check does not leave to pytest."""

    path: str
    text: str
    options: tuple[str, ...]
    """From `addopts`."""
    roots: tuple[str, ...]
    """From `pythonpath`, relative to the top of the snapshot."""


def find_settings(snapshot: Snapshot, store: BlobStore, folder: str = "") -> PytestSettings | None:
    """The settings that pytest would take for tests in `folder`."""
    for parent in (PurePosixPath(folder), *PurePosixPath(folder).parents):
        for name in FILE_NAMES:
            text = file_text(snapshot, str(parent / name), store)
            if text is not None and ("pytest" in name or _SECTION.search(text)):
                options, folders = _read(name, text)
                roots = (posixpath.normpath(parent / each) for each in folders)
                inside = tuple(root for root in roots if not root.startswith(("/", "..")))
                return PytestSettings(str(parent / name), text, options, inside)
    return None


def options_to_keep(options: Iterable[str], paths: Container[str], *, borrowed: bool = False) -> list[str]:
    """The options without those that name `paths` to test. `borrowed` ones were written for other tests."""
    kept: list[str] = []
    keeping, previous = False, ""
    for word in options:
        path = posixpath.normpath(word.partition("::")[0])
        if word.startswith("-"):
            keeping = bool(_MEANT_FOR_ANY_TESTS.match(word)) if borrowed else not _LEFT_OUT.match(word)
        elif previous not in _TAKE_A_VALUE and (path in paths or path.partition("/")[0] in (".", "..")):
            keeping = False
        if keeping:
            kept.append(word)
        previous = word
    return kept


def _read(name: str, text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`addopts` and `pythonpath`. A file that cannot be read has neither, and pytest says what is wrong with it."""
    try:
        if name.endswith(".toml"):
            data = tomllib.loads(text)
            table = data.get("tool", data).get("pytest", {})
            keys = table.get("ini_options", table)
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            keys = next((parser[section] for section in ("pytest", "tool:pytest") if section in parser), {})
        return _words(keys.get("addopts", "")), _words(keys.get("pythonpath", ""))
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
        return (), ()


def _words(value: Any) -> tuple[str, ...]:
    return tuple(shlex.split(value) if isinstance(value, str) else map(str, value))
