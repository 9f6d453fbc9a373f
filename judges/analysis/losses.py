"""What each arm is expected to cost the user, for either design."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, UNKNOWN
from judges.analysis.intervals import Array, Estimate, Groups, Ratio, Term, divide, estimate
from judges.analysis.outcomes import Outcomes
from judges.analysis.pairing import Measure, Pairing
from judges.analysis.preferences import Preferences
from judges.analysis.tuning import Tuned
from judges.analysis.verdicts import Verdicts

PRICES = ("false_accept_cost", "false_reject_cost", "money_weight")
CONTROLS = ("no_judge", "blind_retry", "oracle")
MAX_BATCH = 200_000
"""Task sums that are estimated in one call."""


class Option(NamedTuple):
    """An arm, as something that the user may choose. Spending is a mean, and NaN if any of it is unknown."""

    name: str
    judge: str
    """The name without `[tuned]`."""
    budget: int | None
    answered: float
    """The share of its decisions that were its own."""
    cost: float
    tokens: float
    control: str = ""
    """Which of the loop design's controls it is, if any."""


@dataclass(frozen=True)
class Charge:
    """A share of the user's work, and how often it incurs the preference named by `price`."""

    price: str
    share: float
    pairing: Pairing
    rows: Ratio
    share_slope: int = 0
    """How the share moves with the base rate."""

    @cached_property
    def measure(self) -> Measure:
        """Made on first use, since a price of 0 needs none."""
        return Measure(self.pairing, self.rows)


