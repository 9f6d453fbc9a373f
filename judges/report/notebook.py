"""How a run and a comparison show themselves in Jupyter."""

from typing import TYPE_CHECKING

from judges.report import tables
from judges.report.findings import findings_of
from judges.report.page import render

if TYPE_CHECKING:
    from judges.report.findings import Source


def html_of(source: "Source") -> str:
    """The answer and its tables, with no script and no colours of its own, so that it suits any theme."""
    findings = findings_of(source)
    shown = [*tables.leading(findings), *tables.answers(findings)]
    return render("notebook.html", findings=findings, tables=[table for table in shown if table.rows])
