"""`judges tasks from-harbor`."""

import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer

from judges.cli.common import Format, FormatOption, show


def from_harbor(
    folder: Annotated[Path, typer.Argument(help="A Harbor task, or a folder of them.")],
    out: Annotated[Path, typer.Option(help="The folder to write the tasks in.")],
    key: Annotated[str | None, typer.Option(help="Which reward counts: `reward`, or the only one there is.")] = None,
    pass_mark: Annotated[float, typer.Option(help="The least reward that counts as done.")] = 1.0,
    network: Annotated[
        Literal["none", "checks", "all"],
        typer.Option(
            case_sensitive=False, help="Who may use the network: nobody, verifiers, or also agents and judges."
        ),
    ] = "none",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only read the folders; build and write nothing.")] = False,
    format: FormatOption = Format.text,
) -> None:
    """Make a task of each Harbor task whose solution earns its full reward. Exit status 1 if none."""
    from judges.interop.sources import harbor
    from judges.progress import progress_bar

    with progress_bar("Trying solutions") as progress:
        made = harbor.from_harbor(
            folder, out, key=key, pass_mark=pass_mark, network=network, dry_run=dry_run, progress=progress
        )
    lines = [f"refused {name}: {textwrap.indent(cause, '    ').lstrip()}" for name, cause in made.refused.items()]
    outcome = "can be tried" if dry_run else f"written to {out}"
    lines.append(f"Harbor tasks: {len(made.tasks)} {outcome}, {len(made.refused)} refused.")
    show(format, {"tasks": made.tasks, "refused": made.refused}, "\n".join(lines))
    raise typer.Exit(0 if made.tasks else 1)
