"""Options and output that the commands share."""

import json
from enum import StrEnum
from typing import Annotated, Any

import typer


class Format(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")]


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" or (c > "\x9f" and c.isspace()) else ascii(c)[1:-1] for c in text)


def show(format: Format, data: Any, text: str) -> None:
    typer.echo(json.dumps(data, indent=2, allow_nan=False) if format is Format.json else printable(text))
