"""`judges report` and `judges score`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from judges.cli.common import Format, FormatOption, printable, show

if TYPE_CHECKING:
    from judges.analysis import Preferences
    from judges.report.findings import Findings
    from judges.results.run import Run

app = typer.Typer()

EXPORTS = "html, csv, parquet, json, markdown, latex, svg, pdf, methods or all"


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those that both commands take."""

    false_accept_cost: Annotated[float, typer.Option(help="The cost of shipping broken work.")] = 1.0
    false_reject_cost: Annotated[float, typer.Option(help="The cost of going without good work.")] = 1.0
    money_weight: Annotated[float, typer.Option(help="The cost of a dollar spent on models, in the same unit.")] = 0.0
    max_false_accept_rate: Annotated[float | None, typer.Option(help="A ceiling, such as 0.05.")] = None
    base_rate: Annotated[float | None, typer.Option(help="The share of claims really done in production.")] = None
    fallback: Annotated[str, typer.Option(help="What an abstention or error becomes: reject or accept.")] = "reject"
    loss_margin: Annotated[float | None, typer.Option(help="Pick a cheaper judge shown to lose at most this.")] = None
    margin: Annotated[float | None, typer.Option(help="Test whether judges are worse by less than this.")] = None
    plan_gap: Annotated[list[float] | None, typer.Option(help="Give the tasks needed to find this gap.")] = None
    plan_tasks: Annotated[list[int] | None, typer.Option(min=1, help="Give the gap that so many tasks find.")] = None
    measure: Annotated[str, typer.Option(help="For --margin and plans; or false_accept_rate, false_reject_rate.")] = (
        "accuracy"
    )
    production: Annotated[Path | None, typer.Option(help="Unlabelled verdicts, whose pass rate is corrected.")] = None
    fail_if: Annotated[list[str] | None, typer.Option(help="Exit with 1 if, say, 'grader.accuracy < 90%'.")] = None
    export: Annotated[list[str] | None, typer.Option(help=f"Write {EXPORTS}; may be repeated.")] = None
    out: Annotated[Path | None, typer.Option(help="The folder for --export.")] = None
    full: Annotated[bool, typer.Option("--full", help="Print every note and table, and not one screen.")] = False
    format: FormatOption = Format.text

    def preferences(self) -> "Preferences":
        """The options that bear on the recommendation."""
        from judges.analysis import Preferences

        given = {field.name: getattr(self, field.name) for field in fields(Preferences)}
        given["fallback"] = self.fallback.lower()
        return Preferences(**given)


def command_with_options(function: Callable[..., None]) -> None:
    """Register a command whose `**shared` are the fields of `Options`."""
    *own, _ = inspect.signature(function).parameters.values()
    parameters = [*own, *inspect.signature(Options).parameters.values()]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command()(function)


@command_with_options
def report(
    folders: Annotated[list[Path], typer.Argument(help="A run, or several to set side by side, the baseline first.")],
    page: Annotated[bool, typer.Option(help="Write report.html.")] = True,
    **shared: Any,
) -> None:
    """Compare the judges of a run, or runs side by side, from their records alone."""
    from judges.report.findings import Findings
    from judges.results.run import Run

    options, runs = Options(**shared), [Run(folder) for folder in folders]
    findings = Findings.of_runs(runs, options.preferences())
    home, exports = runs[0].folder, runs[0].folder / "exports"
    if len(runs) > 1:  # Each run keeps its own page.
        home = exports = options.out or runs[-1].folder / f"against-{runs[0].folder.resolve().name}"
    _present(findings, options, exports, page_folder=home if page else None)


@command_with_options
def score(
    table: Path,
    column: Annotated[list[str] | None, typer.Option(help="Your header for a column, as task=Header.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    **shared: Any,
) -> None:
    """Compare judges from a table with the columns task, judge, verdict and truth."""
    from judges.errors import UserError
    from judges.interop.tables import read_verdicts
    from judges.report.findings import Findings

    options, headers = Options(**shared), dict[str, str]()
    for mapping in column or ():
        name, _, header = (part.strip() for part in mapping.partition("="))
        if not header or headers.setdefault(name.lower(), header) != header:
            raise UserError(f"--column {mapping!r}: give each column one header, as in --column task=Ticket")
    preferences, verdicts = options.preferences(), read_verdicts(table, headers, sheet=sheet)
    try:
        findings = Findings.of_table(verdicts, preferences, table.name)
    except UserError as error:
        raise UserError(f"{table}: {error}") from None
    _present(findings, options, Path(f"{table.stem}-report"), table=table)


def show_run(run: "Run", format: Format) -> None:
    """Print a run's comparison, and write its page."""
    from judges.report.findings import Findings

    _present(Findings.of_run(run), Options(format=format), run.folder, page_folder=run.folder)


def _present(
    findings: "Findings", options: Options, exports: Path, *, page_folder: Path | None = None, table: Path | None = None
) -> None:
    from judges.report.exports import export
    from judges.report.gates import Gate, failures

    failed = failures([Gate.parse(text) for text in options.fail_if or ()], findings)
    findings = replace(findings, answers=_answers(findings, options))
    inputs = [path for path in (table, options.production) if path]
    formats = options.export or (["html"] if options.out else [])
    written = export(findings, options.out or exports, formats, keep=inputs)
    path = page_folder / "report.html" if page_folder else None
    if path and path not in written:
        path = _write_page(findings, path.parent)
    if options.format is Format.json:
        paths = {"report": path and str(path), "exports": list(map(str, written))}
        show(options.format, findings.to_dict() | paths | {"failed": failed}, "")
    else:
        from judges.report.terminal import text_of

        lines = [f"Report: {path}"] * bool(path) + [f"Wrote {each}" for each in written if each != path]
        show(options.format, None, "\n".join([text_of(findings, full=options.full), *lines]))
    for line in failed:
        typer.echo(printable(f"Failed: {line}"), err=True)
    if failed:
        raise typer.Exit(1)


def _answers(findings: "Findings", options: Options) -> dict[str, Any]:
    from judges import analysis

    verdicts, measure, answers = findings.verdicts, options.measure.lower().replace("-", "_"), {}
    if options.margin is not None:
        answers["non_inferiority"] = analysis.non_inferiority(verdicts, options.margin, measure=measure)
    if options.plan_gap:
        answers["tasks_needed"] = analysis.tasks_needed(verdicts, options.plan_gap, measure=measure)
    if options.plan_tasks:
        answers["detectable_gap"] = analysis.detectable_gap(verdicts, options.plan_tasks, measure=measure)
    if options.production:
        from judges.interop import spellings
        from judges.interop.sheets import read_sheet

        live = read_sheet(options.production, ["judge", "verdict"])
        live["verdict"] = spellings.verdicts(live["verdict"], options.production)
        answers["corrected_pass_rate"] = analysis.corrected_pass_rate(verdicts, live)
    return answers


def _write_page(findings: "Findings", folder: Path) -> Path | None:
    from judges.report.exports import export

    try:
        return export(findings, folder, ["html"])[0]
    except OSError as error:
        advice = "--export html --out FOLDER puts it elsewhere"
        typer.echo(printable(f"{folder}: report.html was not written ({error.strerror}); {advice}"), err=True)
        return None
