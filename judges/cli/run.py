"""`judges init`, `run`, `replay` and `demo`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judges.cli.common import Format, FormatOption, printable, show

if TYPE_CHECKING:
    from judges.results.run import Run

app = typer.Typer()

OWN_MODEL = "judges demo --model anthropic:claude-sonnet-5-6 --out runs/mine"

Out = Annotated[Path, typer.Option("--out", help="The run's folder.")]
Model = Annotated[str | None, typer.Option(help="The agent's model, such as anthropic:claude-sonnet-5-6.")]
BaseUrl = Annotated[str | None, typer.Option(help="The address of a compatible: model.")]
Report = Annotated[bool, typer.Option(help="Print the comparison and write report.html.")]


@app.command()
def init(folder: Path, format: FormatOption = Format.text) -> None:
    """Write a small working experiment and task to edit."""
    from judges.experiment.starters import init

    path = init(folder)
    show(format, {"experiment": str(path)}, f"Wrote {path}. Next:\n  judges run {path} --out {folder / 'run'}")


@app.command()
def run(
    experiment: Path,
    out: Annotated[Path | None, typer.Option("--out", help="The run's folder. An existing run is resumed.")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    split: Annotated[str | None, typer.Option(help="Run only the tasks of this split, such as dev.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run only the tasks that match; may be repeated.")] = None,
    reuse: Annotated[Path | None, typer.Option(help="Another run, whose replies serve where nothing changed.")] = None,
    max_cost: Annotated[float | None, typer.Option(min=0, help="US dollars that the run may spend in all.")] = None,
    concurrency: Annotated[int | None, typer.Option(min=1, max=4096, help="Episodes in flight.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate calls and cost, and run nothing.")] = False,
    report: Report = True,
    format: FormatOption = Format.text,
) -> None:
    """Run an experiment, or resume it."""
    from judges.experiment.file import load_experiment
    from judges.runner.running import run

    given = {"max_cost": max_cost, "concurrency": concurrency, "split": split, "only": tuple(only) if only else None}
    settings = load_experiment(experiment, model=model, base_url=base_url)
    settings = settings.model_copy(update={name: value for name, value in given.items() if value is not None})
    if dry_run:
        from judges.runner.estimates import describe, estimate

        figures = estimate(settings)
        show(format, figures, describe(figures))
    else:
        folder = out or Path("runs") / experiment.resolve().stem
        _finish(run(settings, folder, reuse=reuse, scheduler=scheduler), report, format)


@app.command()
def replay(
    recorded: Path,
    out: Out,
    task: Annotated[list[str] | None, typer.Option(help="Replay only this task; may be repeated.")] = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="Let the run import modules, read folders and use the network.")
    ] = False,
    report: Report = True,
    format: FormatOption = Format.text,
) -> None:
    """Play a run again from its records, with no key."""
    from judges.runner.running import replay

    _finish(replay(recorded, out, only=task or (), trust=trust), report, format)


@app.command()
def demo(
    out: Out = Path("runs/demo"), model: Model = None, base_url: BaseUrl = None, format: FormatOption = Format.text
) -> None:
    """Replay the reference study with no key or, given --model, run it on that model."""
    from judges.runner.reference import demo

    shown = demo(out, model=model, base_url=base_url)
    in_text = format is Format.text
    typer.echo(textwrap.fill(shown.summary, 80) + "\n", err=not in_text)
    _finish(shown.run, True, format)
    if in_text and not model:
        typer.echo(f"\nTo run the same study on your own model:\n  {OWN_MODEL}")
    if shown.differing:
        raise typer.Exit(1)


def _finish(run: "Run", report: bool, format: Format) -> None:
    status = run.status
    if report and not run.verdicts.empty:
        from judges.cli.report import show_run

        show_run(run, format)
    else:
        data = {"run": str(run.folder), "episodes": status.expected, "finished": status.finished, "notes": status.notes}
        show(format, data, f"{status.finished} of {status.expected} episodes are in {run.folder}")
        for note in status.notes:
            typer.echo(printable(note), err=True)
    if not status.complete:
        raise typer.Exit(1)
