"""`judges import`."""

from pathlib import Path
from typing import Annotated

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()


@app.command("import")
def import_(
    out: Annotated[Path, typer.Option("--out", help="The import's folder. What it already holds is kept.")],
    paths: Annotated[list[Path] | None, typer.Argument(help="Log files, or folders of them.")] = None,
    labels: Annotated[Path | None, typer.Option(help="A table with the columns truth, and item or task.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="Map a column of the table, as truth=resolved.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Import other agents' logs, to label and judge them."""
    from judges.interop.logs import import_logs
    from judges.interop.logs.summary import describe

    columns = {ours.strip().lower(): theirs for ours, _, theirs in (each.partition("=") for each in column or ())}
    if columns.keys() - {"item", "task", "truth"} or not all("=" in each for each in column or ()):
        raise typer.BadParameter("write item=NAME, task=NAME or truth=NAME", param_hint="--column")
    summary = import_logs(paths or (), out, labels=labels, columns=columns).to_dict()
    show(format, summary, describe(summary))
