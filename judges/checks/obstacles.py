"""Reading, in what a failed check printed, that a program or library was missing."""

import re
from dataclasses import replace

from judges.checks.evaluator import Finding
from judges.checks.modules import expected_modules, hidden_imports
from judges.checks.work import Work

_PROGRAM = re.compile(
    r"(?m)(?:^|: )([\w.+-]+): (?:[Cc]ommand )?not found$"
    r"|^(?:make(?:\[\d+\])?|(?:/usr/bin/)?env): ['‘]?([\w.+-]+)['’]?: No such file or directory$"
)
_LIBRARY = re.compile(r"No module named '?(\w+)\b(?!\.)|Cannot find (?:module|package) '([\w@][\w@/-]*)'")
_NOT_SET_UP = re.compile(
    r"settings are not configured|Apps aren't loaded yet|the task's Python is older than [\d.]+|Read-only file system"
)


def with_obstacle(finding: Finding, text: str, work: Work, command: str | None = None) -> Finding:
    """The finding of a failed check, with what `text` shows to be missing.

    If the check's own `command` or files ask for that, it is `unknown`. Otherwise the work may have asked for it.
    """
    if finding.value == "done" or finding.obstacle:
        return finding
    if found := _PROGRAM.search(text):
        name = found[1] or found[2]
        obstacle, is_needed = f"the program {name} is not installed", _names(command, name)
    elif name := _missing_library(text, work):
        obstacle = f"the library {name} is not installed"
        is_needed = command is not None and (_names(command, name) or name in hidden_imports(work))
    elif found := _NOT_SET_UP.search(text):
        obstacle, is_needed = found[0], False
    else:
        return finding
    return replace(finding, value="unknown" if is_needed else finding.value, obstacle=obstacle)


def _missing_library(text: str, work: Work) -> str | None:
    missing = [python or node for python, node in _LIBRARY.findall(text)]
    expected = expected_modules(work) if missing else set()
    return next((name for name in missing if name not in expected), None)


def _names(command: str | None, name: str) -> bool:
    return re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])", command or "") is not None
