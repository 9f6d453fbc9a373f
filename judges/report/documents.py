"""The report as Markdown, and its tables as LaTeX."""

import re

import pandas as pd
from pylatexenc.latexencode import unicode_to_latex

from judges.report.explanations import explanations
from judges.report.findings import Findings
from judges.report.layout import Cell, ReportTable
from judges.report.methods import methods_of
from judges.report.sections import every_table
from judges.report.words import one_line

# The last two would start a link in GitHub's Markdown; a word's inner underscore is harmless.
MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def _markdown(text: str) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", one_line(text))


def _latex(text: object) -> str:
    """In braces, since a row that starts with a bracket or a star would be read as the line break's argument."""
    escaped: str = unicode_to_latex(one_line(text), unknown_char_warning=False)
    return "{" + escaped.replace("|", r"\textbar{}") + "}"


def _with_counts(cell: Cell) -> str:
    return f"{cell.text}, {cell.detail}" if cell.detail else cell.text


def markdown_of(findings: Findings) -> str:
    """The whole report but its figures and episodes."""
    parts = [f"# {_markdown(findings.title)}"]
    for choice in findings.comparison.recommendations:
        parts.append(f"**{_markdown(choice.headline)}** {_markdown(' '.join([*choice.grounds, choice.unit]))}")
    parts += [f"> **Warning:** {_markdown(warning)}" for warning in findings.warnings]
    parts += [_markdown(findings.scope), "\n".join(f"- {_markdown(note)}" for note in findings.notes)]
    explained = [f"{', '.join(judges)}: {text}" for text, judges in explanations(findings).items()]
    parts.append("\n".join(f"- {_markdown(line)}" for line in explained))
    for table in every_table(findings).values():
        rule = ["---" if number < table.names else "---:" for number in range(len(table.headers))]
        rows = [
            list(map(_markdown, table.headers)),
            rule,
            *([_markdown(_with_counts(cell)) for cell in row] for row in table.rows),
        ]
        parts += [f"## {table.title}", _markdown(table.caption), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    parts += ["## Methods", _markdown(methods_of(findings))]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex_tables(findings: Findings) -> dict[str, str]:
    """By name. They need the booktabs package."""
    return {name: _latex_table(name, table, findings) for name, table in every_table(findings).items()}


def _latex_table(name: str, table: ReportTable, findings: Findings) -> str:
    marked = any(text.endswith(" *") for text in (*table.headers, *(cell.text for row in table.rows for cell in row)))
    caption = [table.title if table.title.endswith("?") else f"{table.title}.", table.caption]
    caption += ["* Shares the agent's model or conversation."] * marked
    caption += [findings.sources, *findings.warnings]
    frame = pd.DataFrame([[cell.text for cell in row] for row in table.rows], columns=table.headers)
    styled = frame.style.hide().format(_latex).format_index(_latex, axis="columns")
    return styled.to_latex(
        column_format="l" * table.names + "r" * (len(table.headers) - table.names),
        position_float="centering",
        hrules=True,
        caption=_latex(" ".join(caption)),
        label=f"tab:{name.replace('_', '-')}",
    )
