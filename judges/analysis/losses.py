"""What each arm is expected to cost the user, for either design."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, UNKNOWN
from judges.analysis.intervals import Array, Estimate, Ratio, Term, divide, estimate
from judges.analysis.outcomes import Outcomes
from judges.analysis.pairing import Measure, Pairing
from judges.analysis.preferences import Preferences
from judges.analysis.verdicts import Verdicts

PRICES = ("false_accept_cost", "false_reject_cost", "money_weight")


class Part(NamedTuple):
    """A share of the user's work, and how often it incurs the preference named by `price`."""

    price: str
    share: float
    measure: Measure


@dataclass(frozen=True)
class Losses:
    arms: pd.DataFrame
    """judge, budget, `answered` (the share of its decisions that were its own) and `ceiling_only` (the oracle)."""
    parts: list[Part]
    capped: list[Part]
    """The parts of the rate that a ceiling on false accepts applies to."""
    base_rate: float
    preferences: Preferences

    def terms(self, arm: int, other: int | None = None) -> list[Term]:
        """The arm's loss, or its excess over the other's."""
        return [
            Term(measure.of(arm) if other is None else measure.gap(arm, other), weight, price != "money_weight")
            for price, share, measure in self.parts
            if (weight := share * getattr(self.preferences, price)) > 0
        ]

    def false_accepts(self, arm: int) -> Estimate:
        return estimate([Term(part.measure.of(arm), part.share) for part in self.capped])

    def quantity(self, arm: int, price: str) -> float:
        """How much of what `price` charges for the arm incurs on an average piece of work."""
        ratios = [(part.share, part.measure.of(arm)) for part in self.parts if part.price == price]
        return float(sum(share * divide(top.sum(), bottom.sum()) for share, (top, bottom) in ratios))


def verdict_losses(verdicts: Verdicts, preferences: Preferences) -> Losses:
    pairing = verdicts.pairing
    done, broken = verdicts.truth == DONE, verdicts.truth == NOT_DONE
    shipped = verdicts.verdict == ACCEPT if preferences.fallback == "reject" else verdicts.verdict != REJECT
    base_rate = preferences.base_rate or float(divide(done.sum(), done.sum() + broken.sum()))
    false_accepts = Measure(pairing, Ratio(shipped & broken, broken))
    cost = columns.numbers(verdicts.table, "cost")
    parts = [
        Part("false_accept_cost", 1 - base_rate, false_accepts),
        Part("false_reject_cost", base_rate, Measure(pairing, Ratio(~shipped & done, done))),
        *_money(pairing, verdicts.judge, cost, _strata(verdicts.truth, preferences)),
    ]
    answered = _arm_means(verdicts.judge, verdicts.verdict <= REJECT)
    arms = pd.DataFrame({"judge": verdicts.judges, "budget": None, "answered": answered, "ceiling_only": False})
    return Losses(arms, parts, [Part("false_accept_cost", 1.0, false_accepts)], base_rate, preferences)


def outcome_losses(outcomes: Outcomes, preferences: Preferences) -> Losses:
    """Broken work that ships costs both prices: it does harm, and the user still has no good work."""
    pairing, known = outcomes.pairing, outcomes.truth != UNKNOWN
    shipped = outcomes.accepted | outcomes.unanswered & (preferences.fallback == "accept")
    events = {
        "false_accept_cost": shipped & (outcomes.truth == NOT_DONE),
        "false_reject_cost": ~(shipped & (outcomes.truth == DONE)) & ~outcomes.impossible,
    }
    strata = _strata(outcomes.first_truth, preferences)
    parts = [
        Part(price, share, Measure(pairing, Ratio(event & known & rows, known & rows)))
        for price, event in events.items()
        for share, rows in strata
    ]
    cost = columns.numbers(outcomes.table, "agent_cost") + columns.numbers(outcomes.table, "judge_cost")
    arms = outcomes.arms[["judge", "budget"]].assign(
        answered=_arm_means(outcomes.arm, ~outcomes.unanswered), ceiling_only=outcomes.arms["judge"] == "oracle"
    )
    first = outcomes.first_truth
    base_rate = preferences.base_rate or float(divide((first == DONE).sum(), (first != UNKNOWN).sum()))
    money = _money(pairing, outcomes.arm, cost, strata)
    return Losses(arms, parts + money, parts[: len(strata)], base_rate, preferences)


def _strata(truth: Array, preferences: Preferences) -> list[tuple[float, Array]]:
    """Sets of rows, and the share of production that each stands for."""
    if preferences.base_rate is None:
        return [(1.0, np.ones(len(truth), bool))]
    return [(preferences.base_rate, truth == DONE), (1 - preferences.base_rate, truth == NOT_DONE)]


def _money(pairing: Pairing, arm: Array, cost: Array, strata: list[tuple[float, Array]]) -> list[Part]:
    priced = ~np.isnan(_arm_means(arm, cost))[arm]
    return [
        Part("money_weight", share, Measure(pairing, Ratio(np.where(rows & priced, cost, 0), rows & priced)))
        for share, rows in strata
    ]


def _arm_means(arm: Array, values: Array) -> Array:
    return divide(np.bincount(arm, weights=values), np.bincount(arm))
