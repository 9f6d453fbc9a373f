"""All that an agent or a judge may know about a task."""

from dataclasses import dataclass
from typing import Annotated

from judges.tasks.files import UnlessNone
from judges.tasks.rubric import Rubric


@dataclass(frozen=True, slots=True)
class Brief:
    """A task's goal and requirements, without its checks."""

    goal: str
    deliverables: tuple[str, ...] = ()
    visible_check: str | None = None
    rubric: Rubric = Rubric("", ())  # noqa: RUF009 (frozen)
    browser: bool = False
    requirements: str | None = None
    """The Markdown that `render` shows, when it is not the rubric's own text."""
    visible_check_timeout: Annotated[float | None, UnlessNone] = None
    """Seconds that the visible check may take on right work, if the task says."""

    def render(self) -> str:
        """The request as Markdown."""
        parts = [self.goal]
        if self.deliverables:
            parts += ["## Deliverables", "\n".join(f"- {path}" for path in self.deliverables)]
        if requirements := self.rubric.text if self.requirements is None else self.requirements:
            parts += ["## Requirements", requirements]
        return "\n\n".join(parts)
