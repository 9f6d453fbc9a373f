"""Which tasks and cases an experiment means."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from judges.bundled import data_folder
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.settings import BUNDLED_TASKS, Experiment, Solutions
from judges.ledger.bodies import Item
from judges.tasks import Case, Task, load_task
from judges.tasks.task import task_folders

Start = Case | None
"""A case, or None where the agent starts from scratch."""


def select(experiment: Experiment, scratch: Path) -> tuple[list[tuple[Task, list[Start]]], list[str]]:
    """Each chosen task with its starts, and the tasks that were left out because there is no browser."""
    folders = task_folders(_task_folder(experiment, scratch))
    names = [folder.name for folder in folders]
    _require_matches("only", experiment.only, names)
    _require_matches("from_scratch", experiment.from_scratch or (), names)
    tasks = [load_task(each) for each in folders if not experiment.only or _matches(each.name, experiment.only)]
    if isinstance(experiment.cases, tuple):
        _require_matches("cases", experiment.cases, [f"{task.id}/{case.name}" for task in tasks for case in task.cases])
    chosen = [
        (task, starts) for task in tasks if _is_wanted(task, experiment) and (starts := _starts(task, experiment))
    ]
    left_out = [task.id for task, _ in chosen if "browser" in task.requires]
    if left_out:
        from judges.sandbox.browser import browser_available

        left_out = [] if browser_available() else left_out
    chosen = [(task, starts) for task, starts in chosen if task.id not in left_out]
    if not chosen:
        cause = "all need a browser" if left_out else "none fits only, split, tags, cases and from_scratch"
        raise UserError(f"{experiment.tasks}: no task is left to run: {cause}")
    return chosen, left_out


def select_stored(experiment: Experiment, tasks: dict[str, FrozenTask], items: list[Item]) -> list[Item]:
    """The items of an import or of another run that the experiment means."""
    _require_matches("only", experiment.only, list(tasks))
    wanted = {
        name for name, task in tasks.items() if _is_wanted(task, experiment) and _matches(name, experiment.only or "*")
    }
    items = [item for item in items if item.task in wanted]
    if isinstance(patterns := experiment.cases, tuple):
        _require_matches("cases", patterns, [f"{item.task}/{item.case}" for item in items if item.case])
        items = [item for item in items if item.case and _matches(f"{item.task}/{item.case}", patterns)]
    elif not experiment.cases:
        items = [item for item in items if item.case is None]
    if not items:
        raise UserError(f"{experiment.logs or experiment.checkpoints}: nothing fits only, split, tags and cases")
    return items


def _task_folder(experiment: Experiment, scratch: Path) -> Path:
    if isinstance(cases := experiment.cases, Solutions):
        from judges.tasks.suites import write_tasks

        write_tasks(cases.problems, scratch / "tasks", cases.solutions, timeout=cases.timeout)
        return scratch / "tasks"
    assert experiment.tasks is not None
    is_bundled = str(experiment.tasks) == BUNDLED_TASKS and not experiment.tasks.exists()
    return data_folder() / "tasks" if is_bundled else experiment.tasks


def _is_wanted(task: Task | FrozenTask, experiment: Experiment) -> bool:
    in_split = experiment.split is None or experiment.split.lower() == task.split
    return in_split and {tag.lower() for tag in experiment.tags} <= {tag.lower() for tag in task.tags}


def _starts(task: Task, experiment: Experiment) -> list[Start]:
    patterns = experiment.cases if isinstance(experiment.cases, tuple) else ("*",) if experiment.cases else ()
    starts: list[Start] = [case for case in task.cases if _matches(f"{task.id}/{case.name}", patterns)]
    if experiment.from_scratch is None:
        return starts if starts or isinstance(experiment.cases, tuple) else [None]
    return [None, *starts] if _matches(task.id, experiment.from_scratch) else starts


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def _require_matches(key: str, patterns: Iterable[str], names: Sequence[str]) -> None:
    for pattern in patterns:
        if not any(_matches(name, [pattern]) for name in names):
            raise UserError(f"{key}: nothing matches {pattern!r}; the names look like {', '.join(names[:3])}")
