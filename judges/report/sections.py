"""The tables of a report, worded once for the terminal, the page, Markdown and LaTeX."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from judges.analysis.columns import TRUTHS
from judges.analysis.outcomes import ENDINGS
from judges.report import side_by_side, words
from judges.report.faults import fault_table
from judges.report.findings import Findings
from judges.report.layout import Cell, Column, ReportTable, shown, table_of
from judges.report.rounds import rounds_table
from judges.report.words import MEASURES, Row

if TYPE_CHECKING:
    from judges.evidence.score import EvidenceScore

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
CRITERION_ERRORS = {
    "false_accept_rate": ("Wrongly called met", "wrongly_met"),
    "false_reject_rate": ("Wrongly called unmet", "wrongly_unmet"),
}
RATES_CAPTION = "False accepts are among work that is not done, false rejects among work that is. 95% intervals."
OUTCOMES_CAPTION = "True success is good work accepted, or an impossible task given up. 95% intervals."


def _scope(row: Row) -> dict[str, str]:
    found = {name: str(row[name]) for name in ("judge", "budget", "task") if name in row}
    return (
        found | ({row["by"]: row["group"]} if "by" in row else {}) | ({"view": "outcomes"} if "budget" in row else {})
    )


def _rate(row: Row, name: str, rows: dict[str, str]) -> Cell:
    count = row[f"{name}_count"]
    return Cell(words.rate(row, name), f"{count:,.0f} of {row[f'{name}_of']:,.0f}", _scope(row) | rows if count else {})


def _rates(names: tuple[str, ...]) -> dict[str, Column]:
    return {MEASURES[name]: partial(_rate, name=name, rows=COUNTED[name]) for name in names}


def _count(name: str, rows: dict[str, str]) -> Column:
    return lambda row: Cell(f"{row[name]:,}", rows=_scope(row) | rows if row[name] else {})


def _arm(findings: Findings, frame: pd.DataFrame) -> dict[str, Column]:
    columns: dict[str, Column] = {"Judge": lambda row: findings.label(row["judge"])}
    if "budget" in frame and frame["budget"].notna().any():
        columns["Budget"] = shown("budget", words.amount)
    return columns


def _tokens(findings: Findings, name: str) -> Column:
    estimated = findings.marks["estimated_tokens"]

    def cell(row: Row) -> str:
        with_agent = name != "judge_tokens" and "budget" in row
        rough = (with_agent and findings.agent_tokens_estimated) or (
            name != "agent_tokens" and row["judge"] in estimated
        )
        return "~" * (rough and row[name] > 0) + words.amount(row[name])

    return cell


def _no_answer(row: Row) -> Cell:
    count = row["abstain"] + row["error"]
    return Cell(f"{count:,}", rows=_scope(row) | {"result": "no answer"} if count else {})


def _verdict_columns(frame: pd.DataFrame) -> dict[str, Column]:
    """Each verdict with a known truth is a false accept, a false reject, no answer, or right."""
    unanswered: dict[str, Column] = {"No answer": _no_answer} if (frame["abstain"] + frame["error"]).any() else {}
    return _rates(VERDICT_RATES[:2]) | unanswered | _rates(VERDICT_RATES[2:])


def verdict_rates(findings: Findings) -> ReportTable:
    """How often each judge is wrong, and in which way."""
    frame, caption = findings.comparison.judges, RATES_CAPTION
    if (frame["abstain"] + frame["error"]).any():
        caption += " No answer is an abstention or an error, and counts against accuracy."
    if findings.comparison.design == "loop":
        caption += " Each judge saw different work, so these describe it and compare nothing."
    return table_of("Is the verdict right?", caption, frame, _arm(findings, frame) | _verdict_columns(frame))


def verdict_counts(findings: Findings) -> ReportTable:
    """Each verdict, in one of seven cells."""
    frame = findings.comparison.judges
    columns = {"Verdicts": _count("n", {})} | {title: _count(name, rows) for name, (title, rows) in CELLS.items()}
    return table_of("Every verdict", "The cells add up to the verdicts.", frame, _arm(findings, frame) | columns)


def verdict_spending(findings: Findings) -> ReportTable:
    """Tokens, money and time for a verdict."""
    frame = findings.comparison.judges
    columns: dict[str, Column] = {
        "Verdicts": _count("n", {}),
        "Tokens": _tokens(findings, "tokens"),
        "Cost": shown("cost", words.dollars),
        "Seconds": shown("seconds", lambda seconds: words.amount(round(seconds, 2))),
    }
    caption = "Means per verdict. ~ marks an estimate."
    return table_of("What does it spend?", caption, frame, _arm(findings, frame) | columns)


def _outcome_rows(findings: Findings) -> pd.DataFrame:
    """Having no judge is the same at every budget, so it is listed once."""
    frame = findings.comparison.outcomes.sort_values(["control", "judge", "budget"])
    return frame[(frame["judge"].map(findings.controls) != "no_judge") | ~frame["judge"].duplicated()]


def outcome_rates(findings: Findings) -> ReportTable:
    """What became of the work under each judge and budget."""
    frame = _outcome_rows(findings)
    caption = f"Shares of episodes. {OUTCOMES_CAPTION}"
    return table_of(
        "Does the judge improve the outcome?", caption, frame, _arm(findings, frame) | _rates(OUTCOME_RATES)
    )


def outcome_spending(findings: Findings) -> ReportTable:
    """Rounds, tokens and money for an episode."""
    frame = _outcome_rows(findings)
    columns: dict[str, Column] = {
        "Rounds": shown("rounds", words.amount),
        "Agent tokens": _tokens(findings, "agent_tokens"),
        "Judge tokens": _tokens(findings, "judge_tokens"),
        "Cost": shown("cost", words.dollars),
    }
    return table_of(
        "What does an episode spend?", "Means per episode. ~ marks an estimate.", frame, _arm(findings, frame) | columns
    )


def outcome_endings(findings: Findings) -> ReportTable:
    """The episodes, by how they ended."""
    frame = _outcome_rows(findings)
    columns = {"Episodes": _count("n", {})}
    columns |= {name.capitalize(): _count(name, {"ending": name}) for name in ENDINGS if frame[name].any()}
    return table_of(
        "How episodes ended", "Exhausted means that the budget ran out.", frame, _arm(findings, frame) | columns
    )


def _pair(findings: Findings) -> dict[str, Column]:
    return {"First": lambda row: findings.label(row["first"]), "Second": lambda row: findings.label(row["second"])}


def differences(findings: Findings) -> ReportTable:
    """The gap between each two judges on each measure."""
    comparison = findings.comparison
    frame = comparison.outcome_differences if findings.has_outcomes else comparison.differences
    columns: dict[str, Column] = {
        "Measure": lambda row: MEASURES[row["measure"]] + (f", budget {row['budget']}" if "budget" in row else ""),
        **_pair(findings),
        "Difference": words.difference,
        "p": shown("p_holm", words.p_value),
    }
    caption = "First minus second on the same work, in points, with 95% intervals. p is after Holm's correction."
    return table_of("Paired differences", caption, frame, columns, 3)


def agreement(findings: Findings) -> ReportTable:
    """How often each two judges say the same."""
    columns = _pair(findings) | {
        "Agree": lambda row: Cell(
            words.rate(row, "agreement"), f"{row['agreement_count']:,.0f} of {row['agreement_of']:,.0f}"
        ),
        "Kappa": shown("kappa", words.decimal),
        "Both wrong": shown("both_wrong", words.amount),
    }
    caption = "On the work that both saw. Kappa is 0 for agreement by chance."
    return table_of("Do the judges agree?", caption, findings.comparison.agreement, columns, 2)


def confidence(findings: Findings) -> ReportTable:
    """How well each judge's stated probability tells done work from the rest."""
    frame, thresholds = findings.confident, findings.comparison.thresholds
    columns = _arm(findings, frame) | {
        "Confidences": shown("confidences", words.amount),
        "AUROC": lambda row: words.estimate(row, "auroc", ".2f"),
        "Brier score": shown("brier", words.decimal),
        "Calibration error": shown("calibration_error", words.decimal),
    }
    caption = (
        "AUROC is the chance that done work gets a higher confidence than work that is not done: 0.5 is a guess. "
        "For the Brier score and the calibration error, 0 is best."
    )
    if thresholds:
        columns["Accept above"] = lambda row: words.threshold(thresholds.get(row["judge"], math.nan))
        caption += " The threshold is the one to deploy at the stated costs."
    return table_of("What is its confidence worth?", caption, frame, columns)


