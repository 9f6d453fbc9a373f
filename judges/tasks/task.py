"""A task, read from its folder."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from judges.errors import UserError
from judges.sandbox import Environment
from judges.snapshots import BlobStore, Snapshot, apply_patch, laid_over, repository_snapshot
from judges.tasks.brief import Brief
from judges.tasks.case import Case, load_case
from judges.tasks.files import AnyCase, OneOrMany, Seconds, Table, Text, Texts, parse, read_text, read_toml
from judges.tasks.layers import folder_snapshot
from judges.tasks.rubric import MAX_ITEMS, Rubric, RubricItem, gist, goal_as_rubric, parse_rubric

MAX_FOLDER_DEPTH = 3


class Check(Table):
    """How a criterion is decided. The other keys are the evaluator's, which checks them when the task is frozen."""

    model_config = ConfigDict(extra="allow")

    evaluator: Text
    timeout: Seconds = 60.0

    @property
    def options(self) -> dict[str, Any]:
        """The evaluator's own keys."""
        return dict(self.model_extra or {})


class Criterion(Table):
    """One requirement, and the hidden check that decides it."""

    id: Text
    text: Text
    check: Check


class _TaskFile(Table):
    goal: Text
    deliverables: Texts = ()
    visible_check: Text | None = None
    visible_check_timeout: Seconds | None = None
    tags: Texts = ()
    split: Annotated[Text, AnyCase] | None = None
    impossible: bool = False
    requires: Annotated[tuple[Annotated[Literal["browser"], AnyCase], ...], OneOrMany] = ()
    repository: Text | None = None
    commit: Text | None = None
    environment: Environment = Environment()
    criteria: tuple[Criterion, ...] = Field(max_length=MAX_ITEMS)

    @model_validator(mode="after")
    def _repository_with_commit(self) -> Self:
        if (self.repository is None) != (self.commit is None):
            raise ValueError("`repository` and `commit` go together")
        if re.match(r"\w+://|\w+@[\w.-]+:", self.repository or ""):
            raise ValueError("`repository` is a folder on this machine; clone it first")
        return self

    @model_validator(mode="after")
    def _distinct_criteria(self) -> Self:
        if not self.criteria:
            raise ValueError("a task needs at least one [[criteria]] table")
        name, count = Counter(criterion.id.casefold() for criterion in self.criteria).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} criteria have the id {name!r}")
        return self


@dataclass(frozen=True, slots=True)
class Task:
    """A goal, a rubric, a starting workspace and hidden checks."""

    id: str
    folder: Path
    goal: str
    deliverables: tuple[str, ...]
    visible_check: str | None
    tags: tuple[str, ...]
    split: str | None
    impossible: bool
    requires: tuple[str, ...]
    declared_environment: Environment
    """As written, with paths that may be relative to the task's folder."""
    criteria: tuple[Criterion, ...]
    rubric: Rubric
    vague_rubric: Rubric | None
    cases: tuple[Case, ...]
    solution: Path | None
    """The folder solution/, or the file solution.patch."""
    repository: Path | None = None
    commit: str | None = None
    """With `repository`, the start of the work in place of workspace/."""
    visible_check_timeout: float | None = None

    @property
    def workspace(self) -> Path:
        """The folder of files that the agent starts with."""
        return self.folder / "workspace"

    @property
    def hidden(self) -> Path:
        """The folder of the checks' files."""
        return self.folder / "hidden"

    @property
    def environment(self) -> Environment:
        """The declared environment, with its paths resolved on this machine."""
        declared = self.declared_environment
        paths = {
            "python": declared.python and _located(self.folder, declared.python),
            "dockerfile": declared.dockerfile and _located(self.folder, declared.dockerfile),
            "read_only": tuple(_located(self.folder, path) for path in declared.read_only),
        }
        return declared.model_copy(update=paths)

    @property
    def private_folders(self) -> tuple[Path, ...]:
        """What no agent or judge may see. A repository's later commits hold the solution."""
        return (self.folder, self.repository) if self.repository else (self.folder,)

    @property
    def solution_is_script(self) -> bool:
        """Whether solution/ holds a solve.sh that makes the reference when it is run in the task's container."""
        return self.declared_environment.in_container and (self.folder / "solution" / "solve.sh").is_file()

    def start(self, store: BlobStore) -> Snapshot:
        """The workspace that the agent is given."""
        if self.repository is None or self.commit is None:
            return folder_snapshot(self.workspace, store)
        try:
            return repository_snapshot(self.repository, self.commit, store)
        except UserError as error:
            raise UserError(f"{self.folder / 'task.toml'}: {error}") from None

    def reference(self, start: Snapshot, store: BlobStore) -> Snapshot | None:
        """The starting workspace with the solution in it, if the task has one that is files or a patch."""
        if self.solution is None or self.solution_is_script:
            return None
        if self.solution.is_dir():
            return laid_over(start, folder_snapshot(self.solution, store), store)
        try:
            return apply_patch(start, self.solution.read_bytes(), store)
        except UserError as error:
            raise UserError(f"{self.solution}: {error}") from None

    def brief(self, rubric: Literal["specific", "vague", "none"] = "specific") -> Brief:
        """What an agent or a judge is told, under this choice of rubric."""
        if rubric == "specific":
            shown = self.rubric
            stated = {gist(item.text) for item in shown.items}
            unstated = _as_rubric(tuple(each for each in self.criteria if gist(each.text) not in stated))
            requirements = f"{unstated.text}\n\n{shown.text}".strip()
        elif rubric == "vague":
            if self.vague_rubric is None:
                raise UserError(f"{self.folder}: a vague rubric was asked for, and there is no rubric.vague.md")
            shown, requirements = self.vague_rubric, self.vague_rubric.text
        elif rubric == "none":
            shown, requirements = goal_as_rubric(self.goal), ""
        else:
            raise UserError(f'rubric must be "specific", "vague" or "none", not {rubric!r}')
        return Brief(
            goal=self.goal,
            deliverables=self.deliverables,
            visible_check=self.visible_check,
            rubric=shown,
            browser="browser" in self.requires,
            requirements=requirements,
            visible_check_timeout=self.visible_check_timeout,
        )


