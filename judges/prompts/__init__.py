"""Prompts, kept as Jinja templates beside this file. Whoever uses one can be given another text for it."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, ClassVar, Self

from jinja2 import StrictUndefined, Template, TemplateError, meta
from jinja2.sandbox import SandboxedEnvironment
from pydantic import BaseModel, ConfigDict, model_validator

from judges.errors import UserError

SECTIONS = "goal|rubric|transcript|user|agent|tool_call|tool_result|diff|workspace_file|findings|feedback"
SECTION_TAG = re.compile(rf"<(?=\s*/?\s*(?:{SECTIONS})(?![\w-]))", re.IGNORECASE)


def quoted(text: str) -> str:
    """Text that cannot open or close a section of a prompt. Other markup is left, so that code stays readable."""
    return SECTION_TAG.sub("&lt;", text)


@cache
def bundled_prompt(name: str) -> str:
    """The template that ships under this name."""
    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8")


@cache
def _environment() -> SandboxedEnvironment:
    # Sandboxed, because a replay takes its templates from someone else's run.
    environment = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["quoted"] = quoted
    return environment


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    return _environment().from_string(source)


def _variables(source: str) -> set[str]:
    return meta.find_undeclared_variables(_environment().parse(source))


class Prompted(BaseModel):
    """Settings that include prompts. The texts in force are part of the recorded identity."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    prompt_names: ClassVar[tuple[str, ...]] = ()

    prompts: dict[str, str] = {}
    """Replacements for the bundled prompts, by name."""

    @model_validator(mode="after")
    def _check_prompts(self) -> Self:
        for name, source in self.prompts.items():
            if name not in self.prompt_names:
                raise ValueError(f"prompts.{name} is not among its prompts: {', '.join(self.prompt_names)}")
            try:
                _compiled(source)
            except TemplateError as error:
                raise ValueError(f"prompts.{name}: {error}") from error
            known = _variables(bundled_prompt(name))
            if unknown := _variables(source) - known:
                raise ValueError(f"prompts.{name} uses {sorted(unknown)}, and is given only {sorted(known)}")
        return self

    def prompt_texts(self) -> dict[str, str]:
        """The template in force for each of its prompts."""
        return {name: bundled_prompt(name) for name in self.prompt_names} | self.prompts

    def prompt(self, name: str, /, **values: Any) -> str:
        """Render the template in force."""
        try:
            return _compiled(self.prompts.get(name, bundled_prompt(name))).render(values).strip()
        except TemplateError as error:
            raise UserError(f"prompts.{name}: {error}") from error
