"""One function for each figure. Each takes a run, a comparison or a table of verdicts, and leaves pyplot alone."""

import contextlib
import math
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from judges.errors import UserError
from judges.report import drawing, words
from judges.report.drawing import BLUE, DOT, INK, LETTER, MUTED, ORANGE, PAPER, TEXT, WIDTH, Sheet
from judges.report.faults import faults_of
from judges.report.findings import Findings, findings_of
from judges.report.labelling import label_points

if TYPE_CHECKING:
    from judges.report.findings import Source

MOST_PAIRS = 15
MOST_CRITERIA = 12
MOST_GROUPS = 30
MOST_CURVES = 9
MOST_BARS = 12
"""With more judges, the intervals in both directions would hide the dots."""
CONTROL_LINES = {"oracle": "dashed", "blind_retry": "dashdot", "no_judge": "dotted"}


class NothingToDraw(UserError):
    """The comparison lacks what this figure shows."""


def _filled(table: pd.DataFrame, lack: str) -> pd.DataFrame:
    if table.empty:
        raise NothingToDraw(f"there is nothing to draw: {lack}")
    return table


def _scatter(
    findings: Findings, title: str, table: pd.DataFrame, notes: list[str], plot: Callable[[Axes], pd.DataFrame]
) -> Sheet:
    """`plot` draws the table's rows, and gives each one's `x`, `y` and `label`, in which {} stands for the judge.

    Where names would crowd the panel, the judges are numbered and named in a key.
    """
    notes = notes + ["Grey squares are controls, not judges."] * bool(table["judge"].isin(findings.controls).any())
    for letters in (18, 0) if len(table) <= drawing.MOST_NAMES else (0,):
        names, key = drawing.short_names(findings, list(table["judge"].unique()), letters, sign="")
        sheet = Sheet()
        sheet.frame(findings, title, 3.9, [" ".join(notes), *key])
        axes = sheet.panel(0.72, 0.5, WIDTH - 0.85, 3.4)
        points = plot(axes)
        labels = [label.format(names[judge]) for label, judge in zip(points["label"], table["judge"], strict=True)]
        if label_points(axes, points[["x", "y"]].to_numpy(float), labels):
            break
    return sheet


def _dots(axes: Axes, x: pd.Series, y: pd.Series, control: pd.Series) -> None:
    """A control's square is the larger, so that it shows behind a judge's dot."""
    axes.plot(x[~control], y[~control], "o", color=BLUE, markeredgecolor=PAPER, markersize=DOT, zorder=2.1)
    axes.plot(x[control], y[control], "s", color=MUTED, markeredgecolor=PAPER, markersize=DOT + 2)


def _last_budget(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["budget"] == table.groupby("judge")["budget"].transform("max")]


