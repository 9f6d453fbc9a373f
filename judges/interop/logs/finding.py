"""The log files under the paths that a user names."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from judges.errors import UserError
from judges.ledger.storage import FILE_NAME
from judges.logs.atif import IN_TRIAL

LOG_NAME = re.compile(r"(?i)[^.].*\.(jsonl?|ndjson|traj|eval)(\.gz|\.zst)?")


def find_logs(paths: Iterable[Path]) -> dict[Path, bool]:
    """Each file once, with whether it was named itself."""
    found: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder")
        for file in _under(path) if path.is_dir() else [path]:
            found.setdefault(Path(os.path.realpath(file)), (file, file == path))
    return dict(found.values())


def _under(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: {error.strerror}")

    for name, folders, files in os.walk(top, onerror=refuse):
        folder = Path(name)
        folders.sort()
        if FILE_NAME in files:
            folders.clear()
        elif (folder / IN_TRIAL).is_file():
            # The rest of a Harbor trial is its settings, its answers and other copies of the same run.
            folders.clear()
            yield folder / IN_TRIAL
        else:
            yield from (folder / file for file in sorted(files) if LOG_NAME.fullmatch(file))
