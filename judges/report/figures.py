"""One function for each figure. Each takes a run, a comparison or a table of verdicts, and leaves pyplot alone."""

import contextlib
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from judges.errors import UserError
from judges.report import drawing, words
from judges.report.drawing import BLUE, INK, LETTER, MUTED, ORANGE, PAPER, TEXT, WIDTH, Sheet
from judges.report.findings import Findings, findings_of

if TYPE_CHECKING:
    from judges.report.findings import Source

MOST_PAIRS = 15
MOST_CRITERIA = 12
MOST_GROUPS = 30
CONTROL_LINES = {"oracle": "dashed", "blind_retry": "dashdot", "no_judge": "dotted"}


class NothingToDraw(UserError):
    """The comparison lacks what this figure shows."""


def _filled(table: pd.DataFrame, lack: str) -> pd.DataFrame:
    if table.empty:
        raise NothingToDraw(f"there is nothing to draw: {lack}")
    return table


def _scatter(findings: Findings, title: str, table: pd.DataFrame, notes: list[str]) -> tuple[Sheet, Axes, pd.Series]:
    names, key = drawing.short_names(findings, list(table["judge"].unique()), 18)
    sheet = Sheet()
    sheet.frame(findings, title, 3.5, [*notes, *key])
    return sheet, sheet.panel(0.72, 0.5, WIDTH - 0.9, 3.0), table["judge"].map(names)


def _last_budget(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["budget"] == table.groupby("judge")["budget"].transform("max")]


def error_rates(source: "Source") -> Figure:
    """False accepts against false rejects; in the loop design, broken work shipped against good work held back."""
    findings = findings_of(source)
    notes = ["Lower left is better. Bars are 95% intervals."]
    if findings.has_outcomes:
        table, x, y = _last_budget(findings.comparison.outcomes), "good_held_back", "broken_shipped"
        title = "Broken work shipped against good work held back"
        among = ("episodes", "episodes")
        notes[0] += f" At budget {table['budget'].max()}."
    else:
        table, x, y = findings.comparison.judges, "false_reject_rate", "false_accept_rate"
        title, among = "False accepts against false rejects", ("work that is done", "work that is not done")
        if len(silent := table["judge"][table["coverage"] < 0.9]):
            notes.append(f"No answer counts as neither error. Over a tenth unanswered: {', '.join(silent)}.")
    if len(missing := table["judge"][table[[x, y]].isna().any(axis=1)]):
        notes.append(f"Left out, with one rate undefined: {', '.join(missing)}.")
    table = _filled(table.dropna(subset=[x, y]), "both finished and unfinished work are needed")
    # A baseline that accepts everything would squeeze the real contenders into a corner.
    stretched = [name for name in (x, y) if table[name].max() > 0.5 and (table[name] < 0.1).sum() > 2]
    notes += [f"The scale of {words.MEASURES[name].lower()} is a square root." for name in stretched]
    sheet, axes, names = _scatter(findings, title, table, notes)
    axes.hlines(table[y], table[f"{x}_low"], table[f"{x}_high"], color=BLUE, alpha=0.55, linewidth=1.2)
    axes.vlines(table[x], table[f"{y}_low"], table[f"{y}_high"], color=BLUE, alpha=0.55, linewidth=1.2)
    axes.plot(table[x], table[y], "o", color=BLUE, markeredgecolor=PAPER, markersize=7)
    for which, name, whole in zip("xy", (x, y), among, strict=True):
        drawing.share_axis(axes, which, table[f"{name}_high"].max(), f"{words.MEASURES[name]}, of {whole}")
        if name in stretched:
            drawing.stretch_low_shares(axes, which)
    drawing.label_points(axes, list(zip(table[x], table[y], names, strict=True)))
    return sheet


def frontier(spending: pd.Series, error: pd.Series) -> pd.Series:
    """Whether each point is one that no other matches on both counts and beats on one."""
    spent, wrong = spending.to_numpy()[:, None], error.to_numpy()[:, None]
    beaten = (spent >= spent.T) & (wrong >= wrong.T) & ((spent > spent.T) | (wrong > wrong.T))
    return pd.Series(~beaten.any(axis=1), spending.index)


