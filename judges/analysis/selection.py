"""Which arms may be the best, and how much each may lose to it: Hsu's multiple comparisons with the best.

Each arm faces a one-sided test of "no rival has a lower loss". Only the test of the arm that really is the best can
make a mistake that matters, so the tests need no correction for one another, but only for the rivals within each.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import ndtri, owens_t

from judges.analysis.intervals import ALPHA, Array, Estimate, divide
from judges.analysis.losses import Losses

MIN_TASKS = 6
"""With fewer, even an arm that loses on every task does so by chance more than 5% of the time."""
MIN_RIVALS = 2
"""Two equal judges can each beat the other by luck. Counting two rivals keeps that to 5% in all."""


class Contest:
    """Every gap between these arms. Results are indexed by position in `arms`.

    Only the arms marked in `may_beat` can rule another out.
    """

    def __init__(self, losses: Losses, arms: Sequence[int], may_beat: Array) -> None:
        first_alike: dict[tuple[object, ...], int] = {}
        self.kind = np.array([first_alike.setdefault(losses.fingerprint(arm), at) for at, arm in enumerate(arms)])
        """The first position that has the same loss on every task."""
        self.gaps, self.tasks = _gaps(losses, arms, self.kind)
        """`gaps.value[i, j]` is arm i's loss less arm j's, and NaN if they share no work."""
        self.may_beat = may_beat
        distinct = self.kind[:, None] != self.kind
        self.p = np.array([self.test(self.gaps.select(at), self.tasks[at], distinct[at]) for at in range(len(arms))])
        """For each arm, the p-value of its being the best."""

    def test(self, excess: Estimate, tasks: Array, distinct: Array) -> float:
        """The p-value of being the best, for something with this excess over each arm."""
        p = excess.p_above_zero()
        # A rival that is clearly worse had no real chance of coming out ahead by luck (Hansen's recentring).
        close = distinct & self.may_beat & (p < 1 - ALPHA / 2)
        ahead = close & (excess.value > 0) & (tasks >= MIN_TASKS)
        return float(min(1.0, self._rivals(excess.error, close) * p[ahead].min())) if ahead.any() else 1.0

    def regrets(self, contending: Array) -> Array:
        """For each arm, a 95% bound on its loss over the best. They hold together, so picking by them is safe."""
        best = np.flatnonzero(contending)
        rivals = np.array([self._rivals(self.gaps.error[at], self.kind != self.kind[at]) for at in best])
        bounds = self.gaps.select(np.s_[:, best]).interval(2 * ALPHA / rivals)[1]
        bounds[best, np.arange(len(best))] = 0
        return np.asarray(bounds.max(axis=1, initial=0))

    def _rivals(self, errors: Array, among: Array) -> float:
        """Identical arms count once."""
        counted = np.unique(self.kind[among & ~np.isnan(errors)])
        return max(MIN_RIVALS, effective_rivals(errors[counted], self.gaps.error[np.ix_(counted, counted)]))


def effective_rivals(errors: Array, between: Array) -> float:
    """How many separate chances these rivals have of coming out ahead by luck, by the Hunter-Worsley bound.

    `errors` are the standard errors of the gaps to them, and `between` those of the gaps among them. Each rival adds
    the chance that it passes the critical value while the most similar earlier rival does not.
    """
    if len(errors) < 2:
        return len(errors)
    order = np.argsort(errors, kind="stable")
    errors, between = errors[order], between[np.ix_(order, order)]
    correlation = divide(errors[:, None] ** 2 + errors**2 - between**2, 2 * np.outer(errors, errors))
    earlier = np.tri(len(errors), k=-1, dtype=bool)
    nearest = np.where(earlier, np.nan_to_num(correlation), 0).max(axis=1)[1:].clip(0, 1)
    level = ALPHA / len(errors)
    return float(1 + 2 * owens_t(ndtri(1 - level), np.sqrt((1 - nearest) / (1 + nearest))).sum() / level)


def _gaps(losses: Losses, arms: Sequence[int], kind: Array) -> tuple[Estimate, Array]:
    """Square tables of the gaps and of the tasks behind them, working out each pair of kinds once."""
    kinds, kind = np.unique(kind, return_inverse=True)
    # Arms that were alike on these tasks may differ on others, so a kind's gap to itself has an interval too.
    cells = [*((at, at) for at in range(len(kinds))), *combinations(range(len(kinds)), 2)]
    pairs = [(arms[kinds[first]], arms[kinds[second]]) for first, second in cells]
    first, second = np.array(cells).T
    entry = np.empty((len(kinds), len(kinds)), np.intp)
    entry[first, second] = entry[second, first] = np.arange(len(cells))
    entry, sign = entry[np.ix_(kind, kind)], np.where(kind[:, None] > kind, -1, 1)
    gaps = losses.gaps(pairs).select(entry)
    tasks = np.array([losses.shared_tasks(*pair) for pair in pairs])
    return replace(gaps, value=sign * gaps.value, centre=sign * gaps.centre), tasks[entry]
