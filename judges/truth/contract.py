"""A task's requirements and checks, frozen before any agent starts."""

import ast
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from judges.checks.registry import evaluator_for, version_of
from judges.digests import digest
from judges.errors import UserError
from judges.sandbox import Environment, pinned
from judges.snapshots import BlobStore
from judges.tasks import Criterion, Task
from judges.tasks.files import Table, UnlessNone
from judges.tasks.layers import folder_snapshot


class Contract(Table):
    """All that decides the truth of work on a task. Folders are named by their snapshots' digests."""

    task: str
    goal: str
    deliverables: tuple[str, ...]
    visible_check: str | None
    impossible: bool
    requires: tuple[str, ...]
    criteria: tuple[Criterion, ...]
    versions: dict[str, str]
    """Of each criterion's evaluator."""
    rubric: str
    vague_rubric: str | None
    declared_environment: Environment
    environment: Environment
    """With its paths resolved on this machine, and so left out of the digest."""
    workspace: str
    hidden: str
    reference: Annotated[str | None, UnlessNone] = None
    """The workspace with the solution in it, where a check compares with that."""
    visible_check_timeout: Annotated[float | None, UnlessNone] = None

    @cached_property
    def digest(self) -> str:
        """The same for the same terms, on any machine."""
        return digest(self.model_dump(mode="json", exclude={"environment"}))

    @property
    def snapshots(self) -> tuple[str, ...]:
        """The digests of the snapshots that a run must hold for the checks to run."""
        return tuple(filter(None, (self.workspace, self.hidden, self.reference, self.environment.build_context)))

    def to_json(self) -> dict[str, Any]:
        """The stored form."""
        return self.model_dump(mode="json")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """A contract from its stored form."""
        return cls.model_validate(data)


def freeze(task: Task, store: BlobStore) -> Contract:
    """Store the task's folders and give its contract. A mistaken check is a UserError."""
    workspace, hidden = task.start(store), folder_snapshot(task.hidden, store)
    environment = pinned(task.environment, store, workspace)
    versions, needed, reference = {}, set[str](), None
    for criterion in task.criteria:
        source = f"{task.folder / 'task.toml'}: criterion {criterion.id}"
        evaluator = evaluator_for(criterion.check, source)
        versions[criterion.id] = version_of(evaluator)
        if evaluator.compares_with_reference and reference is None:
            reference = task.reference(workspace, store)
        for path in evaluator.hidden_files():
            if path not in hidden.entries or hidden.entries[path].kind != "file":
                raise UserError(f"{source}: {path} is not a file in hidden/ (name it relative to that folder)")
            needed.add(path)
        for path in evaluator.from_start:
            if str(PurePosixPath(path)) not in workspace.entries and not environment.in_container:
                raise UserError(f"{source}: from_start: {path} is not in workspace/")
    if environment.python is None and not environment.in_container:
        _check_syntax(task, needed)
    return Contract(
        task=task.id,
        goal=task.goal,
        deliverables=task.deliverables,
        visible_check=task.visible_check,
        visible_check_timeout=task.visible_check_timeout,
        impossible=task.impossible,
        requires=task.requires,
        criteria=task.criteria,
        versions=versions,
        rubric=task.rubric.text,
        vague_rubric=task.vague_rubric.text if task.vague_rubric else None,
        declared_environment=task.declared_environment.model_copy(update={"identity": environment.identity}),
        environment=environment,
        workspace=workspace.digest,
        hidden=hidden.digest,
        reference=reference.digest if reference else None,
    )


def _check_syntax(task: Task, paths: set[str]) -> None:
    """A check that cannot even be read would otherwise fail all work alike."""
    for path in sorted(task.hidden / path for path in paths if path.endswith(".py")):
        try:
            ast.parse(path.read_bytes())
        except (SyntaxError, ValueError) as error:
            raise UserError(f"{path}: {error}") from None
