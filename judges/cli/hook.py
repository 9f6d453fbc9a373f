"""`judges hook`."""

import atexit
import gc
import json
import os
import select
import sys
from collections import deque
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

import typer

from judges.cli.common import Format, FormatOption, printable, show

app = typer.Typer()

EVENT_WAIT_SECONDS = 2
GARBAGE_THRESHOLD = 500_000
HOW_TO_INSTALL = (
    "Paste this into .claude/settings.json, or into .codex/hooks.json and trust it in /hooks. "
    "`judges hook --outcomes 10` shows what came of the last stops."
)


@app.command()
def hook(
    run: Annotated[Path | None, typer.Option("--from", help="The run in which the judge was measured.")] = None,
    judge: Annotated[str | None, typer.Option(help="NAME or NAME[tuned]; by default the run's pick.")] = None,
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
    trust: Annotated[bool, typer.Option("--trust", help="Let the run import code, and name the address.")] = False,
    threshold: Annotated[float | None, typer.Option(help="Accept above this confidence.")] = None,
    false_accept_cost: Annotated[float | None, typer.Option(help="The cost of shipping broken work.")] = None,
    false_reject_cost: Annotated[float | None, typer.Option(help="The cost of going without good work.")] = None,
    money_weight: Annotated[float | None, typer.Option(help="The cost of a dollar spent on models.")] = None,
    max_false_accept_rate: Annotated[float | None, typer.Option(help="A ceiling, such as 0.05.")] = None,
    base_rate: Annotated[float | None, typer.Option(help="The share of claims that are really done.")] = None,
    outcomes: Annotated[int | None, typer.Option(min=1, help="Print what came of the last so many stops.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Run a measured judge as a Stop hook. With no event on standard input, print the settings to paste."""
    if outcomes:
        return _show_outcomes(outcomes, format)
    if run is None:
        raise typer.BadParameter("name the run in which the judge was measured", param_hint="--from")

    # The agent waits for this process, which mostly loads modules. Looking for garbage among them is time lost.
    gc.set_threshold(GARBAGE_THRESHOLD)
    atexit.register(gc.freeze)

    from judges.deployment import hook as stop
    from judges.deployment.function import deploy
    from judges.sandbox import Environment

    interpreter = Path(os.path.abspath(python)) if python else None
    folders = tuple(folder.resolve() for folder in read_only or ())
    costs = {"false_accept_cost": false_accept_cost, "false_reject_cost": false_reject_cost}
    costs |= {"money_weight": money_weight, "max_false_accept_rate": max_false_accept_rate, "base_rate": base_rate}
    options: dict[str, Any] = {name: value for name, value in costs.items() if value is not None}
    options |= {"model": model, "base_url": base_url, "api_key_env": api_key_env, "threshold": threshold}

    def prepare() -> stop.Hook:
        deployed = deploy(run, judge, trust=trust, **options)
        deployed = replace(deployed, budget=budget or deployed.budget)
        environment = Environment(python=interpreter, read_only=folders)
        return stop.Hook(deployed, goal, rubric, check, base, deadline, environment)

    has_input = not sys.stdin.isatty() and select.select([sys.stdin], [], [], EVENT_WAIT_SECONDS)[0]
    if event := sys.stdin.buffer.read().strip() if has_input else b"":
        return typer.echo(json.dumps(stop.respond(event, prepare, judge or "")))
    # The choice is written out, so that no stop waits for the analysis.
    chosen = prepare().deployed
    given: dict[str, Any] = {"from": run.resolve(), "judge": chosen.name, "threshold": chosen.threshold}
    given |= {"goal": goal, "rubric": rubric, "check": check, "base": base, "deadline": deadline}
    given |= {"budget": chosen.budget, "python": interpreter}
    given |= {"model": model, "base-url": base_url, "api-key-env": api_key_env}
    arguments = [f"--{name}={value}" for name, value in given.items() if value is not None]
    arguments += [*(f"--read-only={each}" for each in folders), *(["--trust"] if trust else [])]
    if format is Format.text:
        typer.echo(printable(f"The judge is {chosen.name}. {HOW_TO_INSTALL}"), err=True)
    typer.echo(json.dumps(stop.settings(arguments, deadline), indent=2))


def _show_outcomes(number: int, format: Format) -> None:
    import msgspec

    from judges.deployment import state

    stops = deque(state.recorded(), maxlen=number)
    lines = [
        f"{each.time}  {each.folder}  {each.judge}: {each.result}\n{indent(each.reason, '    ')}" for each in stops
    ]
    show(
        format, msgspec.to_builtins(list(stops)), "\n".join(lines) or f"No stop is recorded in {state.outcomes_file()}."
    )
