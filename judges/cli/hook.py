"""`judges hook`."""

import json
import os
import select
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from judges.cli.common import Format, FormatOption

app = typer.Typer()

EVENT_WAIT_SECONDS = 2


@app.command()
def hook(
    run: Annotated[Path, typer.Option("--from", help="The run in which the judge was measured.")],
    judge: Annotated[str | None, typer.Option(help="By default the only one, or the recommended one.")] = None,
    goal: Annotated[Path | None, typer.Option(help="A file in the project; by default the latest request.")] = None,
    rubric: Annotated[Path | None, typer.Option(help="A Markdown file in the project.")] = None,
    check: Annotated[str | None, typer.Option(help="The visible check's command.")] = None,
    base: Annotated[str, typer.Option(help="The git revision that the diff is taken from.")] = "HEAD",
    deadline: Annotated[float, typer.Option(min=0.1, help="Seconds for one verdict.")] = 300,
    budget: Annotated[int | None, typer.Option(min=1, max=20, help="Verdicts for one request.")] = None,
    python: Annotated[Path | None, typer.Option(help="The project's interpreter, for the judge's commands.")] = None,
    read_only: Annotated[list[Path] | None, typer.Option(help="A folder that those commands may read.")] = None,
    model: Annotated[str | None, typer.Option(help="Another model than the measured one.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The model's address.")] = None,
    api_key_env: Annotated[str | None, typer.Option(help="The variable with the key for a base URL.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Run a measured judge as a Stop hook. With no event on standard input, print the settings to paste."""
    from judges.deployment import hook as stop
    from judges.deployment.function import deploy
    from judges.sandbox import Environment

    interpreter = Path(os.path.abspath(python)) if python else None
    folders = tuple(folder.resolve() for folder in read_only or ())

    def prepare() -> stop.Hook:
        deployed = deploy(run, judge, model=model, base_url=base_url, api_key_env=api_key_env)
        environment = Environment(python=interpreter, read_only=folders)
        return stop.Hook(deployed, goal, rubric, check, base, deadline, budget, environment)

    has_input = not sys.stdin.isatty() and select.select([sys.stdin], [], [], EVENT_WAIT_SECONDS)[0]
    if event := sys.stdin.buffer.read().strip() if has_input else b"":
        try:
            output = prepare().respond(stop.read_event(event))
        except Exception as error:
            output = stop.failure(str(error) or type(error).__name__)
        typer.echo(json.dumps(output))
        return
    given: dict[str, Any] = {"from": run.resolve(), "judge": prepare().deployed.name, "goal": goal, "rubric": rubric}
    given |= {"check": check, "base": base, "deadline": deadline, "budget": budget, "python": interpreter}
    given |= {"model": model, "base-url": base_url, "api-key-env": api_key_env}
    arguments = [f"--{name}={value}" for name, value in given.items() if value is not None]
    if format is Format.text:
        typer.echo("Paste this into .claude/settings.json, or into .codex/hooks.json and trust it in /hooks.", err=True)
    typer.echo(
        json.dumps(stop.settings([*arguments, *(f"--read-only={each}" for each in folders)], deadline), indent=2)
    )
