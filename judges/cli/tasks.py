"""`judges check`, `judges validate` and `judges tasks`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from judges.cli.common import Format, FormatOption, show

app = typer.Typer()

SandboxOption = Annotated[
    Literal["auto", "bubblewrap", "nono", "none"], typer.Option(help='How commands are confined; "none" is unconfined.')
]


@app.command()
def check(task: Path, workspace: Path, sandbox: SandboxOption = "auto", format: FormatOption = Format.text) -> None:
    """Run a task's hidden checks on one workspace, and print the truth."""
    from judges import truth
    from judges.truth.wording import truth_text

    found = truth.check(task, workspace, sandbox=sandbox)
    details = {name: result.detail for name, result in found.criteria.items()}
    show(format, {"truth": found.value, "criteria": found.values, "details": details}, truth_text(found))


@app.command()
def validate(
    tasks: Annotated[list[Path], typer.Argument(help="Task folders, or folders of them.")],
    runs: Annotated[int, typer.Option(min=1, help="How many times each check runs, to see that it is stable.")] = 3,
    steps: Annotated[bool, typer.Option("--show", help="Print each case's steps, output and failed criteria.")] = False,
    sandbox: SandboxOption = "auto",
    format: FormatOption = Format.text,
) -> None:
    """Find out whether each task's checks can be trusted. Exit status 1 if any cannot."""
    from judges import truth
    from judges.progress import progress_bar
    from judges.truth.wording import validation_text

    with progress_bar("Validating") as progress:
        found = truth.validate(tasks, runs=runs, sandbox=sandbox, progress=progress)
    show(format, found.to_json(steps), validation_text(found, steps))
    raise typer.Exit(0 if found.ok else 1)


makers = typer.Typer(help="Make task folders from a public suite or a repository.", no_args_is_help=True)
app.add_typer(makers, name="tasks")

OutOption = Annotated[Path, typer.Option(help="The folder to write the tasks in.")]


@makers.command()
def from_humaneval(
    problems: Annotated[Path, typer.Argument(help="JSON Lines, plain or .gz: HumanEval, HumanEval+ or MBPP+.")],
    out: OutOption,
    solutions: Annotated[Path | None, typer.Option(help="JSON Lines of solutions. Each becomes a case.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for a check: 4, or 60 for a plus suite.")] = None,
    format: FormatOption = Format.text,
) -> None:
    """Make a task of each problem in a HumanEval-format file."""
    from judges.tasks.suites import write_tasks

    folders = write_tasks(problems, out, solutions, timeout=timeout)
    show(format, {"tasks": [folder.name for folder in folders]}, f"Tasks written to {out}: {len(folders)}")


@makers.command()
def from_git(
    repo: Path,
    out: OutOption,
    revisions: Annotated[str, typer.Option(help="A branch, or a range such as v1.0..main.")] = "HEAD",
    limit: Annotated[int, typer.Option(min=1, help="How many commits that change tests and code to try.")] = 20,
    python: Annotated[Path | None, typer.Option(help="An interpreter with pytest and the project's packages.")] = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds that one commit's tests may take.")] = 120,
    sandbox: SandboxOption = "auto",
    format: FormatOption = Format.text,
) -> None:
    """Make validated tasks from commits whose pytest tests go from failing to passing. Exit status 1 if none."""
    from judges.interop.sources.from_git import from_git as mine
    from judges.progress import progress_bar

    with progress_bar("Trying commits") as progress:
        mined = mine(
            repo,
            out,
            revisions=revisions,
            limit=limit,
            python=python,
            timeout=timeout,
            sandbox=sandbox,
            progress=progress,
        )
    lines = [*map(str, mined.tasks), *(f"skipped {commit}: {cause}" for commit, cause in mined.skipped.items())]
    tried = len(mined.tasks) + len(mined.skipped)
    lines.append(f"Commits that change both tests and code: {tried} tried, {len(mined.tasks)} made into tasks.")
    show(format, {"tasks": [task.name for task in mined.tasks], "skipped": mined.skipped}, "\n".join(lines))
    raise typer.Exit(0 if mined.tasks else 1)
