"""Which judge, at what budget: named only when it beats every other, with the reason in words."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from judges.analysis.intervals import ALPHA, divide, estimate
from judges.analysis.losses import PRICES, Losses
from judges.analysis.pairing import errors_to_detect
from judges.analysis.significance import holm, sign_flip

MIN_ANSWERED = 0.5
SMALLEST_GAP = 0.02
"""As a share of the mean cost of an error. Nobody should collect tasks to settle less."""
LOSS_COLUMNS = (
    *("judge", "budget", "standing", "loss", "loss_low", "loss_high", "excess", "excess_low", "excess_high", "p_holm"),
    *("false_accepts", "false_accepts_low", "false_accepts_high", "answered", *PRICES),
)
QUANTITIES = dict(zip(PRICES, ("broken_shipped", "good_lost", "cost"), strict=True))
FLIP_COLUMNS = ("preference", "low", "high", "judge", "budget")


@dataclass(frozen=True)
class Recommendation:
    judge: str | None
    """None when the data cannot decide."""
    reason: str
    budget: int | None = None
    leader: str | None = None
    """The judge with the lowest estimated loss, whether or not its lead is shown."""
    contenders: tuple[str, ...] = ()
    """The judges still in the running."""
    more_tasks: int | None = None
    base_rate: float | None = None


class Decision(NamedTuple):
    recommendation: Recommendation
    losses: pd.DataFrame
    flips: pd.DataFrame


def undecided(reason: str) -> Decision:
    losses = pd.DataFrame(columns=LOSS_COLUMNS).rename(columns=QUANTITIES)
    return Decision(Recommendation(None, f"Cannot decide: {reason}"), losses, pd.DataFrame(columns=FLIP_COLUMNS))


def decide(losses: Losses) -> Decision:
    if losses.base_rate in (0, 1) and losses.arms["budget"].isna().all():
        missing = "finished" if losses.base_rate == 0 else "unfinished"
        return undecided(f"the table has no {missing} work, so only one kind of error can be measured.")
    if not losses.terms(0):
        return undecided("no verdict has a known truth.")
    table = _standings(losses)
    recommendation = _recommend(losses, table)
    flips = _flips(losses, table)
    table = table.sort_values(["loss", "budget", "judge"], ignore_index=True)
    shown = table.reindex(columns=LOSS_COLUMNS).rename(columns=QUANTITIES)
    return Decision(replace(recommendation, base_rate=losses.base_rate), shown, flips)


def _standings(losses: Losses) -> pd.DataFrame:
    """Each arm's loss, and whether it may be chosen at all."""
    rows = []
    for arm in range(len(losses.arms)):
        figures = estimate(losses.terms(arm)).columns("loss") | losses.false_accepts(arm).columns("false_accepts")
        quantities = {price: losses.quantity(arm, price) for price in PRICES}
        rows.append({name: figure.item() for name, figure in figures.items()} | quantities)
    table = losses.arms.join(pd.DataFrame(rows))
    ceiling = losses.preferences.max_false_accept_rate or math.inf
    reasons = {
        "oracle": table["ceiling_only"],
        "seldom_answers": table["answered"] <= MIN_ANSWERED,
        "over_ceiling": table["false_accepts_low"] > ceiling,
        "unmeasured": table["loss"].isna(),
    }
    table["standing"] = np.select(list(reasons.values()), list(reasons), "contender")
    table["within_ceiling"] = ~(table["false_accepts_high"] > ceiling)
    return table


def _recommend(losses: Losses, table: pd.DataFrame) -> Recommendation:
    """Also marks, in `table`, the arms that the leader beats."""
    aside = _set_aside(table)
    unmeasured = table[table["standing"] == "unmeasured"]
    if len(unmeasured):
        unpriced = losses.preferences.money_weight > 0 and unmeasured[list(PRICES[:2])].notna().all(axis=None)
        lack = "money counts, but the cost is unknown" if unpriced else "finished or unfinished work is missing"
        reason = f"Cannot decide: {lack} for {_listing(unmeasured)}.{aside}"
        return Recommendation(None, reason, contenders=_judges(table, "contender", "unmeasured"))
    field = table[table["standing"] == "contender"].sort_values(["loss", "budget", "judge"])
    if field.empty:
        return Recommendation(None, f"No judge can be recommended.{aside}")
    leader = _leader(losses, field[field["within_ceiling"]] if field["within_ceiling"].any() else field)
    _challenge(losses, table, leader, [arm for arm in field.index if arm != leader])
    best = table.iloc[leader]
    running = table[table["standing"] == "contender"].sort_values("loss")
    result = Recommendation(None, "", leader=best["judge"], contenders=_judges(table, "contender"))
    aside = _set_aside(table)
    if not best["within_ceiling"]:
        return _under_no_ceiling(losses, result, leader, best, aside)
    if len(result.contenders) > 1:
        return _tied(losses, result, leader, running, aside)
    if len(table) == 1 and losses.preferences.max_false_accept_rate is None:
        return replace(result, reason=f"Cannot decide: {best['judge']} is the only judge in the table.")
    table.loc[leader, "standing"] = "recommended"
    reason = (
        f"Use {_label(best)}: its expected loss is {best['loss']:.3g} "
        f"(95% interval {best['loss_low']:.3g} to {best['loss_high']:.3g}) for each piece of work.{aside}"
    )
    if len(running) > 1:
        budgets = ", ".join(map(str, sorted(running["budget"])))
        reason += f" The data do not separate its budgets {budgets}."
    budget = None if pd.isna(best["budget"]) else int(best["budget"])
    return replace(result, judge=best["judge"], budget=budget, reason=reason + _constant_rule(losses, best))


