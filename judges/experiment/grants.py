"""Somebody else's run is data. What it asks of this machine, it gets only when the user grants it."""

import sys
from collections.abc import Iterable, Iterator

from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.identity import members_of
from judges.ledger.bodies import JudgeDescription

LISTED = 10
GRANT_NOTHING = ("variables", "identity", "installed")


def require_trust(
    run: object, *, judges: Iterable[JudgeDescription] = (), tasks: Iterable[FrozenTask] = (), trusted: bool
) -> None:
    """Refuse a run whose judges or tasks need an import, a folder of this machine or the network."""
    wants = [want for judge in judges for want in _wanted_by_judge(judge)]
    wants = list(dict.fromkeys([*wants, *(want for task in tasks for want in _wanted_by_task(task))]))
    if wants and not trusted:
        listed = "".join(f"\n  {want[:200]}" for want in wants[:LISTED])
        more = f"\n  and {len(wants) - LISTED} more" if len(wants) > LISTED else ""
        raise UserError(
            f"{run}: this run asks to:{listed}{more}\nIf you trust it, give --trust (in Python, trust=True)."
        )


def _wanted_by_judge(judge: JudgeDescription) -> Iterator[str]:
    yield from _imports(judge.kind)
    if path := judge.options.get("program_path"):
        yield f"run {path}"
    for member in members_of(judge).values():
        yield from _wanted_by_judge(member)


def _wanted_by_task(task: FrozenTask) -> Iterator[str]:
    if task.contract is None:
        return
    for criterion in task.contract.criteria:
        yield from _imports(criterion.check.evaluator)
    # Whatever an environment may come to ask for is refused until it is known to be harmless.
    for name, value in task.contract.environment.model_dump(mode="json", exclude_defaults=True).items():
        if name == "read_only":
            yield from (f"read {path}" for path in value)
        elif name == "setup":
            yield f"run with the network: {value}"
        elif name not in GRANT_NOTHING:
            yield f"use the {name} {value}"


def _imports(name: str) -> Iterator[str]:
    """Code that the user has loaded already is theirs."""
    module = name.partition(":")[0]
    if ":" in name and module not in sys.modules:
        yield f"import {module}"