@dataclass(frozen=True)
class Losses:
    """Each arm's loss, task by task."""

    options: list[Option]
    charges: list[Charge]
    capped: list[Charge]
    """The parts of the rate that a ceiling on false accepts applies to."""
    base_rate: float
    preferences: Preferences
    tuning_error: Array
    """For each arm, the standard error that comes from not knowing the best threshold."""
    base_rate_influence: Array | None = None
    """Where the shares rest on the sample's base rate, how far each task moves it."""

    @cached_property
    def counted(self) -> list[tuple[Charge, float]]:
        """The charges that cost anything, with their weights."""
        weighted = ((charge, charge.share * getattr(self.preferences, charge.price)) for charge in self.charges)
        return [(charge, weight) for charge, weight in weighted if weight > 0]

    @property
    def tasks(self) -> int:
        """In the whole table."""
        return self.charges[0].pairing.tasks

    def of(self, arms: Sequence[int]) -> Estimate:
        """Each arm's loss on its own items."""
        own = self._estimate(len(arms), lambda charge, entry: charge.measure.of(arms[entry]), paired=False)
        return self._widened(own, arms)

    def gaps(self, pairs: Sequence[tuple[int, int]]) -> Estimate:
        """For each pair, the first's loss less the second's, on the items that both saw."""
        gaps = self._estimate(len(pairs), lambda charge, entry: charge.measure.gap(*pairs[entry]), paired=True)
        return self._widened(self._widened(gaps, [first for first, _ in pairs]), [second for _, second in pairs])

    def savings(self, arms: Sequence[int]) -> Estimate:
        """In the paired design, the loss of accepting everything at no cost, less each arm's."""

        def saved(charge: Charge, entry: int) -> Ratio:
            top, bottom = charge.measure.of(arms[entry])
            return Ratio(bottom * (charge.price == "false_accept_cost") - top, bottom)

        return self._widened(self._estimate(len(arms), saved, paired=True), arms)

    def shared_tasks(self, first: int, second: int) -> int:
        """The tasks that a gap between these arms rests on."""
        return int(np.count_nonzero(sum(charge.measure.gap(first, second).bottom for charge, _ in self.counted)))

    def fingerprint(self, arm: int) -> tuple[object, ...]:
        """Equal for arms that lost the same on every task."""
        measures = [charge.measure for charge, _ in self.counted]
        return tuple((measure.denominators[arm], measure.of(arm).top.tobytes()) for measure in measures)

    def false_accepts(self, arms: Sequence[int]) -> Estimate:
        """The rate that the ceiling applies to."""
        terms = [Term(_joined([charge.measure.of(arm) for arm in arms]), charge.share) for charge in self.capped]
        return estimate(terms, self._groups(len(arms)))

    def quantity(self, arm: int, price: str) -> float:
        """How much of what `price` charges for the arm incurs on an average piece of work."""
        ratios = [(each.share, each.measure.of(arm)) for each in self.charges if each.price == price and each.share]
        return float(sum(share * divide(top.sum(), bottom.sum()) for share, (top, bottom) in ratios))

    def _widened(self, estimate: Estimate, arms: Sequence[int]) -> Estimate:
        return replace(estimate, error=np.hypot(estimate.error, self.tuning_error[list(arms)]))

    def _groups(self, entries: int) -> Groups:
        return Groups(np.repeat(np.arange(entries), self.tasks), entries)

    def _estimate(self, entries: int, ratio: Callable[[Charge, int], Ratio], *, paired: bool) -> Estimate:
        step, found = max(1, MAX_BATCH // self.tasks), []
        for start in range(0, entries, step):
            batch = range(start, min(start + step, entries))
            groups, terms, slope = self._groups(len(batch)), [], np.zeros(len(batch))
            for charge, weight in self.counted:
                sums = _joined([ratio(charge, entry) for entry in batch])
                terms.append(Term(sums, weight, charge.price != "money_weight"))
                price = getattr(self.preferences, charge.price)
                slope += charge.share_slope * price * divide(groups.total(sums.top), groups.total(sums.bottom))
            influence = 0.0 if self.base_rate_influence is None else np.outer(slope, self.base_rate_influence).ravel()
            found.append(estimate(terms, groups, paired=paired, influence=influence))
        figures = np.concatenate([(each.value, each.centre, each.error, each.freedom) for each in found], axis=1)
        return Estimate(figures[0], figures[1], figures[2], figures[3], found[0].limits)


def verdict_losses(judged: Verdicts, preferences: Preferences, tuned: Tuned) -> Losses:
    """The losses of the paired design, with the verdicts as `tuned` has them."""
    verdict, pairing = tuned.verdict, judged.pairing
    done, broken = judged.truth == DONE, judged.truth == NOT_DONE
    shipped = verdict == ACCEPT if preferences.fallback == "reject" else verdict != REJECT
    source, sources = columns.identifiers(judged.table, "tuned_from", blanks=True)
    # A variant's rows are copies, and would weigh its judge's items twice.
    known = (done | broken) & (sources == "")[source]
    base_rate = preferences.base_rate or float(divide((done & known).sum(), known.sum()))
    influence = (
        None if preferences.base_rate else divide(np.bincount(judged.unit, known * (done - base_rate)), known.sum())
    )
    false_accepts = Ratio(shipped & broken, broken)
    cost = columns.numbers(judged.table, "cost")
    charges = [
        Charge("false_accept_cost", 1 - base_rate, pairing, false_accepts, -1),
        Charge("false_reject_cost", base_rate, pairing, Ratio(~shipped & done, done), 1),
        *_money(pairing, judged.judge, cost, _strata(judged.truth, preferences)),
    ]
    untuned = sources[columns.per_code(judged.judge, source)]
    means = _arm_means(judged.judge, verdict <= REJECT, cost, columns.numbers(judged.table, "tokens"))
    options = [
        Option(name, judge or name, None, answered, dollars, tokens)
        for name, judge, answered, dollars, tokens in zip(judged.judges, untuned, *means, strict=True)
    ]
    capped = [Charge("false_accept_cost", 1.0, pairing, false_accepts)]
    tuning_error = _tuning_error(judged, tuned, preferences, base_rate)
    return Losses(options, charges, capped, base_rate, preferences, tuning_error, influence)


def _tuning_error(judged: Verdicts, tuned: Tuned, preferences: Preferences, base_rate: float) -> Array:
    """Half the gap between a variant's loss on held-out tasks and on those that its threshold was fitted on.

    Where several thresholds are about as good, leaving a task out tips the fit against that very task. The held-out
    loss is then noisier than the spread between tasks shows. Without this, simulations rule out a tuned judge that is
    really the best up to 8% of the time.
    """
    extra_accepts = (tuned.verdict == ACCEPT).astype(int) - (tuned.as_deployed == ACCEPT)
    broken, done = (
        divide(np.bincount(judged.judge, extra_accepts * rows), np.bincount(judged.judge, rows))
        for rows in (judged.truth == NOT_DONE, judged.truth == DONE)
    )
    gap = preferences.false_accept_cost * (1 - base_rate) * broken - preferences.false_reject_cost * base_rate * done
    return np.asarray(np.abs(np.nan_to_num(gap)) / 2)


def outcome_losses(outcomes: Outcomes, preferences: Preferences) -> Losses:
    """The losses of the loop design.

    Broken work that ships costs both prices: it does harm, and the user still has no good work.
    """
    pairing, known = outcomes.pairing, outcomes.truth != UNKNOWN
    shipped = outcomes.accepted | outcomes.unanswered & (preferences.fallback == "accept")
    events = {
        "false_accept_cost": shipped & (outcomes.truth == NOT_DONE),
        "false_reject_cost": ~(shipped & (outcomes.truth == DONE)) & ~outcomes.impossible,
    }
    strata = _strata(outcomes.first_truth, preferences)
    errors = [
        Charge(price, share, pairing, Ratio(event & known & rows, known & rows))
        for price, event in events.items()
        for share, rows in strata
    ]
    cost, tokens = (
        columns.numbers(outcomes.table, f"agent_{name}") + columns.numbers(outcomes.table, f"judge_{name}")
        for name in ("cost", "tokens")
    )
    means = _arm_means(outcomes.arm, ~outcomes.unanswered, cost, tokens)
    arms = zip(outcomes.arms["judge"].tolist(), outcomes.arms["budget"].tolist(), *means, strict=True)
    options = [
        Option(name, name, budget, answered, dollars, used, _control(name))
        for name, budget, answered, dollars, used in arms
    ]
    first = outcomes.first_truth
    base_rate = preferences.base_rate or float(divide((first == DONE).sum(), (first != UNKNOWN).sum()))
    money = _money(pairing, outcomes.arm, cost, strata)
    return Losses(options, errors + money, errors[: len(strata)], base_rate, preferences, np.zeros(len(options)))


def _control(name: str) -> str:
    """A control is listed once for each agent and run, with their labels in brackets."""
    bare = name.partition("[")[0]
    return bare if bare in CONTROLS else ""


def _strata(truth: Array, preferences: Preferences) -> list[tuple[float, Array]]:
    """Sets of rows, and the share of production that each stands for."""
    if preferences.base_rate is None:
        return [(1.0, np.ones(len(truth), bool))]
    return [(preferences.base_rate, truth == DONE), (1 - preferences.base_rate, truth == NOT_DONE)]


def _money(pairing: Pairing, arm: Array, cost: Array, strata: list[tuple[float, Array]]) -> list[Charge]:
    priced = ~np.isnan(np.bincount(arm, weights=cost))[arm]
    return [
        Charge("money_weight", share, pairing, Ratio(np.where(rows & priced, cost, 0), rows & priced))
        for share, rows in strata
    ]


def _arm_means(arm: Array, *quantities: Array) -> list[list[float]]:
    rows = np.bincount(arm)
    return [divide(np.bincount(arm, weights=values), rows).tolist() for values in quantities]


def _joined(ratios: Sequence[Ratio]) -> Ratio:
    return Ratio(np.concatenate([each.top for each in ratios]), np.concatenate([each.bottom for each in ratios]))