def cost_against_error(source: "Source") -> Figure:
    """What each judge spends against how often it is wrong. Tokens stand in where a cost is unknown."""
    findings = findings_of(source)
    loop = findings.has_outcomes
    table = findings.comparison.outcomes if loop else findings.comparison.judges
    good, unit = ("success", "episode") if loop else ("accuracy", "verdict")
    table = table[table[good].notna() & ((table["judge"] != "oracle") | (not loop))]
    priced = table["cost"].count() >= table["tokens"].count() and table["cost"].max() > 0
    estimated = findings.marks["estimated_tokens"] or (loop and findings.agent_tokens_estimated)
    x = "cost" if priced else "tokens"
    notes = ["Diamonds mark the frontier: nothing else is both cheaper and better, by point estimates."]
    notes += ["A dotted line joins one judge's budgets, and @ gives the budget."] * loop
    notes += ["Tokens stand in for cost, which is unknown."] * bool(not priced and table["cost"].isna().any())
    notes += ["Some tokens are estimated."] * bool(not priced and estimated)
    if len(unknown := table["judge"][table[x].isna()].unique()):
        notes.append(f"Left out, with {x} unknown: {', '.join(unknown)}.")
    table = _filled(table[table[x].notna() & (table[x].max() > 0)], "no cost or tokens are recorded")
    table = table.drop_duplicates(["judge", x, good])  # A larger budget that changes nothing.
    sheet, axes, names = _scatter(findings, f"{x.capitalize()} against error", table, notes)
    error = 1 - table[good]
    best = frontier(table[x], error)
    steps = table[best].sort_values(x)
    named = table[best | table.index.isin((_last_budget(table) if loop else table).index)]
    axes.vlines(named[x], 1 - named[f"{good}_high"], 1 - named[f"{good}_low"], color=BLUE, alpha=0.45, linewidth=1.2)
    for _, arms in table.groupby("judge") if loop else ():
        axes.plot(arms[x], 1 - arms[good], color=BLUE, alpha=0.45, linewidth=0.8, linestyle=":")
    axes.plot(table[x][~best], error[~best], "o", color=BLUE, markeredgecolor=PAPER, markersize=7)
    axes.plot(steps[x], 1 - steps[good], "D--", color=ORANGE, markeredgecolor=PAPER, drawstyle="steps-post", ms=7)
    least, most = table[x][table[x] > 0].min(), table[x].max()
    label = f"{'Cost' if priced else 'Tokens'} per {unit}"
    if most > 30 * least:
        threshold = 10 ** math.floor(math.log10(least))
        axes.set_xscale("symlog", linthresh=threshold, linscale=0.5)
        axes.set_xlim(-0.2 * threshold, 1.6 * most)
        axes.xaxis.set_minor_locator(NullLocator())
        label += " (log scale)"
    else:
        axes.set_xlim(-0.04 * most, 1.08 * most)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: "$" * bool(priced) + words.amount(value)))
    axes.set_xlabel(label, **TEXT)
    wrong = "Episodes without true success" if loop else "Verdicts wrong or not given"
    drawing.share_axis(axes, "y", 1 - table[f"{good}_low"].min(), f"{wrong} (95% interval)")
    if loop:
        names = (names + "@" + table["budget"].astype(str)).where(table.index.isin(named.index), "")
    drawing.label_points(axes, list(zip(table[x], error, names, strict=True)))
    return sheet


