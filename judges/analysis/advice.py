"""The standings in plain words. A function gives '' where it has nothing to say."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from judges.analysis.columns import TUNED
from judges.analysis.losses import Option
from judges.analysis.preferences import Preferences
from judges.analysis.sizing import tasks_for_ceiling, tasks_for_gap
from judges.analysis.standings import EQUAL, Standings

MAX_NAMES = 4
MAX_LIST_LENGTH = 80
ERROR_PRICES = ("false_accept_cost", "false_reject_cost")


def headline(pick: Option, threshold: float | None, agent: str) -> str:
    """What to use."""
    opening = f"For the agent {agent}, use" if agent else "Use"
    if pick.control == "no_judge":
        return f"{opening} {pick.name}: accept the agent's first claim."
    if threshold is not None:
        extreme = {0.0: ", and so nearly everything", 1.0: ", and so nothing"}.get(threshold, "")
        return f"{opening} {pick.name}, which accepts above a confidence of {threshold:g}{extreme}."
    return f"{opening} {_label(pick)}."


def unit(preferences: Preferences) -> str:
    """What a loss is measured in."""
    costs = [
        f"a false accept costs {preferences.false_accept_cost:g}",
        f"a false reject {preferences.false_reject_cost:g}",
    ]
    if preferences.money_weight:
        costs.append(f"a dollar {preferences.money_weight:g}")
    return f"In these losses, {', '.join(costs[:-1])} and {costs[-1]}."


def trust(standings: Standings) -> str:
    """Said only if judging is not shown to pay."""
    if standings.trust is None or standings.trust[1]:
        return ""
    loss = standings.trust[0]
    verb = "is shown to beat" if standings.loss.value[standings.leader] < loss - EQUAL else "beats"
    return f"No judge {verb} trusting the agent, which loses {loss:.3g}."


def winner(standings: Standings) -> Iterator[str]:
    """The grounds when the pick's judge is the only one left."""
    pick = standings.options[standings.pick]
    others = any(option.judge != pick.judge and option.control != "oracle" for option in standings.options)
    if others:
        yield f"{standings.winner} is the winner: every other judge is ruled out."
    elif standings.losses.preferences.max_false_accept_rate is not None:
        yield "It is shown to keep false accepts within the ceiling."
    yield from _own_variants(standings)


def only_judge(standings: Standings) -> Iterator[str]:
    """The grounds when there is nobody to compare with."""
    yield f"{standings.options[standings.pick].judge} is the only judge in the table."
    yield from _own_variants(standings)


def _own_variants(standings: Standings) -> Iterator[str]:
    running = standings.among("contender")
    if len(names := standings.names(running)) > 1:
        yield f"The data do not separate {_listing(names)}."
    elif len(running) > 1:
        budgets = sorted(standings.options[arm].budget or 0 for arm in running)
        yield f"The data do not separate its budgets {_listing([str(budget) for budget in budgets])}."


def tie(standings: Standings) -> Iterator[str]:
    """The grounds when several judges may be the best."""
    pick, rivals = standings.options[standings.pick], _rivals(standings)
    excess = standings.against_leader(standings.contest.gaps.value)
    if unpaired := [arm for arm in rivals if np.isnan(excess[arm]) and arm != standings.leader]:
        yield f"This is only a guess: it shares too little work with {_named(standings, unpaired)}."
        yield "Give them the same items."
    if unsure := _unsure_of_ceiling(standings):
        yield f"It is shown to respect the ceiling; {_named(standings, unsure)} may lose less, but is not."
    if rest := [arm for arm in rivals if arm not in unpaired and arm not in unsure]:
        closest = standings.options[rest[0]]
        yield f"{_name(closest)} may be as good{_relative_spending(closest, pick)}."
        if others := [arm for arm in rest if standings.options[arm].judge != closest.judge]:
            yield f"So may {_named(standings, others)}."


def cheaper(standings: Standings) -> Iterator[str]:
    """The grounds when the pick is not the leader, but is good enough."""
    pick, leader = standings.options[standings.pick], standings.options[standings.leader]
    yield f"{_label(leader)} has a slightly lower loss{_relative_spending(leader, pick)}."
    yield f"{pick.name} is shown to be within the margin of {standings.losses.preferences.margin:.3g}."


def ceiling_not_shown(standings: Standings) -> Iterator[str]:
    """The grounds when no arm is known to respect the ceiling on false accepts."""
    ceiling, rates = standings.losses.preferences.max_false_accept_rate, standings.false_accepts.select(standings.pick)
    if len(standings.field):
        yield f"But no judge is shown to keep false accepts within {ceiling:.1%}."
    else:
        yield f"No judge can keep false accepts within {ceiling:.1%}, and this one only comes closest."
    yield f"It has {rates.value:.1%}, and could have {rates.interval()[1]:.1%}."


def missing_truth(standings: Standings) -> str:
    """The kind of work that a paired table has none of."""
    if standings.options[0].budget is not None:
        return ""
    for charge, kind in zip(standings.losses.charges, ("unfinished", "finished"), strict=False):
        if not charge.rows.bottom.any():
            return kind
    return ""


def unmeasured(standings: Standings) -> Iterator[str]:
    """The grounds when part of the loss is unknown."""
    lacking, losses = standings.among("unmeasured"), standings.losses
    errors = [losses.quantity(standings.codes[arm], price) for arm in lacking for price in ERROR_PRICES]
    if kind := missing_truth(standings):
        cause = f"the table has no {kind} work, so only one kind of error can be measured"
    elif not lacking:
        cause = "no judge answers more than half of the time"
    elif np.isnan(errors).any():
        cause = f"finished or unfinished work is missing for {_named(standings, lacking)}"
    else:
        cause = f"money counts, but the cost is unknown for {_named(standings, lacking)}"
    yield f"This is only a guess: {cause}."


