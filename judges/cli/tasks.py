"""`judges check`, `judges validate` and `judges tasks`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from judges.cli.common import Format, FormatOption, show
from judges.cli.harbor import from_harbor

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
PythonOption = Annotated[Path | None, typer.Option(help="An interpreter with the packages that the tests need.")]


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
    python: PythonOption = None,
    setup: Annotated[str | None, typer.Option(help="A command that installs packages into $DEPENDENCIES.")] = None,
    read_only: Annotated[list[Path] | None, typer.Option(help="A further folder that commands may read.")] = None,
    test_command: Annotated[
        str | None, typer.Option(help="In place of pytest: a command that writes JUnit XML to $REPORT. Takes {files}.")
    ] = None,
    test_files: Annotated[
        list[str] | None, typer.Option(help="Which files are the tests, as a line of a .gitignore.")
    ] = None,
    visible_check: Annotated[str | None, typer.Option(help="The test command that agents and judges know.")] = None,
    model: Annotated[str | None, typer.Option(help="A provider:name that rewrites each goal from its tests.")] = None,
    base_url: Annotated[str | None, typer.Option(help="That model's server.")] = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds that the whole test suite may take.")] = 120,
    sandbox: SandboxOption = "auto",
    format: FormatOption = Format.text,
) -> None:
    """Make validated tasks from commits whose tests go from failing to passing. Exit status 1 if none."""
    from judges.interop.sources.from_git import from_git as make
    from judges.models import ModelSpec
    from judges.progress import progress_bar
    from judges.tasks.files import parse

    settings = {key: value for key, value in {"model": model, "base_url": base_url}.items() if value}
    with progress_bar("Trying commits") as progress:
        made = make(
            repo,
            out,
            revisions=revisions,
            limit=limit,
            python=python,
            setup=setup,
            read_only=read_only or (),
            test_command=test_command,
            test_files=test_files or (),
            visible_check=visible_check,
            model=parse(ModelSpec, settings, "--model") if settings else None,
            timeout=timeout,
            sandbox=sandbox,
            progress=progress,
        )
    tried = len(made.tasks) + len(made.skipped)
    summary = f"Commits that change both tests and code: {tried} tried, {len(made.tasks)} made into tasks."
    show(format, made.to_json(), "\n".join([*made.lines(), summary]))
    raise typer.Exit(0 if made.tasks else 1)


@makers.command()
def from_swebench(
    rows: Annotated[Path, typer.Argument(help="The instances, as JSON Lines, JSON or Parquet.")],
    out: OutOption,
    predictions: Annotated[Path | None, typer.Option(help="A file of patches. Each becomes a case.")] = None,
    trajectories: Annotated[Path | None, typer.Option(help="A folder of one run's logs. Each becomes a case.")] = None,
    agent: Annotated[str | None, typer.Option(help="Whose run it is. By default, as its files say.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Keep the instances whose id fits this pattern.")] = None,
    repo: Annotated[Path | None, typer.Option(help="A clone to run on, in place of each row's image.")] = None,
    python: PythonOption = None,
    test_command: Annotated[
        str | None, typer.Option(help="With --repo: runs the tests in {files}, {modules} or {modules:FOLDER}.")
    ] = None,
    log_parser: Annotated[str | None, typer.Option(help="SWE-bench's parser for that command's output.")] = None,
    timeout: Annotated[float, typer.Option(min=1, help="Seconds that an instance's tests may take.")] = 1800,
    format: FormatOption = Format.text,
) -> None:
    """Make a task of each SWE-bench instance, with agents' runs as recorded attempts. Exit status 1 if none."""
    from judges.interop.sources.from_swebench import from_swebench as make
    from judges.progress import progress_bar

    with progress_bar("Writing tasks") as progress:
        made = make(
            rows,
            out,
            predictions=predictions,
            trajectories=trajectories,
            agent=agent,
            only=only or (),
            repo=repo,
            python=python,
            test_command=test_command,
            log_parser=log_parser,
            timeout=timeout,
            progress=progress,
        )
    summary = f"Tasks written to {out}: {len(made.tasks)}. Left out: {len(made.skipped)}."
    show(format, made.to_json(), "\n".join([*made.lines(), summary]))
    raise typer.Exit(0 if made.tasks else 1)


makers.command()(from_harbor)