def _leader(losses: Losses, field: pd.DataFrame) -> int:
    """The lowest loss, judged on shared items, since an arm's own items may have been easier."""
    leader, *others = field.index.tolist()
    for other in others:
        if estimate(losses.terms(other, leader), paired=True).value.item() < -1e-12:
            leader = other
    return int(leader)


def _challenge(losses: Losses, table: pd.DataFrame, leader: int, rivals: list[int]) -> None:
    """A rival is beaten when both the interval's test and the sign-flip test say so, after Holm's correction."""
    names = ["excess", "excess_low", "excess_high", "excess_error", "shared_tasks", "p_holm"]
    figures = np.full((len(table), len(names)), np.nan)
    for rival in rivals:
        terms = losses.terms(rival, leader)
        excess = estimate(terms, paired=True)
        if not np.isnan(excess.value.item()):
            by_task = np.sum([weight * divide(top, bottom.sum()) for (top, bottom), weight, _ in terms], axis=0)
            tasks = np.count_nonzero(np.sum([term.ratio.bottom for term in terms], axis=0))
            p = max(excess.p_value().item(), sign_flip(by_task))
            figures[rival] = [*(x.item() for x in (excess.value, *excess.interval(), excess.error)), tasks, p]
    figures[:, -1] = holm(figures[:, -1])
    table[names] = figures
    table.loc[(table["p_holm"] < ALPHA) & (table["excess"] > 0), "standing"] = "beaten"


def _tied(losses: Losses, result: Recommendation, leader: int, running: pd.DataFrame, aside: str) -> Recommendation:
    best = running.loc[[leader]].iloc[0]
    rivals = running[running["judge"] != best["judge"]]
    reason = f"Cannot decide between {_and(result.contenders)}.{aside}"
    if len(unpaired := rivals[rivals["excess"].isna()]):
        reason += f" {_label(best)} shares too little work with {_listing(unpaired)}; give them the same items."
        return replace(result, reason=reason)
    if len(unsure := rivals[~rivals["within_ceiling"] & (rivals["excess"] < 0)]):
        reason += f" {_label(best)} is shown to respect the ceiling; {_listing(unsure)} may cost less but is not."
        needed = [_tasks_for_ceiling(losses, arm) for arm in unsure.index]
        more = None if None in needed else max(filter(None, needed))
        return replace(
            result, reason=reason + (f" About {more:,} more tasks would tell." if more else ""), more_tasks=more
        )
    preferences = losses.preferences
    floor = SMALLEST_GAP * (preferences.false_accept_cost + preferences.false_reject_cost) / 2
    gaps = rivals["excess"].abs().clip(lower=floor)
    growth = (errors_to_detect() * rivals["excess_error"] / gaps) ** 2
    hardest = growth.idxmax()
    more = _more_tasks(rivals["shared_tasks"][hardest], growth[hardest])
    lead = rivals["excess"].min()
    reason += f" {_label(best)} leads by {lead:.2g} in expected loss, which may be chance." * bool(lead > 1e-12)
    reason += f" About {more:,} more tasks would show a true gap of {gaps[hardest]:.2g}."
    return replace(result, reason=reason, more_tasks=more)


def _under_no_ceiling(
    losses: Losses, result: Recommendation, leader: int, best: pd.Series, aside: str
) -> Recommendation:
    ceiling, more = losses.preferences.max_false_accept_rate, _tasks_for_ceiling(losses, leader)
    reason = (
        f"Cannot decide: no judge is shown to keep false accepts within {ceiling:.1%}. {_label(best)} has "
        f"{best['false_accepts']:.1%}, and could have {best['false_accepts_high']:.1%}.{aside}"
    )
    return replace(result, reason=reason + (f" About {more:,} more tasks would tell." if more else ""), more_tasks=more)