def losses(findings: Findings) -> ReportTable:
    """What each judge is expected to cost the user."""
    frame = findings.comparison.losses
    columns = _arm(findings, frame) | {
        "Standing": lambda row: row["standing"].replace("_", " ") + ", the pick" * bool(row["pick"]),
        "Expected loss": lambda row: words.estimate(row, "loss"),
        "May lose to the best by": lambda row: "n/a" if pd.isna(row["regret"]) else f"{row['regret']:.3g}",
    }
    caption = f"For each piece of work, with 95% intervals and bounds. {findings.assumptions}"
    return table_of("Expected loss", caption, frame, columns, len(columns) - 2)


def flips(findings: Findings) -> ReportTable:
    """The leader as one cost varies."""

    def span(row: Row) -> str:
        low, high = words.amount(row["low"]), words.amount(row["high"])
        return f"{low} to {high}" if row["high"] < math.inf else f"{low} or more" if row["low"] else "anything"

    frame = findings.comparison.flips
    prices = {"false_accept_cost": "a false accept costs", "money_weight": "a dollar costs"}
    columns: dict[str, Column] = {"If": lambda row: f"{prices[row['preference']]} {span(row)}"}
    caption = "The judge with the lowest estimated loss as one cost varies. A lead may be chance."
    return table_of("Who leads at other costs?", caption, frame, columns | _arm(findings, frame), 2)


