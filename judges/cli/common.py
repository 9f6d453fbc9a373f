"""Options and output that the commands share."""

import json
import re
from enum import StrEnum
from typing import Annotated, Any

import typer


class Format(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")]


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot drive a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", _spelt_out, text)


def _spelt_out(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


def show(format: Format, data: Any, text: str) -> None:
    typer.echo(json.dumps(data, indent=2, allow_nan=False) if format is Format.json else printable(text))