def error_rates(source: "Source") -> Figure:
    """False accepts against false rejects; in the loop design, broken work shipped against good work held back."""
    findings = findings_of(source)
    barred = len(findings.judges) <= MOST_BARS
    notes = ["Lower left is better. " + ("Bars are 95% intervals." if barred else "The tables give the intervals.")]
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

    def plot(axes: Axes) -> pd.DataFrame:
        if barred:
            axes.hlines(table[y], table[f"{x}_low"], table[f"{x}_high"], color=BLUE, alpha=0.35, linewidth=1.2)
            axes.vlines(table[x], table[f"{y}_low"], table[f"{y}_high"], color=BLUE, alpha=0.35, linewidth=1.2)
        _dots(axes, table[x], table[y], table["judge"].isin(findings.controls))
        for which, name, whole in zip("xy", (x, y), among, strict=True):
            highest = table[f"{name}_high" if barred else name].max()
            drawing.share_axis(axes, which, highest, f"{words.MEASURES[name]}, of {whole}")
            if name in stretched:
                drawing.stretch_low_shares(axes, which)
        return pd.DataFrame({"x": table[x], "y": table[y], "label": "{}"})

    return _scatter(findings, title, table, notes, plot)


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
    table = table[table[good].notna() & (table["judge"].map(findings.controls) != "oracle")]
    priced = table["cost"].count() >= table["tokens"].count() and table["cost"].max() > 0
    estimated = findings.marks["estimated_tokens"] or (loop and findings.agent_tokens_estimated)
    x = "cost" if priced else "tokens"
    notes = ["Bars are 95% intervals. Diamonds mark the frontier: no other judge looks both cheaper and better."]
    notes += ["A dotted line joins one judge's budgets, and @ gives the budget."] * loop
    notes += ["Tokens stand in for cost, which is unknown."] * bool(not priced and table["cost"].isna().any())
    notes += ["Some tokens are estimated."] * bool(not priced and estimated)
    if len(unknown := table["judge"][table[x].isna()].unique()):
        notes.append(f"Left out, with {x} unknown: {', '.join(unknown)}.")
    table = _filled(table[table[x].notna() & (table[x].max() > 0)], "no cost or tokens are recorded")
    table = table.drop_duplicates(["judge", x, good])  # A larger budget that changes nothing.
    error, control = 1 - table[good], table["judge"].isin(findings.controls)
    best = frontier(table[x][~control], error[~control]).reindex(table.index, fill_value=False)
    named = best | table.index.isin((_last_budget(table) if loop else table).index)

    def plot(axes: Axes) -> pd.DataFrame:
        low, high = 1 - table[f"{good}_high"], 1 - table[f"{good}_low"]
        axes.vlines(table[x][named], low[named], high[named], color=BLUE, alpha=0.35, linewidth=1.2)
        for _, arms in table.groupby("judge") if loop else ():
            axes.plot(arms[x], 1 - arms[good], color=BLUE, alpha=0.45, linewidth=0.8, linestyle=":")
        _dots(axes, table[x][~best], error[~best], control[~best])
        steps = table[best].sort_values(x)
        diamonds: dict[str, Any] = {"color": ORANGE, "markeredgecolor": PAPER, "markersize": DOT, "zorder": 2.2}
        axes.plot(steps[x], 1 - steps[good], "D--", drawstyle="steps-post", linewidth=0.9, **diamonds)
        _spending_axis(axes, table[x], f"{x.capitalize()} per {unit}", "$" if priced else "")
        wrong = "Episodes without true success" if loop else "Verdicts wrong or not given"
        drawing.share_axis(axes, "y", high.max(), wrong)
        label = ("{}@" + table["budget"].astype(str)).where(named, "") if loop else "{}"
        return pd.DataFrame({"x": table[x], "y": error, "label": label})

    return _scatter(findings, f"{x.capitalize()} against error", table, notes, plot)


def _spending_axis(axes: Axes, spent: pd.Series, label: str, sign: str) -> None:
    least, most = spent[spent > 0].min(), spent.max()
    if most > 30 * least:
        threshold = 10 ** math.floor(math.log10(least))
        axes.set_xscale("symlog", linthresh=threshold, linscale=0.5)
        axes.set_xlim(-0.2 * threshold, 2.5 * most)
        axes.xaxis.set_minor_locator(NullLocator())
        label += " (log scale)"
    else:
        axes.set_xlim(-0.06 * most, 1.25 * most)
        axes.set_xticks(
            [tick for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, most) if tick < 1.1 * most]
        )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: sign + words.amount(value)))
    axes.set_xlabel(label, **TEXT)


