"""`judges reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()


@app.command()
def reproduce(
    name: Annotated[str, typer.Argument(help="reflexion, devai, ice-score or tau-bench.")],
    source: Annotated[Path | None, typer.Option("--from", help="A folder with the study's files; no download.")] = None,
    mirror: Annotated[str | None, typer.Option(help="An address in place of GitHub's host of raw files.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Recompute a published comparison from its raw files."""
    from judges.interop import studies

    result = studies.reproduce(name, source, mirror=mirror)
    show(format, result.to_dict(), str(result))
