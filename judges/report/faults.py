"""Each judge's errors on each kind of work, for the page's table and for the figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judges.report.findings import Findings
from judges.report.layout import Cell, ReportTable, records
from judges.report.words import NO_GROUP, Row, one_line

WORK = ("broken", "mixed", "good")


@dataclass(frozen=True)
class FaultMap:
    """`cells` has a row for each group and judge: `wrong` of `total`, and how many were `unanswered`."""

    title: str
    caption: str
    cells: pd.DataFrame
    work: dict[str, str]
    """For each group, one of `WORK`. Broken work comes first, and the hardest group first within each."""


def faults_of(findings: Findings, by: str) -> FaultMap:
    """`by` is kind, tag, shows_in or split. Work that has none makes a group of its own, except with tags."""
    comparison = findings.comparison
    if findings.has_outcomes:
        whole, parts = _failures(comparison.outcomes), _failures(comparison.outcome_breakdowns)
        caption = f"Episodes without true success at budget {whole['budget'].max()}, by their first attempt."
    else:
        whole, parts = _errors(comparison.judges), _errors(comparison.breakdowns)
        caption = "Broken work accepted and good work rejected, among verdicts with a known truth."
        caption += " No answer counts as neither." * bool(whole["unanswered"].any())
    cells, counts = parts[parts["by"] == by], ["wrong", "total", "unanswered", "good"]
    if by == "tag":
        caption += " Work with no tag is left out."
    elif len(cells):
        rest = whole.set_index("judge")
        rest[counts] = rest[counts].sub(cells.groupby("judge")[counts].sum(), fill_value=0)
        cells = pd.concat([cells, rest.reset_index().assign(group=NO_GROUP, by=by)])
    cells = cells[cells["total"] > 0]
    if by == "kind" and NO_GROUP in set(cells["group"]):
        caption += f" {NO_GROUP} is work of no stated kind, such as the agent's own attempts."
    groups = cells.groupby("group")[counts].sum()
    groups["work"] = np.select([groups["good"] == 0, groups["good"] < groups["total"]], [0, 1], 2)
    groups["ease"] = 1 - groups["wrong"] / groups["total"]
    work = {str(group): WORK[code] for group, code in groups.sort_values(["work", "ease"])["work"].items()}
    title = f"Errors by judge and {'kind of case' if by == 'kind' else by.replace('_', ' ')}"
    return FaultMap(title, caption, cells, work)


def _errors(rates: pd.DataFrame) -> pd.DataFrame:
    return rates.assign(
        wrong=rates["false_accept"] + rates["false_reject"],
        total=rates["accuracy_of"],
        unanswered=rates["abstain"] + rates["error"],
        good=rates["false_reject_rate_of"],
    )


def _failures(rates: pd.DataFrame) -> pd.DataFrame:
    last = rates[rates["budget"] == rates.groupby("judge")["budget"].transform("max")]
    total = last["success_of"]
    return last.assign(wrong=total - last["success_count"], total=total, unanswered=0, good=last["damaged_of"])


def fault_table(findings: Findings) -> ReportTable:
    """The errors by kind of case, a judge to a column."""
    faults = faults_of(findings, "kind")
    cells = {(row["group"], row["judge"]): _cell(row) for row in records(faults.cells)}
    rows = [
        [Cell(one_line(group)), Cell(work), *(cells.get((group, judge), Cell("n/a")) for judge in findings.judges)]
        for group, work in faults.work.items()
    ]
    headers = ["Kind", "Work", *(one_line(findings.label(judge)) for judge in findings.judges)]
    return ReportTable(faults.title, faults.caption, headers, rows, 2)


def _cell(row: Row) -> Cell:
    rows = {"judge": row["judge"], "kind": row["group"], "result": "wrong"}
    if "budget" in row:
        rows |= {"view": "outcomes", "budget": str(row["budget"]), "result": "failure"}
    text = f"{row['wrong']:,.0f} of {row['total']:,.0f}"
    text += f", {row['unanswered']:,.0f} unanswered" * bool(row["unanswered"])
    return Cell(text, rows=rows if row["wrong"] else {}, shade=row["wrong"] / row["total"])