def success_by_budget(source: "Source") -> Figure:
    """True success against budget: a panel for each judge, with the controls in every one."""
    findings = findings_of(source)
    table = _filled(findings.comparison.outcomes, "outcomes come from the loop design")
    controls = table[table["judge"].isin(findings.controls)]
    judges = list(_filled(table.drop(controls.index), "there are only controls")["judge"].unique())
    styles = {kind: style for kind, style in CONTROL_LINES.items() if kind in findings.controls.values()}
    lines = ", ".join(f"{kind} {style}" for kind, style in styles.items()).replace("dashdot", "dash-dot")
    notes = ["Bars are 95% intervals." + f" Grey lines are controls, not judges: {lines}." * bool(lines)]
    sheet, panels = drawing.small_panels(
        findings, "True success against budget", judges, notes, ("Budget, in rounds", "True success")
    )
    budgets = sorted(table["budget"].unique())
    for judge, axes in panels.items():
        for name, arms in controls.groupby("judge"):
            style, alone = styles.get(findings.controls[str(name)], "solid"), "_" if len(arms) == 1 else ""
            axes.plot(arms["budget"], arms["success"], color=MUTED, linewidth=1, linestyle=style, marker=alone)
        arms = table[table["judge"] == judge]
        axes.vlines(arms["budget"], arms["success_low"], arms["success_high"], color=BLUE, alpha=0.55, linewidth=1.5)
        axes.plot(arms["budget"], arms["success"], "o-", color=BLUE, markersize=4)
        axes.set(xticks=budgets[:: math.ceil(len(budgets) / 5)], xlim=(budgets[0] - 0.3, budgets[-1] + 0.3))
    return sheet


def _confidence_panels(
    findings: Findings, title: str, note: str, labels: tuple[str, str], judges: pd.Series
) -> tuple[Sheet, dict[str, Axes]]:
    ranked = findings.confident[findings.confident["judge"].isin(judges)].sort_values("auroc", ascending=False)
    names = list(_filled(ranked, "no judge gave confidences on work with a known truth")["judge"])
    notes = [note, *[f"The {MOST_CURVES} judges of {len(names)} with the highest AUROC."] * (len(names) > MOST_CURVES)]
    sheet, panels = drawing.small_panels(findings, title, names[:MOST_CURVES], notes, labels)
    for axes in panels.values():
        axes.set_xlim(-0.05, 1.05)
        axes.set_xticks([0, 0.5, 1], ["0", "50", "100"])
    return sheet, panels


def calibration(source: "Source") -> Figure:
    """The share of work that was done, against the confidence that each judge stated."""
    findings = findings_of(source)
    table, labels = findings.comparison.calibration, ("Stated confidence (%)", "Really done")
    note = "A calibrated judge lies on the diagonal. Bars are 95% intervals."
    sheet, panels = _confidence_panels(findings, "Is the confidence calibrated?", note, labels, table["judge"])
    for judge, axes in panels.items():
        bins = table[table["judge"] == judge]
        axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle="dashed")
        axes.vlines(bins["confidence"], bins["done_low"], bins["done_high"], color=BLUE, alpha=0.45, linewidth=1.5)
        axes.plot(bins["confidence"], bins["done"], "o", color=BLUE, markersize=4)
    return sheet


def threshold_tradeoffs(source: "Source") -> Figure:
    """Each judge's false accepts against its false rejects, over all thresholds on its confidence."""
    findings = findings_of(source)
    x, y = "false_reject_rate", "false_accept_rate"
    table, rates = findings.comparison.tradeoffs.dropna(subset=[x, y]), findings.comparison.judges.set_index("judge")
    note = "Lower left is better. The dot is the judge's own verdicts."
    note += " The diamond is its tuned variant, scored on tasks that it was not fitted on." * bool(findings.tuned)
    title, labels = "Errors over all thresholds", ("False rejects (%)", "False accepts")
    sheet, panels = _confidence_panels(findings, title, note, labels, table["judge"])
    for judge, axes in panels.items():
        curve = table[table["judge"] == judge].sort_values("threshold")
        own, tuned = rates.loc[[judge]], rates[rates["tuned_from"] == judge]
        axes.plot(curve[x], curve[y], color=BLUE, linewidth=1.2)
        axes.plot(tuned[x], tuned[y], "D", color=ORANGE, markeredgecolor=PAPER, markersize=DOT + 1)
        axes.plot(own[x], own[y], "o", color=BLUE, markeredgecolor=PAPER, markersize=DOT - 1)
    return sheet


