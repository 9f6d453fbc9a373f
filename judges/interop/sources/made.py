"""What the makers of tasks share: their result, and how a task folder is written."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from judges.errors import UserError

NAMES_SHOWN = 10


class Unsuitable(UserError):
    """Why one commit, instance or attempt is left out. The others go on."""


@dataclass(slots=True)
class MadeTasks:
    """The task folders that were written, and the cause for each thing that was left out."""

    tasks: list[Path] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        """As the command prints it with `--format json`."""
        return {"tasks": [task.name for task in self.tasks], "skipped": self.skipped}

    def lines(self) -> list[str]:
        """A line for each task, and one for each cause."""
        by_cause = defaultdict(list)
        for name, cause in self.skipped.items():
            by_cause[cause].append(name)
        lines = [str(task) for task in self.tasks]
        for cause, names in by_cause.items():
            more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
            lines.append(f"skipped {', '.join(names[:NAMES_SHOWN])}{more}: {cause}")
        return lines


def absolute(path: str | Path) -> Path:
    """A path that the user typed. Links stay, because a virtual environment's interpreter is one."""
    return Path(os.path.abspath(Path(path).expanduser()))


@contextmanager
def staging(out: Path, name: str) -> Iterator[Path]:
    """A folder in which to make a task. It is under `out` with a hidden name, so that nobody reads half of a task."""
    with tempfile.TemporaryDirectory(prefix=".making-", dir=out) as parent:
        (folder := Path(parent, name)).mkdir()
        yield folder


def write_file(path: Path, content: bytes) -> None:
    """Write a file, and the folders above it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_toml(path: Path, table: Mapping[str, Any], *, readable: bool = False) -> None:
    """`readable` writes texts over several lines, which loses their carriage returns."""
    write_file(path, tomli_w.dumps(table, multiline_strings=readable).encode(errors="replace"))
