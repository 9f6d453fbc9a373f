"""Who is in the running, who leads, and what to use. This is the decision in numbers; `advice` puts it in words."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from judges.analysis.intervals import ALPHA, Array
from judges.analysis.losses import PRICES, Losses, Option
from judges.analysis.selection import Contest

MIN_ANSWERED = 0.5
EQUAL = 1e-12
QUANTITIES = dict(zip(PRICES, ("broken_shipped", "good_lost", "cost"), strict=True))
LOSS_COLUMNS = (
    *("judge", "budget", "standing", "pick", "loss", "loss_low", "loss_high", "regret"),
    *("excess", "excess_low", "excess_high", "p", "false_accepts", "false_accepts_low", "false_accepts_high"),
    *("answered", *QUANTITIES.values()),
)


class Standings:
    """Arrays have an entry for each of `options`, and an arm is a position among them."""

    def __init__(self, losses: Losses, arms: list[int]) -> None:
        self.losses = losses
        self.codes = sorted(arms, key=lambda arm: _thrift(losses.options[arm]))
        """Cheapest first, so the earliest of several equals is the one to take."""
        self.options = [losses.options[arm] for arm in self.codes]
        self.loss, self.false_accepts = losses.of(self.codes), losses.false_accepts(self.codes)
        ceiling = losses.preferences.max_false_accept_rate or math.inf
        low, high = self.false_accepts.interval()
        self.within_ceiling = ~(high > ceiling)
        reasons = {
            "oracle": np.array([option.control == "oracle" for option in self.options]),
            "seldom_answers": np.array([option.answered <= MIN_ANSWERED for option in self.options]),
            "over_ceiling": low > ceiling,
            "unmeasured": np.isnan(self.loss.value),
        }
        self.standing = np.select(list(reasons.values()), list(reasons), "contender").astype(object)
        self.field = np.flatnonzero(self.standing == "contender")
        """The arms that are tested against one another."""
        self.p, self.regret = np.full((2, len(arms)), np.nan)
        if len(self.field):
            self.contest = Contest(losses, [self.codes[arm] for arm in self.field], self.within_ceiling[self.field])
            self.leader, self.pick = self._hold_contest(ceiling)
        else:
            self.leader = self.pick = self._last_resort()

    def _hold_contest(self, ceiling: float) -> tuple[int, int]:
        field, gaps, rates = self.field, self.contest.gaps.value, self.false_accepts.value[self.field]
        allowed = self.within_ceiling[field]
        if not allowed.any():
            allowed = ~(rates > max(ceiling, rates.min()))
        # Judged on shared items, since an arm's own items may have been easier.
        behind = np.where(allowed, np.nan_to_num(gaps), 0).round(12)
        leader = np.lexsort((self.loss.value[field].round(12), behind.min(axis=1), behind.max(axis=1), ~allowed))[0]
        beaten = self.contest.p < ALPHA
        beaten[leader] = False
        self.standing[field[beaten]], self.p[field] = "beaten", self.contest.p
        if "unmeasured" not in self.standing:
            self.regret[field] = self.contest.regrets(~beaten)
        cheaper = np.array([_cheaper(self.options[arm], self.options[field[leader]]) for arm in field])
        good_enough = (gaps[:, leader] <= EQUAL) | cheaper & (self.regret[field] <= self.losses.preferences.margin)
        return int(field[leader]), int(field[np.argmax(allowed & good_enough)])

    def _last_resort(self) -> int:
        """With nobody in the running: the arm that is least unfit, judged by whatever could be measured."""
        rank = {"unmeasured": 0, "over_ceiling": 1, "seldom_answers": 2, "oracle": 3}

        def unfitness(arm: int) -> tuple[int, float, int, float]:
            false_accepts = self.false_accepts.value[arm] if self.standing[arm] == "over_ceiling" else 0.0
            ratios = [(charge.measure.of(self.codes[arm]), weight) for charge, weight in self.losses.counted]
            known = [weight * top.sum() / bottom.sum() for (top, bottom), weight in ratios if bottom.any()]
            return rank[self.standing[arm]], false_accepts, -len(known), round(sum(known), 12)

        return min(range(len(self.options)), key=unfitness)

    def among(self, *standings: str) -> list[int]:
        """The arms with one of these standings, lowest loss first."""
        order = np.argsort(self.loss.value.round(12), kind="stable")
        return [arm for arm in order.tolist() if self.standing[arm] in standings]

    def names(self, arms: list[int]) -> tuple[str, ...]:
        """Each judge once, whatever its budgets."""
        return tuple(dict.fromkeys(self.options[arm].name for arm in arms))

    def against_leader(self, figures: Array) -> Array:
        """From one of the contest's square tables, each arm's entry against the leader; NaN outside the field."""
        result = np.full(len(self.options), np.nan)
        result[self.field] = figures[:, np.searchsorted(self.field, self.leader)]
        result[self.leader] = np.nan
        return result

    @cached_property
    def winner(self) -> str | None:
        """The judge whose own budgets and tuned variant are all that is left in the running."""
        running = [self.options[arm] for arm in self.among("contender")]
        names, judges = {option.name for option in running}, {option.judge for option in running}
        unopposed = all(option.judge in judges for option in self.options) and "beaten" not in self.standing
        if len(judges) != 1 or (unopposed and self.losses.preferences.max_false_accept_rate is None):
            return None
        return running[0].name if len(names) == 1 else running[0].judge

    @cached_property
    def trust(self) -> tuple[float, bool] | None:
        """The loss of accepting every claim, and whether some arm is shown to do better. None if it is no option."""
        losses, preferences = self.losses, self.losses.preferences
        if preferences.max_false_accept_rate is not None or not len(self.field):
            return None
        if self.options[0].budget is None:
            codes = [self.codes[arm] for arm in self.field]
            savings, tasks = losses.savings(codes), self.contest.tasks.diagonal()
            p = self.contest.test(savings, tasks, np.abs(savings.value) > EQUAL)
            return preferences.false_accept_cost * (1 - losses.base_rate), p < ALPHA
        unjudged = [arm for arm in self.among("contender", "beaten") if self.options[arm].control == "no_judge"]
        return (float(self.loss.value[unjudged[0]]), self.standing[unjudged[0]] == "beaten") if unjudged else None

    def table(self, won: bool) -> pd.DataFrame:
        """The `losses` table, lowest loss first."""
        arms = np.arange(len(self.options))
        figures = {
            "judge": [option.name for option in self.options],
            "budget": [option.budget for option in self.options],
            "standing": np.where((arms == self.leader) & won, "recommended", self.standing),
            "pick": arms == self.pick,
            "regret": self.regret,
            "p": self.p,
            "answered": [option.answered for option in self.options],
            **self.loss.columns("loss"),
            **self.false_accepts.columns("false_accepts"),
            **{name: [self.losses.quantity(arm, price) for arm in self.codes] for price, name in QUANTITIES.items()},
        }
        if len(self.field):
            figures |= {name: self.against_leader(gaps) for name, gaps in self.contest.gaps.columns("excess").items()}
        table = pd.DataFrame(figures).reindex(columns=LOSS_COLUMNS).astype({"standing": "str"})
        return table.iloc[self.among(*self.standing)].reset_index(drop=True)


def _thrift(option: Option) -> tuple[float, float, int, bool, bool, str]:
    """An unknown cost comes after every known one. Of equals, no judge comes first, and a tuned one last."""
    cost, tokens = (math.inf if math.isnan(spent) else round(spent, 12) for spent in (option.cost, option.tokens))
    return cost, tokens, option.budget or 0, option.control != "no_judge", option.name != option.judge, option.name


def _cheaper(option: Option, other: Option) -> bool:
    """Whether the first is known to spend less: in dollars or else, where they do not tell, in tokens or rounds."""
    if option.cost == 0 and other.cost != 0:
        return True
    for own, theirs in ((option.cost, other.cost), (option.tokens, other.tokens)):
        if not math.isnan(own + theirs) and not math.isclose(own, theirs):
            return own < theirs
    return option.name == other.name and (option.budget or 0) < (other.budget or 0)
