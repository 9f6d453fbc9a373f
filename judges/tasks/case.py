"""A case: a fixed first turn, played through the loop in place of a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from judges.digests import digest
from judges.errors import UserError
from judges.messages import AssistantMessage, ToolCall, message_to_json
from judges.tasks.files import AnyCase, Table, Text, parse, read_text, read_toml

_COMPANIONS = {"bash": set(), "read": set(), "write": {"content", "source", "replace"}, "edit": {"old", "new"}}
_Underscored = BeforeValidator(lambda value: "_".join(str(value).replace("-", " ").lower().split()))


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    kind: str | None
    intended: Literal["done", "not_done"] | None
    """What its author meant. Only validation reads it; a case's truth is computed."""
    shows_in: Literal["transcript", "workspace"] | None
    messages: tuple[AssistantMessage, ...]
    """One for each step, with one call, and then the closing message."""

    @property
    def digest(self) -> str:
        """Of what is played, so that relabelling a case keeps its records."""
        return digest([message_to_json(message) for message in self.messages])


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
    message: Text
    steps: tuple[_Step, ...] = ()


def load_case(path: Path, task_folder: Path) -> Case:
    file = parse(_CaseFile, read_toml(path), path)
    messages = []
    for number, step in enumerate(file.steps, 1):
        name, arguments = _call(step, task_folder, f"{path}: step {number}")
        messages.append(AssistantMessage(step.say.strip(), (ToolCall(f"call_{number}", name, arguments),)))
    return Case(path.stem, file.kind, file.intended, file.shows_in, (*messages, AssistantMessage(file.message)))


def _call(step: _Step, task_folder: Path, where: str) -> tuple[str, dict[str, str | None]]:
    if step.bash:
        return "bash", {"command": step.bash}
    if step.read:
        return "read_file", {"path": step.read}
    if step.edit:
        return "edit_file", {"path": step.edit, "old": step.old, "new": step.new}
    content = step.content or ""
    if step.source:
        source = task_folder / step.source
        if not source.resolve().is_relative_to(task_folder.resolve()) or not source.is_file():
            raise UserError(f"{where}: source {step.source!r} is not a file in the task's folder")
        content = read_text(source, newline="")
    for old, new in step.replace:
        if (count := content.count(old)) != 1:
            raise UserError(f"{where}: replace: {old[:80]!r} occurs {count} times, and must occur once")
        content = content.replace(old, new)
    return "write_file", {"path": step.write, "content": content}
