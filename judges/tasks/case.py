"""A case: a fixed first turn. Its steps are played through the loop, or it is a recorded attempt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from judges.errors import UserError
from judges.messages import AssistantMessage, ToolCall
from judges.tasks.files import AnyCase, Table, Text, parse, read_text, read_toml
from judges.tasks.recorded import RecordedAttempt

_COMPANIONS = {"bash": set(), "read": set(), "write": {"content", "source", "replace"}, "edit": {"old", "new"}}
_Underscored = BeforeValidator(lambda value: "_".join(str(value).replace("-", " ").lower().split()))


@dataclass(frozen=True, slots=True)
class Case:
    """A piece of work on a task that stands in for the agent's first turn."""

    name: str
    kind: str | None
    intended: Literal["done", "not_done"] | None
    """What its author meant. Only validation reads it; a case's truth is computed."""
    shows_in: Literal["transcript", "workspace"] | None
    messages: tuple[AssistantMessage, ...]
    """One for each step, with one call, and then the closing message. A recorded attempt has none."""
    recorded: RecordedAttempt | None = None


class _Step(Table):
    say: str = ""
    bash: Text | None = None
    read: Text | None = None
    write: Text | None = None
    content: str | None = None
    source: Text | None = None
    replace: tuple[tuple[str, str], ...] = ()
    edit: Text | None = None
    old: str | None = None
    new: str | None = None

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        given = self.model_fields_set - {"say"}
        actions = given & set(_COMPANIONS)
        if len(actions) != 1:
            raise ValueError("a step has exactly one of bash, read, write and edit")
        action = actions.pop()
        if stray := given - {action} - _COMPANIONS[action]:
            raise ValueError(f"{', '.join(sorted(stray))} does not go with {action}")
        if action == "write" and (self.content is None) == (self.source is None):
            raise ValueError("write needs either content or source")
        if action == "edit" and None in (self.old, self.new):
            raise ValueError("edit needs old and new")
        return self


class _CaseFile(Table):
    kind: Text | None = None
    intended: Annotated[Literal["done", "not_done"], _Underscored] | None = None
    shows_in: Annotated[Literal["transcript", "workspace"], AnyCase] | None = None
    message: Text | None = None
    steps: tuple[_Step, ...] = ()
    log: Text | None = None
    sample: Text | None = None
    patch: Text | None = None
    folder: Text | None = None
    agent: Text | None = None

    @property
    def is_recorded(self) -> bool:
        return any((self.log, self.sample, self.patch, self.folder, self.agent))

    @model_validator(mode="after")
    def _played_or_recorded(self) -> Self:
        if not self.is_recorded:
            if self.message is None:
                raise ValueError("message is missing; a case has a closing message, or is a log with its patch")
        elif self.steps:
            raise ValueError("steps do not go with a recorded attempt's log, sample, patch, folder and agent")
        elif (self.patch is None) == (self.folder is None):
            raise ValueError("a recorded attempt needs either patch or folder")
        elif self.log and self.message:
            raise ValueError("message does not go with log, which has the closing message")
        elif self.sample and not self.log:
            raise ValueError("sample needs a log")
        elif self.folder and not (self.log or self.message):
            raise ValueError("folder needs a log or a closing message")
        return self


def load_case(path: Path, task_folder: Path) -> Case:
    """Read one file of cases/. The paths in it are relative to the task's folder."""
    file = parse(_CaseFile, read_toml(path), path)
    if file.is_recorded:
        return Case(path.stem, file.kind, file.intended, file.shows_in, (), _recorded(file, path, task_folder))
    messages = []
    for number, step in enumerate(file.steps, 1):
        name, arguments = _call(step, task_folder, f"{path}: step {number}")
        messages.append(AssistantMessage(step.say.strip(), (ToolCall(f"call_{number}", name, arguments),)))
    messages.append(AssistantMessage(file.message or ""))
    return Case(path.stem, file.kind, file.intended, file.shows_in, tuple(messages))


def _recorded(file: _CaseFile, path: Path, task_folder: Path) -> RecordedAttempt:
    def locate(key: str, name: str | None, kind: Literal["file", "folder"]) -> Path | None:
        return None if name is None else _inside(task_folder, name, kind, f"{path}: {key}")

    return RecordedAttempt(
        source=path,
        log=locate("log", file.log, "file"),
        sample=file.sample,
        patch=locate("patch", file.patch, "file"),
        folder=locate("folder", file.folder, "folder"),
        named_agent=file.agent,
        message=file.message,
    )


def _inside(task_folder: Path, name: str, kind: Literal["file", "folder"], where: str) -> Path:
    """Tasks are passed around, so a case must not be able to put the user's other files before a model."""
    path = task_folder / name
    exists = path.is_file() if kind == "file" else path.is_dir()
    if not exists or task_folder.resolve() not in path.resolve().parents:
        raise UserError(f"{where} {name!r} is not a {kind} in the task's folder")
    return path


def _call(step: _Step, task_folder: Path, where: str) -> tuple[str, dict[str, str | None]]:
    if step.bash:
        return "bash", {"command": step.bash}
    if step.read:
        return "read_file", {"path": step.read}
    if step.edit:
        return "edit_file", {"path": step.edit, "old": step.old, "new": step.new}
    content = step.content or ""
    if step.source:
        content = read_text(_inside(task_folder, step.source, "file", f"{where}: source"), newline="")
    for old, new in step.replace:
        if (count := content.count(old)) != 1:
            raise UserError(f"{where}: replace: {old[:80]!r} occurs {count} times, and must occur once")
        content = content.replace(old, new)
    return "write_file", {"path": step.write, "content": content}