def _tasks_for_ceiling(losses: Losses, arm: int) -> int | None:
    """Further tasks, like those seen, after which the interval would lie on one side of the ceiling."""
    ceiling = losses.preferences.max_false_accept_rate or math.inf
    terms = losses.terms(arm)
    tasks = np.count_nonzero(np.sum([term.ratio.bottom for term in terms], axis=0))
    rate = losses.false_accepts(arm)
    value, centre, error = rate.value.item(), rate.centre.item(), rate.error.item()
    if math.isclose(value, ceiling):
        return None
    growth = np.geomspace(1, 1e6, 600)
    # The pseudo-tasks' pull fades as tasks are added, and with no errors seen so does all of the spread.
    middle = value + (centre - value) / growth
    spread = error * np.sqrt(middle * (1 - middle) / (centre * (1 - centre)) / growth)
    clear = growth[np.abs(middle - ceiling) > errors_to_detect() * spread]
    return _more_tasks(int(tasks), clear[0]) if len(clear) else None


def _more_tasks(tasks: float, growth: float) -> int:
    """To two figures, and never fewer than the six differing tasks that the sign-flip test needs."""
    more = max(math.ceil(tasks * (growth - 1)), math.ceil(6 - tasks), math.ceil(tasks / 10))
    unit = 10 ** max(0, len(str(more)) - 2)
    return int(math.ceil(more / unit) * unit)


def _constant_rule(losses: Losses, best: pd.Series) -> str:
    preferences = losses.preferences
    rules = {"rejecting": preferences.false_reject_cost * losses.base_rate}
    if preferences.max_false_accept_rate is None:
        rules["accepting"] = preferences.false_accept_cost * (1 - losses.base_rate)
    rule = min(rules, key=rules.__getitem__)
    if pd.notna(best["budget"]) or rules[rule] > best["loss"] + 1e-12:
        return ""
    return f" At these costs and this base rate, {rule} everything would do as well ({rules[rule]:.3g})."


def _flips(losses: Losses, table: pd.DataFrame) -> pd.DataFrame:
    """The arm with the lowest estimated loss as one preference runs from 0 upwards and the others stay."""
    field = table[~table["standing"].isin(["oracle", "seldom_answers", "over_ceiling"])]
    field = field[field["within_ceiling"]].sort_values(["budget", "judge"])
    rows = []
    for varied in ("false_accept_cost", "money_weight"):
        slopes = field[varied].to_numpy(float)
        prices = {name: price for name in PRICES if name != varied and (price := getattr(losses.preferences, name))}
        levels = field[list(prices)].to_numpy(float) @ np.array(list(prices.values()))
        if field.empty or np.isnan(slopes + levels).any():
            continue
        low, current = 0.0, np.lexsort((slopes, levels.round(12)))[0]
        while low < math.inf:
            # Each loss is a straight line in the preference, and only a flatter line can take over.
            saving = (slopes[current] - slopes).round(12)
            crossings = np.nan_to_num(divide(levels - levels[current], saving), nan=np.inf, posinf=np.inf)
            following = np.lexsort((slopes, crossings.round(9)))[0]
            high = float(crossings[following])
            rows.append((varied, low, high, field["judge"].iloc[current], field["budget"].iloc[current]))
            low, current = high, following
    return pd.DataFrame(rows, columns=FLIP_COLUMNS)


def _set_aside(table: pd.DataFrame) -> str:
    """Why judges with no arm left in the running are out."""
    out = table[~table["judge"].isin(_judges(table, "contender", "unmeasured"))]
    captions = {
        "beaten": "Clearly worse",
        "over_ceiling": "Over the ceiling on false accepts",
        "seldom_answers": "Left out for answering no more than half of the time",
    }
    return "".join(f" {text}: {_and(names)}." for key, text in captions.items() if (names := _judges(out, key)))


def _judges(table: pd.DataFrame, *standings: str) -> tuple[str, ...]:
    return tuple(table[table["standing"].isin(standings)].sort_values(["loss", "judge"])["judge"].unique())


def _label(arm: pd.Series) -> str:
    return str(arm["judge"]) if pd.isna(arm["budget"]) else f"{arm['judge']} at budget {arm['budget']}"


def _listing(arms: pd.DataFrame) -> str:
    return _and(tuple(arms["judge"].unique()))


def _and(names: tuple[str, ...]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
