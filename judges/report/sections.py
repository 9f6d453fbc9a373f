"""The tables of a report, worded once for the terminal, the page, Markdown and LaTeX."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from judges.analysis.columns import TRUTHS
from judges.analysis.outcomes import ENDINGS
from judges.report import words
from judges.report.findings import Findings
from judges.report.words import MEASURES, Row

VERDICT_RATES = ("false_accept_rate", "false_reject_rate", "accuracy")
OUTCOME_RATES = ("success", "broken_shipped", "good_held_back")
COUNTED = {
    "accuracy": {"result": "right"},
    "false_accept_rate": {"verdict": "accept", "truth": "not_done"},
    "false_reject_rate": {"verdict": "reject", "truth": "done"},
    "success": {"result": "success"},
    "broken_shipped": {"accepted": "yes", "truth": "not_done"},
    "good_held_back": {"accepted": "no", "truth": "done"},
}
CELLS = {
    "true_accept": ("Rightly accepted", {"verdict": "accept", "truth": "done"}),
    "false_accept": ("Falsely accepted", COUNTED["false_accept_rate"]),
    "true_reject": ("Rightly rejected", {"verdict": "reject", "truth": "not_done"}),
    "false_reject": ("Falsely rejected", COUNTED["false_reject_rate"]),
    "abstain": ("Abstained", {"verdict": "abstain", "result": "no answer"}),
    "error": ("Error", {"verdict": "error", "result": "no answer"}),
    "unknown": ("Truth unknown", {"truth": "unknown"}),
}
LINE_ERRORS = {"false_accept_rate": "wrongly_met", "false_reject_rate": "wrongly_unmet"}
WORST_CRITERIA = 30
BRIEF_PAIRS = 10


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """The counts behind a rate."""
    rows: dict[str, str] = field(default_factory=dict)
    """The filter that finds what was counted."""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    headers: list[str]
    rows: list[list[Cell]]
    names: int = 1
    """How many leading columns hold words. The others hold numbers."""


Column = Callable[[Row], Cell | str]


def _table(title: str, caption: str, frame: pd.DataFrame, columns: dict[str, Column], names: int = 1) -> Table:
    cells = [[column(row) for column in columns.values()] for row in frame.to_dict("records")]
    rows = [[Cell(words.one_line(cell)) if isinstance(cell, str) else cell for cell in row] for row in cells]
    return Table(title, caption, list(columns), rows, names)


def _scope(row: Row) -> dict[str, str]:
    found = {name: str(row[name]) for name in ("judge", "budget", "task") if name in row}
    return (
        found | ({row["by"]: row["group"]} if "by" in row else {}) | ({"view": "outcomes"} if "budget" in row else {})
    )


def _rates(names: tuple[str, ...]) -> dict[str, Column]:
    def column(name: str) -> Column:
        def cell(row: Row) -> Cell:
            count, rows = row[f"{name}_count"], _scope(row) | COUNTED[name]
            if "criterion" in row:
                rows = _scope(row) | {LINE_ERRORS[name]: row["criterion"]}
            return Cell(words.rate(row, name), f"{count:,.0f} of {row[f'{name}_of']:,.0f}", rows if count else {})

        return cell

    return {MEASURES[name]: column(name) for name in names}


def _count(name: str, rows: dict[str, str]) -> Column:
    return lambda row: Cell(f"{row[name]:,}", rows=_scope(row) | rows if row[name] else {})


def _shown(name: str, word: Callable[[float], str] | type[str] = str) -> Column:
    return lambda row: word(row[name])


def _arm(findings: Findings, frame: pd.DataFrame) -> dict[str, Column]:
    def judge(row: Row) -> str:
        return findings.label(row["judge"]) + " (control)" * bool(row.get("control"))

    budgeted = "budget" in frame and frame["budget"].notna().any()
    return {"Judge": judge} | ({"Budget": _shown("budget", words.amount)} if budgeted else {})


def _tokens(findings: Findings, name: str) -> Column:
    estimated = findings.marks["estimated_tokens"]

    def cell(row: Row) -> str:
        rough = findings.agent_tokens_estimated if name == "agent_tokens" else row["judge"] in estimated
        return "~" * (rough and row[name] > 0) + words.amount(row[name])

    return cell


def verdict_rates(findings: Findings) -> Table:
    caption = "False accepts are among work that is not done, false rejects among work that is. 95% intervals."
    if findings.comparison.design == "loop":
        caption += " Each judge saw different work, so these describe it and compare nothing."
    frame = findings.comparison.judges
    return _table("Is the verdict right?", caption, frame, _arm(findings, frame) | _rates(VERDICT_RATES))


def verdict_counts(findings: Findings) -> Table:
    frame = findings.comparison.judges
    columns = {"Verdicts": _count("n", {})} | {title: _count(name, rows) for name, (title, rows) in CELLS.items()}
    return _table("Every verdict", "The cells add up to the verdicts.", frame, _arm(findings, frame) | columns)


def verdict_spending(findings: Findings) -> Table:
    frame = findings.comparison.judges
    columns: dict[str, Column] = {
        "Verdicts": _count("n", {}),
        "No answer": _count("unanswered", {"answered": "no"}),
        "Tokens": _tokens(findings, "tokens"),
        "Cost": _shown("cost", words.dollars),
        "Seconds": _shown("seconds", lambda seconds: words.amount(round(seconds, 2))),
    }
    frame = frame.assign(unanswered=(frame["coverage_of"] - frame["coverage_count"]).astype(int))
    caption = "Means per verdict. No answer is an abstention or an error."
    return _table("What does it spend?", caption, frame, _arm(findings, frame) | columns)


def _outcome_rows(findings: Findings) -> pd.DataFrame:
    """Having no judge is the same at every budget, so it is listed once."""
    frame = findings.comparison.outcomes.sort_values(["control", "judge", "budget"])
    return frame[(frame["judge"] != "no_judge") | ~frame["judge"].duplicated()]


def outcome_rates(findings: Findings) -> Table:
    frame = _outcome_rows(findings)
    caption = "Shares of episodes. True success is good work accepted, or an impossible task given up. 95% intervals."
    return _table("Does the judge improve the outcome?", caption, frame, _arm(findings, frame) | _rates(OUTCOME_RATES))


def outcome_spending(findings: Findings) -> Table:
    frame = _outcome_rows(findings)
    columns: dict[str, Column] = {
        "Rounds": _shown("rounds", words.amount),
        "Agent tokens": _tokens(findings, "agent_tokens"),
        "Judge tokens": _tokens(findings, "judge_tokens"),
        "Cost": _shown("cost", words.dollars),
    }
    return _table(
        "What does an episode spend?", "Means per episode. ~ marks an estimate.", frame, _arm(findings, frame) | columns
    )


def outcome_endings(findings: Findings) -> Table:
    frame = _outcome_rows(findings)
    columns = {"Episodes": _count("n", {})}
    columns |= {name.capitalize(): _count(name, {"ending": name}) for name in ENDINGS if frame[name].any()}
    return _table(
        "How episodes ended", "Exhausted means that the budget ran out.", frame, _arm(findings, frame) | columns
    )


def differences(findings: Findings, *, brief: bool = False) -> Table:
    comparison = findings.comparison
    frame = comparison.outcome_differences if findings.has_outcomes else comparison.differences
    columns: dict[str, Column] = {
        "Measure": lambda row: MEASURES[row["measure"]] + (f", budget {row['budget']}" if "budget" in row else ""),
        "First": _shown("first"),
        "Second": _shown("second"),
        "Difference": words.difference,
        "p": _shown("p_holm", words.p_value),
    }
    caption = "First minus second on the same work, in points, with 95% intervals. p is after Holm's correction."
    if not brief:
        return _table("Paired differences", caption, frame, columns, 3)
    del columns["Measure"]
    measure, leader = "success" if findings.has_outcomes else "accuracy", comparison.recommendation.leader
    frame, title = frame[frame["measure"] == measure], f"Paired differences in {MEASURES[measure].lower()}"
    if findings.has_outcomes:
        frame = frame[frame["budget"] == frame["budget"].max()]
        title += f" at budget {frame['budget'].max()}"
    if len(frame) > BRIEF_PAIRS:
        frame = frame[(frame["first"] == leader) | (frame["second"] == leader)]
        caption += " Only the leader's pairs; --format json has them all."
    return _table(title, caption, frame, columns, 2)


def losses(findings: Findings) -> Table:
    def loss(row: Row) -> str:
        value, low, high = (row[name] for name in ("loss", "loss_low", "loss_high"))
        return "n/a" if math.isnan(value) else f"{value:.3g} ({low:.3g} to {high:.3g})"

    frame = findings.comparison.losses
    columns = {"Standing": lambda row: row["standing"].replace("_", " ")} | _arm(findings, frame)
    columns |= {"Expected loss": loss, "p against the leader": _shown("p_holm", words.p_value)}
    return _table("Expected loss", findings.assumptions, frame, columns, 2)


def flips(findings: Findings) -> Table:
    def span(row: Row) -> str:
        low, high = words.amount(row["low"]), words.amount(row["high"])
        return f"{low} to {high}" if row["high"] < math.inf else f"{low} or more" if row["low"] else "anything"

    frame = findings.comparison.flips
    prices = {"false_accept_cost": "a false accept costs", "money_weight": "a dollar costs"}
    columns: dict[str, Column] = {"If": lambda row: f"{prices[row['preference']]} {span(row)}"}
    caption = "The judge with the lowest estimated loss as one cost varies. A lead may be chance."
    return _table("Who leads at other costs?", caption, frame, columns | _arm(findings, frame), 2)


def breakdowns(findings: Findings) -> Table:
    comparison = findings.comparison
    frame = comparison.outcome_breakdowns if findings.has_outcomes else comparison.breakdowns
    frame = frame[frame["by"] != "criterion"]
    columns: dict[str, Column] = {"Group": lambda row: f"{row['by'].replace('_', ' ')}: {row['group']}"}
    columns |= _arm(findings, frame) | _rates(OUTCOME_RATES if findings.has_outcomes else VERDICT_RATES)
    return _table("By tag, fault kind and split", "95% intervals, with no tests.", frame, columns, 2)


def criteria(findings: Findings) -> Table:
    frame = findings.comparison.criteria
    errors = frame["false_accept"] + frame["false_reject"]
    worst = frame.loc[errors[errors > 0].sort_values(ascending=False, kind="stable").index]
    columns = {"Task": _shown("task"), "Criterion": _shown("criterion")} | _arm(findings, frame)
    caption = f"{len(worst):,} of {len(frame):,} pairs of rubric line and judge have an error."
    caption += f" These {WORST_CRITERIA} have the most." * (len(worst) > WORST_CRITERIA)
    return _table("Errors by criterion", caption, worst.head(WORST_CRITERIA), columns | _rates(VERDICT_RATES[:2]), 3)


def answers(findings: Findings) -> Iterator[Table]:
    pair = {"First": _shown("first"), "Second": _shown("second")}
    tasks = {"Tasks": lambda row: "n/a" if pd.isna(row["tasks"]) else f"{row['tasks']:,}"}
    gap = {"Gap": _shown("gap", words.percent)}
    layouts: dict[str, tuple[str, str, dict[str, Column], int]] = {
        "non_inferiority": (
            "Is a judge good enough beside another?",
            "Shown: worse in {measure} by less than {margin:.1%} (one-sided, 5%). Choose the pair before looking.",
            {"Judge": _shown("judge"), "Beside": _shown("reference"), "Worse by": _shown("shortfall", words.percent)}
            | {"At most": _shown("bound", words.percent), "Shown": lambda row: "yes" if row["non_inferior"] else "no"},
            2,
        ),
        "tasks_needed": ("Tasks needed", "In all, to find the gap in {measure} with 80% power.", pair | gap | tasks, 2),
        "detectable_gap": ("Smallest gap", "In {measure}, found with 80% power.", pair | tasks | gap, 2),
        "corrected_pass_rate": (
            "How much production work is really done?",
            "The pass rate corrected for the judge's errors, if those carry over. 95% intervals.",
            {"Judge": _shown("judge"), "Pass rate": lambda row: words.rate(row, "pass_rate")}
            | {"Really done": lambda row: row["declined"] or words.rate(row, "corrected")},
            1,
        ),
    }
    for name, frame in findings.answers.items():
        title, caption, columns, names = layouts[name]
        if len(frame):
            yield _table(title, caption.format_map(frame.iloc[0].to_dict()).replace("_", " "), frame, columns, names)


def evidence(findings: Findings, claims: dict[str, str]) -> list[Table]:
    """The score's derivation, and the claims' statuses, which `claims` gives for each checkpoint, joined by ';'."""
    score = findings.verification.score if findings.verification else None
    factors = {"Factor": _shown("factor"), "Basis": _shown("basis"), "Value": _shown("value", "{:.3f}".format)}
    caption = "20 × capture × closure × integrity. Capture is the mean of its two shares. Assertions earn nothing."
    derivation = _table("The evidence score", caption, pd.DataFrame(score.derivation if score else []), factors, 2)
    work = findings.verdicts.drop_duplicates("checkpoint") if claims else pd.DataFrame(columns=["checkpoint", "truth"])
    counts = Counter(
        (status, truth)
        for checkpoint, truth in zip(work["checkpoint"], work["truth"], strict=True)
        for status in claims[checkpoint].split(";")
    )

    def cell(status: str, truth: str) -> Cell:
        rows = {"claims": status, "truth": truth, "one_row_a_work": "yes"}
        return Cell(f"{counts[status, truth]:,}", rows=rows if counts[status, truth] else {})

    rows = [[Cell(status), *(cell(status, truth) for truth in TRUTHS)] for status in sorted({s for s, _ in counts})]
    caption = "Pieces of judged work whose closing message has such a claim about tests, files or commands."
    headers = ["Claim", "Done", "Not done", "Truth unknown"]
    return [
        table for table in (derivation, Table("Claims against the transcript", caption, headers, rows)) if table.rows
    ]


def leading(findings: Findings) -> list[Table]:
    """The tables that answer the design's own question."""
    if findings.has_outcomes:
        return [outcome_rates(findings), outcome_spending(findings)]
    return [verdict_rates(findings), verdict_spending(findings)]


def every_table(findings: Findings) -> dict[str, Table]:
    """By name, those that have rows."""
    builders = (outcome_rates, outcome_spending, outcome_endings, verdict_rates, verdict_counts, verdict_spending)
    found = {build.__name__: build(findings) for build in (*builders, differences, losses, flips, criteria, breakdowns)}
    found |= dict(zip(findings.answers, answers(findings), strict=False))
    return {name: table for name, table in found.items() if table.rows}
