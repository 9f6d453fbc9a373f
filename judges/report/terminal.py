"""The report as 80 columns of plain text, the answer first."""

import io

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from judges.report import sections
from judges.report.findings import Findings
from judges.report.words import one_line

WIDTH = 80
MOST_ROWS_WITH_COUNTS = 10


def text_of(findings: Findings) -> str:
    page = io.StringIO()
    console = Console(file=page, width=WIDTH, color_system=None, force_jupyter=False, force_terminal=False)

    def say(*paragraphs: str) -> None:
        for paragraph in filter(None, paragraphs):
            console.print(Text(one_line(paragraph)))

    say(f"{findings.headline} {findings.grounds}")
    for warning in findings.warnings:
        say(" ", f"Warning: {warning}")
    say(" ", findings.scope, findings.assumptions)
    for table in (*sections.leading(findings), sections.differences(findings, brief=True), *sections.answers(findings)):
        if table.rows:
            say(" ", table.title)
            console.print(_grid(table))
            say(table.caption)
    if findings.notes:
        say(" ", "Notes")
        notes = Grid.grid(padding=(0, 1))
        notes.add_column()
        notes.add_column(overflow="fold")
        for note in findings.notes:
            notes.add_row("-", Text(one_line(note)))
        console.print(notes)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _grid(table: sections.Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, safe_box=False)
    for number, header in enumerate(table.headers):
        # Names give way to numbers, which never wrap.
        numeric = number >= table.names
        short = all(len(row[number].text) < 26 for row in table.rows)
        grid.add_column(header, justify="right" if numeric else "left", no_wrap=numeric and short, overflow="fold")
    roomy = len(table.rows) <= MOST_ROWS_WITH_COUNTS
    for row in table.rows:
        grid.add_row(*(Text(f"{cell.text}\n{cell.detail}" if cell.detail and roomy else cell.text) for cell in row))
    return grid
