"""What each further round buys, in the loop design."""

from itertools import pairwise

from judges.report import words
from judges.report.findings import Findings
from judges.report.layout import Cell, ReportTable
from judges.report.words import Row

WORDED_STEPS = 3


def rounds_sentence(findings: Findings, judge: str | None) -> str:
    """For one judge. Empty unless it ran at several budgets."""
    arms = findings.rows.get(judge or "", [])
    if judge is None or len(arms) < 2 or findings.controls.get(judge) == "no_judge":
        return ""
    if len(arms) > WORDED_STEPS + 1:
        arms = [*arms[:WORDED_STEPS], arms[-1]]
    steps = []
    for before, after in pairwise(arms):
        gain, price = after["success"] - before["success"], _price(findings, before, after)
        change = f"{'adds' if gain > 0 else 'loses'} {words.points(abs(gain))} points" if gain else "adds nothing"
        steps.append(f"going to {after['budget']} {change}" + f", for {price} an episode" * bool(price))
    start = (
        f"{words.percent(arms[0]['success'])} of episodes truly succeed in {words.counted(arms[0]['budget'], 'round')}"
    )
    return f"With {judge}, {start}; {'; '.join(steps)}."


def rounds_table(findings: Findings) -> ReportTable:
    """A judge to a row, and a budget to a column."""
    budgets = sorted(set(findings.comparison.outcomes["budget"]))
    rows = []
    for judge in findings.judges if len(budgets) > 1 else ():
        arms = findings.rows[judge]
        cells = {arms[0]["budget"]: Cell(words.percent(arms[0]["success"]))}
        for before, after in pairwise(arms):
            gain = 100 * (after["success"] - before["success"])
            cells[after["budget"]] = Cell(
                f"{words.percent(after['success'])} ({gain:+z.1f})", _price(findings, before, after)
            )
        rows.append([Cell(words.one_line(findings.label(judge))), *(cells.get(each, Cell("n/a")) for each in budgets)])
    caption = (
        "True success at each budget, with the points gained and the extra spending for an episode. A round is one "
        "verdict, and the agent revises between rounds. "
        "True success is good work accepted, or an impossible task given up."
    )
    headers = ["Judge", *(words.counted(budget, "round") for budget in budgets)]
    return ReportTable("What does each further round buy?", caption, headers, rows)


def _price(findings: Findings, before: Row, after: Row) -> str:
    """In dollars where they are known, or else in tokens."""
    if (dollars := after["cost"] - before["cost"]) > 0:
        return f"{words.dollars(dollars)} more"
    tokens = after["tokens"] - before["tokens"]
    rough = findings.agent_tokens_estimated or after["judge"] in findings.marks["estimated_tokens"]
    return f"{'~' * rough}{words.amount(tokens)} more tokens" if tokens > 0 else ""
