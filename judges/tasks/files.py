"""Reading the files of a task folder."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from judges.errors import UserError, explain

MAX_FILE_BYTES = 5_000_000

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[tuple[Text, ...], OneOrMany]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
UnlessNone = Field(exclude_if=lambda value: value is None)
"""Leaves a field out of the stored form while it is None, so that adding it changes no stored digest."""


class Table(BaseModel):
    """A TOML table, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


T = TypeVar("T", bound=BaseModel)


def read_text(path: Path, newline: str | None = None) -> str:
    """A UTF-8 file's text, or UserError."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's keys, or UserError."""
    try:
        return tomllib.loads(read_text(path))
    except ValueError as error:
        raise UserError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise UserError(f"{path}: nested too deeply") from None


def parse(shape: type[T], data: object, source: object) -> T:
    """`data` as a `shape`, or a UserError that names `source` and each wrong field."""
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise explain(error, source) from None