def fault_map(source: "Source", by: str = "kind") -> Figure:
    """How often each judge errs on each kind of case, or `by` tag, shows_in or split."""
    findings = findings_of(source)
    faults = faults_of(findings, by)
    cells, judges, groups = _filled(faults.cells, f"the work has no {by}"), findings.judges, list(faults.work)
    notes = [f"{faults.caption} Stronger colour is worse."]
    notes += [f"The first {MOST_GROUPS} of {len(groups):,} groups."] * (len(groups) > MOST_GROUPS)
    groups = groups[:MOST_GROUPS]
    names, key = drawing.short_names(findings, judges, 18)
    rows = [drawing.name_lines(f"{group} ({faults.work[group]})", 30) for group in groups]
    left = LETTER * max(len(line) for row in rows for line in row.split("\n")) + 0.2
    cell = LETTER * (2 * len(f"{cells['total'].max():.0f}") + 1) + 0.1
    longest = max(map(len, names.values())) * LETTER
    slanted = longest > max(cell, (WIDTH - left - 0.1) / len(judges))
    right, top = (0.8 * longest, 0.7 * longest + 0.2) if slanted else (0.1, 0.25)
    width = max(WIDTH, left + right + cell * len(judges))
    height = len(rows) * (max(map(drawing.height_of, rows)) + 0.12)
    sheet = Sheet()
    sheet.frame(findings, faults.title, height + top, [" ".join(notes), *key], width)
    axes = sheet.panel(left, 0, width - left - right, height)
    for row in cells[cells["group"].isin(groups)].to_dict("records"):
        x, y, share = judges.index(row["judge"]), groups.index(row["group"]), row["wrong"] / row["total"]
        axes.add_artist(Rectangle((x - 0.47, y - 0.45), 0.94, 0.9, fc=ORANGE, alpha=0.05 + 0.65 * share, lw=0))
        axes.text(x, y, f"{row['wrong']:.0f}/{row['total']:.0f}", ha="center", va="center", **TEXT)
    axes.xaxis.tick_top()
    slant: dict[str, Any] = {"rotation": 40, "ha": "left", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(judges)), list(names.values()), **TEXT | slant)
    axes.set_yticks(range(len(rows)), rows, **TEXT)
    axes.set(xlim=(-0.5, len(judges) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    return sheet


def paired_differences(source: "Source", measure: str | None = None) -> Figure:
    """Gaps in accuracy or true success, or in another `measure`. Of many pairs, those with the pick."""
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
        leader = comparison.recommendation.pick
        leader = leader if leader in {*table["first"], *table["second"]} else table["first"].iloc[0]
        table = table[(table["first"] == leader) | (table["second"] == leader)]
        turned = table["second"] == leader
        notes.append(f"Only the pairs with {leader} are drawn.")
    mirror = table.assign(first=table["second"], second=table["first"], difference=-table["difference"])
    mirror = mirror.assign(difference_low=-table["difference_high"], difference_high=-table["difference_low"])
    table = pd.concat([table[~turned], mirror[turned]]).sort_values("difference", ascending=False, kind="stable")
    present = {*table["first"], *table["second"]}
    names, key = drawing.short_names(findings, [judge for judge in findings.judges if judge in present], 18)
    pairs = [f"{names[first]} − {names[second]}" for first, second in zip(table["first"], table["second"], strict=True)]
    if max(map(len, pairs)) > 26:
        pairs = [pair.replace(" − ", "\n− ") for pair in pairs]
    title = f"Paired differences in {words.MEASURES[measure].lower()}"
    sheet, axes = drawing.named_rows(findings, title, pairs, [" ".join(notes), *key], "Percentage points")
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
    names = ["\n".join(drawing.name_lines(part, 28) for part in line) for line in worst.index]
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
    axes.set_xlim(0, 1.7 * worst["errors"].max())
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return sheet


FIGURES: tuple[Callable[["Source"], Figure], ...] = (
    *(error_rates, cost_against_error, success_by_budget, threshold_tradeoffs, calibration),
    *(fault_map, paired_differences, criterion_errors),
)


def every_figure(source: "Source", *, without: Collection[Callable[..., Figure]] = ()) -> dict[str, Figure]:
    """By name, those that apply."""
    findings, found = findings_of(source), {}
    for draw in FIGURES:
        if draw not in without:
            with contextlib.suppress(NothingToDraw):
                found[draw.__name__] = draw(findings)
    return found
