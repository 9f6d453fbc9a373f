"""What a command agent must not see."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from judges.errors import UserError
from judges.experiment.settings import Agent
from judges.ledger.storage import FILE_NAME, PACKED_NAME
from judges.sandbox import CannotConceal, Sandbox
from judges.sandbox.concealing import Concealment

MARKERS = frozenset({FILE_NAME, PACKED_NAME, "task.toml"})
"""A folder that holds one of these is a run or a task, and so holds hidden files."""
SEARCH_DEPTH = 5
PASSED_OVER = frozenset({".git", ".venv", "node_modules", "site-packages", "__pycache__", ".cache"})


def conceal(sandbox: Sandbox, agents: Iterable[Agent], private: Iterable[Path]) -> Concealment | None:
    """Hide `private`, the runs and tasks beside it, and those under an agent's folder. None if no agent is confined."""
    folders = [agent.folder or Path.cwd() for agent in agents if agent.is_own and agent.command and agent.confine]
    if not folders or sandbox.name == "none":
        return None
    hidden = {path.resolve() for path in private}
    hidden |= {found for parent in {path.parent for path in hidden} for found in _runs_and_tasks(parent, 1)}
    hidden |= {found for folder in set(folders) for found in _runs_and_tasks(folder.resolve(), SEARCH_DEPTH)}
    try:
        concealment = sandbox.concealment(sorted(hidden))
        for folder in folders:
            concealment.check_folder(folder)
    except CannotConceal as error:
        grant = "To let it see the hidden checks and solutions, set confine = false under [agent]."
        raise UserError(f"agent: the command cannot be confined: {error}. {grant}") from None
    return concealment


def _runs_and_tasks(top: Path, depth: int) -> Iterator[Path]:
    for parent, inner, names in os.walk(top):
        if not MARKERS.isdisjoint(names):
            yield Path(parent)
            inner.clear()
        elif len(Path(parent).parts) - len(top.parts) >= depth:
            inner.clear()
        else:
            inner[:] = [name for name in inner if name not in PASSED_OVER]