def losses(standings: Standings, regret: float | None) -> str:
    """The pick's loss, and the most that choosing it can cost."""
    loss = standings.loss.select(standings.pick)
    if np.isnan(loss.value):
        return ""
    if regret:
        bound = f"with 95% confidence, it loses at most {_rounded_up(regret):g} more than the best"
        return f"The pick's expected loss is {loss.value:.3g} for each piece of work; {bound}."
    low, high = loss.interval()
    if np.isnan(high):
        return f"The pick's expected loss is {loss.value:.3g} for each piece of work."
    return (
        f"The pick's expected loss is {loss.value:.3g} for each piece of work (95% interval {low:.3g} to {high:.3g})."
    )


def rejecting_everything(standings: Standings) -> str:
    """Said if a paired pick does no better than that."""
    loss = standings.losses.preferences.false_reject_cost * standings.losses.base_rate
    if standings.options[0].budget is not None or loss > standings.loss.value[standings.pick] + EQUAL:
        return ""
    return f"At these costs and this base rate, rejecting everything would do as well ({loss:.3g})."


def set_aside(standings: Standings) -> Iterator[str]:
    """Why the judges with no arm left in the running are out. A judge stands for its tuned variant too."""
    running = standings.names([standings.pick, *standings.among("contender", "unmeasured")])
    captions = {
        "beaten": "Clearly worse",
        "over_ceiling": "Over the ceiling on false accepts",
        "seldom_answers": "Left out for answering no more than half of the time",
    }
    for standing, caption in captions.items():
        options = {arm: standings.options[arm] for arm in standings.among(standing)}
        if out := [
            arm for arm, option in options.items() if option.name == option.judge and option.name not in running
        ]:
            names = [_name(options[arm]) + " without tuning" * (options[arm].name + TUNED in running) for arm in out]
            yield f"{caption}: {_listing(list(dict.fromkeys(names)))}."


def plan(standings: Standings) -> tuple[int | None, str]:
    """How many more tasks would settle an open question, and a sentence that says so."""
    if not len(standings.field):
        return None, ""
    doubtful = _unsure_of_ceiling(standings) if standings.within_ceiling[standings.pick] else [standings.pick]
    if doubtful:
        needed = [tasks_for_ceiling(standings, arm) for arm in doubtful]
        more = None if None in needed else max(filter(None, needed))
        return more, f"About {more:,} more tasks would tell." if more else ""
    if (found := tasks_for_gap(standings, _rivals(standings))) is None:
        return None, ""
    return found[0], f"About {found[0]:,} more tasks would show a true gap in loss of {found[1]:.2g}."


def _rivals(standings: Standings) -> list[int]:
    own = standings.options[standings.pick].judge
    return [arm for arm in standings.among("contender") if standings.options[arm].judge != own]


def _unsure_of_ceiling(standings: Standings) -> list[int]:
    excess = standings.against_leader(standings.contest.gaps.value)
    return [arm for arm in _rivals(standings) if not standings.within_ceiling[arm] and excess[arm] < 0]


def _relative_spending(option: Option, pick: Option) -> str:
    """A clause on what the option spends beside the pick. Unknown spending is never compared."""
    if option.cost == 0 or pick.cost == 0:
        if option.cost == pick.cost or math.isnan(option.cost + pick.cost):
            return ", and costs nothing" * (option.cost == 0)
        return ", and costs nothing" if option.cost == 0 else f", and costs ${option.cost:.2g} each time"
    if not math.isnan(ratio := option.cost / pick.cost):
        return f", and costs {_multiple(ratio, 'less', 'as much')}"
    if not math.isnan(ratio := option.tokens / (pick.tokens or math.nan)):
        return f", and uses {_multiple(ratio, 'fewer', 'as many')} tokens"
    return ""


def _multiple(ratio: float, less: str, as_much: str) -> str:
    if ratio < 0.95:
        return f"{math.floor(round(100 * (1 - ratio), 6))}% {less}"
    return f"about {as_much}" if ratio < 1.05 else f"{float(f'{ratio:.2g}'):,g} times {as_much}"


def _rounded_up(bound: float) -> float:
    """To two figures. Rounding down would promise more than was shown."""
    step = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return math.ceil(bound / step - 1e-9) * step


def _name(option: Option) -> str:
    return f"{option.name} (a control)" if option.control else option.name


def _label(option: Option) -> str:
    return _name(option) if option.budget is None else f"{_name(option)} at a budget of {option.budget}"


def _named(standings: Standings, arms: list[int]) -> str:
    """Each judge once, by the first of its arms."""
    names: dict[str, str] = {}
    for arm in arms:
        names.setdefault(standings.options[arm].judge, _name(standings.options[arm]))
    return _listing(list(names.values()))


def _listing(names: Sequence[str]) -> str:
    """A long list is cut, and the rest counted."""
    shown = list(names[:MAX_NAMES])
    while len(shown) > 1 and len(", ".join(shown)) > MAX_LIST_LENGTH:
        shown.pop()
    if (rest := len(names) - len(shown)) > 0:
        shown.append(names[-1] if rest == 1 else f"{rest} others")
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