def success_by_budget(source: "Source") -> Figure:
    """True success against budget: a panel for each judge, with the controls in every one."""
    findings = findings_of(source)
    table = _filled(findings.comparison.outcomes, "outcomes come from the loop design")
    controls = table[table["judge"].isin(CONTROL_LINES)]
    judges = list(_filled(table.drop(controls.index), "there are only controls")["judge"].unique())
    names, key = drawing.short_names(findings, judges, 19)
    lines = [f"{name} {style}" for name, style in CONTROL_LINES.items() if name in set(controls["judge"])]
    notes = [
        "Bars are 95% intervals."
        + f" Controls in grey: {', '.join(lines)}.".replace("dashdot", "dash-dot") * bool(lines)
    ]
    across = min(3, len(judges))
    down, wide, high = math.ceil(len(judges) / across), (WIDTH - 0.55) / across, 1.65
    sheet, budgets = Sheet(), sorted(table["budget"].unique())
    sheet.frame(findings, "True success against budget", down * high + 0.25, notes + key)
    for number, judge in enumerate(judges):
        row, column = divmod(number, across)
        axes = sheet.panel(0.55 + column * wide, 0.5 + (down - row - 1) * high, wide - 0.12, high - 0.5)
        for name, arms in controls.groupby("judge"):
            alone = "_" if len(arms) == 1 else ""
            axes.plot(arms["budget"], arms["success"], color=MUTED, lw=1, ls=CONTROL_LINES[str(name)], marker=alone)
        arms = table[table["judge"] == judge]
        axes.vlines(arms["budget"], arms["success_low"], arms["success_high"], color=BLUE, alpha=0.55, linewidth=1.5)
        axes.plot(arms["budget"], arms["success"], "o-", color=BLUE, markersize=4)
        axes.set_title(names[judge], y=1, pad=3, **TEXT)
        axes.set(xticks=budgets[:: math.ceil(len(budgets) / 6)], xlim=(budgets[0] - 0.3, budgets[-1] + 0.3))
        axes.set_ylim(-0.05, 1.05)
        axes.set_yticks(*(([], []) if column else ([0, 0.5, 1], ["0%", "50%", "100%"])))
        axes.hlines([0.5, 1], *axes.get_xlim(), color=drawing.RULE, linewidth=0.6, zorder=0)
        if number + across >= len(judges) and row == down - 1:
            axes.set_xlabel("Budget", **TEXT)
    return sheet