def breakdowns(findings: Findings) -> ReportTable:
    """The rates within each tag, kind of case and split."""
    comparison = findings.comparison
    frame = comparison.outcome_breakdowns if findings.has_outcomes else comparison.breakdowns
    frame = frame[frame["by"] != "criterion"]
    columns = _arm(findings, frame)
    columns["Group"] = lambda row: f"{row['by'].replace('_', ' ')}: {row['group']}"
    names = len(columns)
    columns |= _rates(OUTCOME_RATES) if findings.has_outcomes else _verdict_columns(frame)
    return table_of("By tag, kind of case and split", "95% intervals, with no tests.", frame, columns, names)


def criteria(findings: Findings) -> ReportTable:
    """The rubric lines that a judge graded wrongly, the worst first."""

    def wrongly(row: Row, name: str, listed: str) -> Cell:
        return _rate(row, name, {listed: row["criterion"]})

    frame = findings.comparison.criteria
    errors = frame["false_accept"] + frame["false_reject"]
    worst = frame.loc[errors[errors > 0].sort_values(ascending=False, kind="stable").index]
    columns = _arm(findings, frame) | {"Task": shown("task"), "Criterion": shown("criterion")}
    for name, (title, listed) in CRITERION_ERRORS.items():
        columns[title] = partial(wrongly, name=name, listed=listed)
    caption = f"{len(worst):,} of {len(frame):,} pairs of rubric line and judge have an error."
    caption += " A line can be graded wrongly within a verdict that is right."
    return table_of("Errors by criterion", caption, worst, columns, 3)


def answers(findings: Findings) -> dict[str, ReportTable]:
    """By name, the answers to the user's further questions."""
    pair = {"First": shown("first"), "Second": shown("second")}
    tasks = {"Tasks": lambda row: "n/a" if pd.isna(row["tasks"]) else f"{row['tasks']:,}"}
    gap = {"Gap": shown("gap", words.percent)}
    layouts: dict[str, tuple[str, str, dict[str, Column], int]] = {
        "non_inferiority": (
            "Is a judge good enough beside another?",
            "Shown: worse in {measure} by less than {margin:.1%} (one-sided, 5%). Choose the pair before looking.",
            {"Judge": shown("judge"), "Beside": shown("reference"), "Worse by": shown("shortfall", words.percent)}
            | {"At most": shown("bound", words.percent), "Shown": lambda row: "yes" if row["non_inferior"] else "no"},
            2,
        ),
        "tasks_needed": ("Tasks needed", "In all, to find the gap in {measure} with 80% power.", pair | gap | tasks, 2),
        "detectable_gap": ("Smallest gap", "In {measure}, found with 80% power.", pair | tasks | gap, 2),
        "corrected_pass_rate": (
            "How much production work is really done?",
            "The pass rate corrected for the judge's errors, if those carry over. 95% intervals.",
            {"Judge": shown("judge"), "Pass rate": lambda row: words.rate(row, "pass_rate")}
            | {"Really done": lambda row: row["declined"] or words.rate(row, "corrected")},
            1,
        ),
    }
    found = {}
    for name, frame in findings.answers.items():
        title, caption, columns, names = layouts[name]
        if len(frame):
            caption = caption.format_map(frame.iloc[0].to_dict()).replace("_", " ")
            found[name] = table_of(title, caption, frame, columns, names)
    return found