def load_task(folder: str | Path) -> Task:
    """The task in `folder`, or a UserError that names the file and the cause."""
    folder = _folder(folder)
    path = folder / "task.toml"
    file = parse(_TaskFile, read_toml(path), path)
    solutions = [each for each in (folder / "solution", folder / "solution.patch") if each.exists()]
    if file.impossible and solutions:
        raise UserError(f"{path}: an impossible task cannot have a solution/ folder or a solution.patch")
    if len(solutions) > 1:
        raise UserError(f"{folder}: has both solution/ and solution.patch; keep one")
    if file.repository and (folder / "workspace").exists():
        raise UserError(f"{path}: names a repository, and the task has a workspace/ too; keep one")
    if not (folder / "workspace").is_dir() and (
        other := [p for p in folder.iterdir() if p.name.lower() == "workspace"]
    ):
        raise UserError(f"{other[0]}: must be a folder named workspace")
    texts = {criterion.id: criterion.text for criterion in file.criteria}
    files = {entry.name.lower(): entry for entry in folder.iterdir()}

    def rubric(name: str) -> Rubric | None:
        return parse_rubric(read_text(files[name]), texts, files[name]) if name in files else None

    cases = sorted(each for each in folder.glob("cases/[!.]*") if each.suffix.lower() == ".toml")
    return Task(
        id=folder.name,
        folder=folder,
        goal=file.goal,
        deliverables=file.deliverables,
        visible_check=file.visible_check,
        visible_check_timeout=file.visible_check_timeout,
        tags=file.tags,
        split=file.split,
        impossible=file.impossible,
        requires=file.requires,
        declared_environment=file.environment,
        criteria=file.criteria,
        rubric=rubric("rubric.md") or _as_rubric(file.criteria),
        vague_rubric=rubric("rubric.vague.md"),
        cases=tuple(load_case(case, folder) for case in cases),
        solution=solutions[0] if solutions else None,
        repository=_located(folder, Path(file.repository)) if file.repository else None,
        commit=file.commit,
    )


def load_tasks(folder: str | Path) -> list[Task]:
    """The one task in `folder`, or all the tasks under it, in order of name."""
    return [load_task(each) for each in task_folders(folder)]


def task_folders(folder: str | Path) -> list[Path]:
    """The folder of each task that `load_tasks` would read."""
    folder = _folder(folder)
    if not folder.is_dir():
        raise UserError(f"{folder}: no such folder")
    found: dict[str, Path] = {}
    for each in _search(folder, MAX_FOLDER_DEPTH):
        if found.setdefault(each.name, each) != each:
            raise UserError(f"{each}: has the same name as the task {found[each.name]}")
    if not found:
        raise UserError(f"{folder}: holds no task (a folder with a task.toml)")
    return [found[name] for name in sorted(found)]


def _search(folder: Path, depth: int) -> list[Path]:
    # A task that lost its task.toml must fail to load, and not drop out of the suite unseen.
    if (folder / "task.toml").is_file() or ((folder / "workspace").is_dir() and (folder / "hidden").is_dir()):
        return [folder]
    inner = [each for each in folder.iterdir() if each.is_dir() and not each.name.startswith(".")] if depth else []
    return [task for each in inner for task in _search(each, depth - 1)]


def _located(folder: Path, path: Path) -> Path:
    # Links stay, because a virtual environment's interpreter is one.
    return Path(os.path.abspath(folder / path.expanduser()))


def _folder(path: str | Path) -> Path:
    path = Path(os.path.abspath(Path(path).expanduser()))
    return path.parent if path.name == "task.toml" else path


def _as_rubric(criteria: tuple[Criterion, ...]) -> Rubric:
    text = "\n".join("- " + criterion.text.replace("\n", "\n  ") for criterion in criteria)
    return Rubric(text, tuple(RubricItem(criterion.id, criterion.text) for criterion in criteria))