def fault_map(source: "Source", by: str = "kind", *, linked: bool = False) -> Figure:
    """How often each judge fails on each fault kind, or `by` tag, shows_in or split. `linked` is for the page."""
    findings = findings_of(source)
    loop = findings.has_outcomes
    table = _last_budget(findings.comparison.outcome_breakdowns) if loop else findings.comparison.breakdowns
    good = "success" if loop else "accuracy"
    table = _filled(table[(table["by"] == by) & (table[f"{good}_of"] > 0)], f"the work has no {by}")
    order = findings.comparison.outcomes.sort_values(["control", "judge"]) if loop else findings.comparison.judges
    judges, groups = list(order["judge"].unique()), list(table.groupby("group")[good].mean().sort_values().index)
    what = f"Episodes without true success at budget {table['budget'].max()}" if loop else "Verdicts wrong or not given"
    notes = [f"{what}, of those with a known truth. Stronger colour is worse."]
    notes += [f"The {MOST_GROUPS} hardest of {len(groups):,} groups."] * (len(groups) > MOST_GROUPS)
    groups = groups[:MOST_GROUPS]
    names, key = drawing.short_names(findings, judges, 16)
    rows = [drawing.name_lines(group, 24) for group in groups]
    left = LETTER * max(len(line) for row in rows for line in row.split("\n")) + 0.2
    cell = LETTER * (2 * len(f"{table[f'{good}_of'].max():.0f}") + 1) + 0.1
    slanted = max(map(len, names.values())) * LETTER > (WIDTH - left - 0.1) / len(judges)
    right, top = (0.55, 0.85) if slanted else (0.1, 0.25)
    width, height = (
        max(WIDTH, left + right + cell * len(judges)),
        len(rows) * (max(map(drawing.height_of, rows)) + 0.12),
    )
    sheet, title = Sheet(), f"Errors by judge and {'fault kind' if by == 'kind' else by}"
    sheet.frame(findings, title, height + top, notes + key, width)
    axes = sheet.panel(left, 0, width - left - right, height)
    for row in table[table["group"].isin(groups)].to_dict("records"):
        x, y, total = judges.index(row["judge"]), groups.index(row["group"]), row[f"{good}_of"]
        wrong = total - row[f"{good}_count"]
        axes.add_artist(Rectangle((x - 0.47, y - 0.45), 0.94, 0.9, fc=ORANGE, alpha=0.05 + 0.65 * wrong / total, lw=0))
        text = axes.text(x, y, f"{wrong:.0f}/{total:.0f}", ha="center", va="center", **TEXT)
        if linked and wrong:
            scope = {"view": "outcomes", "budget": str(row["budget"]), "result": "failure"} if loop else {}
            text.set_url(words.address({"judge": row["judge"], by: row["group"], "result": "not right"} | scope))
    axes.xaxis.tick_top()
    slant: dict[str, Any] = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(judges)), list(names.values()), **TEXT | slant)
    axes.set_yticks(range(len(rows)), rows, **TEXT)
    axes.set(xlim=(-0.5, len(judges) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    return sheet


def paired_differences(source: "Source", measure: str | None = None) -> Figure:
    """Gaps in accuracy or true success, or in another `measure`. Of many pairs, those with the leader."""
    findings = findings_of(source)
    comparison, loop = findings.comparison, findings.has_outcomes
    table = comparison.outcome_differences if loop else comparison.differences
    measure = measure or ("success" if loop else "accuracy")
    table = table[(table["measure"] == measure) & table["difference"].notna()]
    table = _filled(table, f"no two judges have {measure} on the same work")
    notes = ["Bars are 95% intervals. Filled points are beyond chance after Holm's correction."]
    if loop:
        table = table[table["budget"] == table["budget"].max()]
        notes[0] += f" At budget {table['budget'].max()}."
    turned = table["difference"] < 0
    if len(table) > MOST_PAIRS:
        leader = comparison.recommendation.leader
        leader = leader if leader in {*table["first"], *table["second"]} else table["first"].iloc[0]
        table = table[(table["first"] == leader) | (table["second"] == leader)]
        turned = table["second"] == leader
        notes.append(f"Only the pairs with {leader} are drawn.")
    mirror = table.assign(first=table["second"], second=table["first"], difference=-table["difference"])
    mirror = mirror.assign(difference_low=-table["difference_high"], difference_high=-table["difference_low"])
    table = pd.concat([table[~turned], mirror[turned]]).sort_values("difference", ascending=False, kind="stable")
    present = {*table["first"], *table["second"]}
    order = (comparison.outcomes if loop else comparison.judges)["judge"].unique()
    names, key = drawing.short_names(findings, [judge for judge in order if judge in present], 16)
    pairs = [f"{names[first]} − {names[second]}" for first, second in zip(table["first"], table["second"], strict=True)]
    title = f"Paired differences in {words.MEASURES[measure].lower()}"
    sheet, axes = drawing.named_rows(findings, title, pairs, notes + key, "Percentage points")
    rows, clear = np.arange(len(table)), table["significant"].to_numpy()
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.hlines(rows, 100 * table["difference_low"], 100 * table["difference_high"], color=BLUE, linewidth=1.5)
    for chosen, fill in ((clear, BLUE), (~clear, PAPER)):
        axes.plot(100 * table["difference"][chosen], rows[chosen], "o", color=BLUE, markerfacecolor=fill)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return sheet


def criterion_errors(source: "Source") -> Figure:
    """The rubric lines that judges get wrong most often."""
    findings = findings_of(source)
    table = findings.comparison.criteria.groupby(["task", "criterion"])[["false_accept", "false_reject", "n"]].sum()
    table = table.assign(errors=table["false_accept"] + table["false_reject"])
    worst = table[table["errors"] > 0].sort_values("errors", ascending=False, kind="stable").head(MOST_CRITERIA)
    _filled(worst, "no rubric line was graded wrongly")
    names = ["\n".join(drawing.name_lines(part, 32) for part in line) for line in worst.index]
    notes = [
        "Solid: wrongly called met. Outlined: wrongly called unmet.",
        f"The worst {len(worst)} of {len(table):,} rubric lines, over all judges.",
    ]
    sheet, axes = drawing.named_rows(findings, "Errors by criterion", names, notes, "Wrong gradings")
    rows = range(len(worst))
    axes.barh(rows, worst["false_accept"], 0.55, color=ORANGE)
    unmet = np.flatnonzero(worst["false_reject"])
    outlined = worst.iloc[unmet]
    axes.barh(unmet, outlined["false_reject"], 0.55, outlined["false_accept"], color=PAPER, edgecolor=BLUE, lw=1.3)
    for row, errors, total in zip(rows, worst["errors"], worst["n"], strict=True):
        axes.text(errors, row, f"\u2002{errors:,} of {total:,}", va="center", **TEXT)
    axes.set_xlim(0, 1.4 * worst["errors"].max())
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return sheet


def every_figure(source: "Source", *, linked: bool = False) -> dict[str, Figure]:
    """By name, those that apply."""
    findings, found = findings_of(source), {}
    for draw in (error_rates, cost_against_error, success_by_budget, fault_map, paired_differences, criterion_errors):
        with contextlib.suppress(NothingToDraw):
            found[draw.__name__] = fault_map(findings, linked=linked) if draw is fault_map else draw(findings)
    return found