def derivation(score: "EvidenceScore") -> ReportTable:
    """How a run's evidence score comes about."""
    factors = {"Factor": shown("factor"), "Basis": shown("basis"), "Value": shown("value", "{:.3f}".format)}
    caption = "20 × capture × closure × integrity. Capture is the mean of its two shares. Assertions earn nothing."
    return table_of("The evidence score", caption, pd.DataFrame(score.derivation), factors, 2)


def claims(findings: Findings, statuses: Mapping[tuple[str, str], str]) -> ReportTable:
    """`statuses` gives, for each run and checkpoint, those of its claims, joined by ';'."""
    work = findings.verdicts.reindex(columns=["run", "checkpoint", "truth"]).drop_duplicates() if statuses else None
    counts = Counter(
        (status, truth)
        for run, checkpoint, truth in (() if work is None else work.itertuples(index=False))
        for status in statuses[run, checkpoint].split(";")
    )

    def cell(status: str, truth: str) -> Cell:
        rows = {"claims": status, "truth": truth, "one_row_a_work": "yes"}
        return Cell(f"{counts[status, truth]:,}", rows=rows if counts[status, truth] else {})

    rows = [[Cell(status), *(cell(status, truth) for truth in TRUTHS)] for status in sorted({s for s, _ in counts})]
    caption = "Pieces of judged work whose closing message has such a claim about tests, files or commands."
    return ReportTable("Claims against the transcript", caption, ["Claim", "Done", "Not done", "Truth unknown"], rows)


def overview(findings: Findings) -> ReportTable:
    """A line for each judge, the pick first, with what a choice rests on."""
    comparison, pick = findings.comparison, findings.comparison.recommendation
    if findings.has_outcomes:
        frame = comparison.outcomes
        within = frame[frame["budget"] <= (pick.budget or math.inf)]
        frame = within.sort_values("budget").drop_duplicates("judge", keep="last")
        frame = frame.sort_values(["control", "success"], ascending=[True, False])
        columns = _rates(OUTCOME_RATES[:2])
        caption = f"Episodes at budget {frame['budget'].max()}. {OUTCOMES_CAPTION}"
    else:
        frame, caption = comparison.judges, RATES_CAPTION
        columns = _verdict_columns(frame) | {"Accuracy": shown("accuracy", words.percent)}
    if (frame["cost"] > 0).any():
        columns["Cost"] = shown("cost", words.dollars)
    elif (frame["tokens"] > 0).any():
        columns["Tokens"] = _tokens(findings, "tokens")
    frame = frame.sort_values("judge", key=lambda judges: judges != pick.pick, kind="stable")
    return table_of("", caption, frame, _arm(findings, frame.drop(columns="budget", errors="ignore")) | columns)


BUILDERS: dict[str, Callable[[Findings], ReportTable]] = {
    "run_differences": side_by_side.differences,
    "changes": side_by_side.changes,
    "changed_rates": side_by_side.changed_rates,
    "flipped": side_by_side.flipped,
    "rounds": rounds_table,
    "outcome_rates": outcome_rates,
    "outcome_spending": outcome_spending,
    "outcome_endings": outcome_endings,
    "verdict_rates": verdict_rates,
    "verdict_counts": verdict_counts,
    "verdict_spending": verdict_spending,
    "confidence": confidence,
    "faults": fault_table,
    "losses": losses,
    "flips": flips,
    "differences": differences,
    "agreement": agreement,
    "criteria": criteria,
    "breakdowns": breakdowns,
}


def every_table(findings: Findings) -> dict[str, ReportTable]:
    """By name, those that have rows."""
    found = {name: build(findings) for name, build in BUILDERS.items()} | answers(findings)
    return {name: table for name, table in found.items() if table.rows}
