"""The report as 80 columns of plain text: the decision on one screen, or everything."""

import io
from collections.abc import Iterable
from dataclasses import replace

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from judges.report import sections, side_by_side
from judges.report.explanations import explanation, explanations
from judges.report.findings import Findings
from judges.report.layout import ReportTable
from judges.report.rounds import rounds_sentence
from judges.report.words import counted, listing, one_line, percent

WIDTH = 80
SCREEN = 29
"""Lines. The command adds one, with the page's path."""
MOST_JUDGES, FEWEST_JUDGES = 12, 3
MOST_ROWS = 40
"""Of one table in the full report."""
MOST_ROWS_WITH_DETAILS = 10
PAGE_ONLY = ("faults", "breakdowns")
"""Too wide or too long for a terminal."""


def text_of(findings: Findings, *, full: bool = False) -> str:
    """The decision comes first. `full` adds every note and table. Answers to further questions are always there."""
    decision = _decision(findings)
    if full:
        return _printed([decision, *_everything(findings)])
    overview, changes = sections.overview(findings), list[RenderableType](side_by_side.summary(findings))
    # The notes give way first, from the last, and then the table's rows.
    sizes = [(MOST_JUDGES, notes) for notes in range(min(len(findings.notes), SCREEN), 0, -1)]
    for judges, notes in [*sizes, *((judges, 0) for judges in range(MOST_JUDGES, FEWEST_JUDGES - 1, -1))]:
        text = _printed([decision, changes, *_summary(findings, overview, judges, notes)])
        if len(text.splitlines()) <= SCREEN:
            break
    return "\n\n".join(filter(None, [text, _printed(map(_titled, sections.answers(findings).values()))]))


def _printed(blocks: Iterable[list[RenderableType]]) -> str:
    page = io.StringIO()
    console = Console(file=page, width=WIDTH, color_system=None, force_jupyter=False, force_terminal=False)
    for block in filter(None, blocks):
        for part in filter(None, block):
            console.print(Text(one_line(part)) if isinstance(part, str) else part)
        console.print()
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines()).rstrip()


def _decision(findings: Findings) -> list[RenderableType]:
    lines: list[RenderableType] = []
    for choice in findings.comparison.recommendations:
        what = choice.pick and explanation(findings, choice.pick)
        lines.append(f"{choice.headline} ({what})" if what else choice.headline)
        lines += [" ".join([*choice.grounds, choice.unit]), rounds_sentence(findings, choice.pick)]
    return [*lines, *(f"Warning: {warning}" for warning in findings.warnings)]


def _summary(findings: Findings, overview: ReportTable, judges: int, notes: int) -> list[list[RenderableType]]:
    shown = replace(overview, rows=overview.rows[:judges])
    key = " * Shares the agent's model or conversation." * any(row[0].text.endswith(" *") for row in shown.rows)
    rest = {
        "more judge": len(overview.rows) - len(shown.rows),
        "more note" if notes else "note": len(findings.notes) - notes,
    }
    more = listing([*(counted(number, noun) for noun, number in rest.items() if number), "every table"])
    rate = findings.comparison.recommendation.base_rate
    base_rate = "" if rate is None else f" {percent(rate)} of first claims are taken to be really done."
    return [
        [_grid(shown, details=False), shown.caption + key] if shown.rows else [],
        [
            findings.scope + base_rate,
            *_listed("", findings.notes[:notes]),
            f"`judges {'report' if findings.runs else 'score'} --full` adds {more}.",
        ],
    ]


def _everything(findings: Findings) -> list[list[RenderableType]]:
    explained = [f"{', '.join(judges)}: {text}" for text, judges in explanations(findings).items()]
    tables = [table for name, table in sections.every_table(findings).items() if name not in PAGE_ONLY]
    return [
        [findings.scope, findings.assumptions],
        _listed("Who is compared", explained),
        _listed("Notes", findings.notes),
        *map(_titled, tables),
    ]


def _listed(title: str, lines: list[str]) -> list[RenderableType]:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row("-", Text(one_line(line)))
    return [title, grid] if lines else []


def _titled(table: ReportTable) -> list[RenderableType]:
    shown = replace(table, rows=table.rows[:MOST_ROWS])
    cut = f" The first {MOST_ROWS} of {len(table.rows):,} rows; --export csv has them all." * (shown != table)
    return [table.title, _grid(shown, details=len(shown.rows) <= MOST_ROWS_WITH_DETAILS), table.caption + cut]


def _grid(table: ReportTable, details: bool) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, safe_box=False)
    for number, header in enumerate(table.headers):
        # Names wrap before numbers do, and nothing is ever cut short.
        numeric = number >= table.names
        widest = max(len(row[number].text) for row in table.rows)
        least = min(widest, 16) if numeric and len(table.headers) <= 6 else None
        grid.add_column(Text(header), justify="right" if numeric else "left", min_width=least, overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(f"{cell.text}\n{cell.detail}" if cell.detail and details else cell.text) for cell in row))
    return grid
