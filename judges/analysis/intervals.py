"""Task-clustered intervals.

A value is a plain count over a plain total. Its interval is a t interval on the tasks' residuals, after adding a few
pseudo-tasks at both ends of the range. They keep it honest when few errors, or none, were seen.
Every function handles many groups (judges, tags, simulated runs) at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

Array = NDArray[Any]
ALPHA = 0.05


class Ratio(NamedTuple):
    """A numerator and a denominator for each task, or for each row before they are summed."""

    top: Array
    bottom: Array


class Term(NamedTuple):
    """One part of a weighted sum. Money is not `bounded`, so it has no ends for pseudo-tasks to stand at."""

    ratio: Ratio
    weight: float = 1.0
    bounded: bool = True


class Groups(NamedTuple):
    """The group that each task's entry belongs to."""

    codes: Array
    size: int

    def total(self, values: Array) -> Array:
        return np.bincount(self.codes, weights=values, minlength=self.size)


@dataclass(frozen=True)
class Estimate:
    """One entry for each group; NaN where a denominator is empty."""

    value: Array
    centre: Array
    error: Array
    freedom: Array
    limits: tuple[float, float]

    def interval(self, alpha: float = ALPHA) -> tuple[Array, Array]:
        reach = stdtrit(self.freedom, 1 - alpha / 2) * self.error
        low, high = np.minimum(self.centre - reach, self.value), np.maximum(self.centre + reach, self.value)
        return np.clip(low, *self.limits), np.clip(high, *self.limits)

    def p_value(self) -> Array:
        """Two-sided, against zero."""
        return np.asarray(2 * stdtr(self.freedom, -np.abs(self.centre) / self.error))

    def columns(self, name: str) -> dict[str, Array]:
        low, high = self.interval()
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}


def divide(top: Any, bottom: Any) -> Array:
    """An empty denominator gives NaN, never 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def estimate(terms: Sequence[Term], groups: Groups | None = None, *, paired: bool = False) -> Estimate:
    """Estimate a weighted sum of rates or, if `paired`, of differences between rates."""
    groups = groups or Groups(np.zeros(len(terms[0].ratio.top), np.intp), 1)
    floor = -1.0 if paired else 0.0
    # A sum of rates shares its pseudo-tasks out, since their pulls towards one half add up.
    at_each_end = 1.0 if paired else 2 / max(1, sum(term.bounded for term in terms))
    value, centre, pseudo_variance = np.zeros((3, groups.size))
    tasks = np.full(groups.size, np.inf)
    residuals = np.zeros(len(groups.codes))
    for (top, bottom), weight, bounded in terms:
        count, total = groups.total(top), groups.total(bottom)
        size = _typical_size(bottom, groups)
        added = at_each_end if bounded else 0.0
        padded = total + 2 * added * size
        middle = (count + added * size * (floor + 1)) / padded
        value += weight * divide(count, total)
        centre += weight * middle
        residuals += (top - middle[groups.codes] * bottom) * (weight / padded)[groups.codes]
        pseudo_variance += added * (weight * size / padded) ** 2 * ((1 - middle) ** 2 + (floor - middle) ** 2)
        tasks = np.minimum(tasks, padded / size)
    variance = (groups.total(residuals**2) + pseudo_variance) * divide(tasks, tasks - 1)
    ceiling = sum(term.weight if term.bounded else np.inf for term in terms)
    return Estimate(value, centre, np.sqrt(variance), tasks - 1, (-ceiling if paired else 0.0, ceiling))


def rate_columns(name: str, ratio: Ratio, groups: Groups) -> dict[str, Array]:
    """A rate with its interval and the counts behind it."""
    counts = {f"{name}_count": groups.total(ratio.top), f"{name}_of": groups.total(ratio.bottom)}
    return estimate([Term(ratio)], groups).columns(name) | {key: n.astype(int) for key, n in counts.items()}


def agreement(statistic: Callable[[Array], Array], tables: Array, groups: Groups) -> Estimate:
    """The delta method for a statistic of `tables[task, truth, answer]`, with a pseudo-task in each decided cell."""
    cells = tables.reshape(-1, 6)
    observed = np.stack([groups.total(cell) for cell in cells.T], axis=-1)
    class_sizes = [np.nan_to_num(_typical_size(tables[:, truth].sum(axis=1), groups)) for truth in (0, 1)]
    pseudo = np.stack([size * decided for size in class_sizes for decided in (1, 1, 0)], axis=-1)
    padded = observed + pseudo
    step = padded.sum(axis=1) * 1e-7

    def at(counts: Array) -> Array:
        return statistic(counts.reshape(-1, 2, 3))

    centre = at(padded)
    slopes = np.stack([divide(at(padded + np.outer(step, unit)) - centre, step) for unit in np.eye(6)], axis=-1)
    residuals = np.einsum("ij,ij->i", cells, slopes[groups.codes])
    tasks = divide(observed.sum(axis=1), _typical_size(cells.sum(axis=1), groups)) + 2
    variance = (groups.total(residuals**2) + ((pseudo * slopes) ** 2).sum(axis=1)) * tasks / (tasks - 1)
    return Estimate(at(observed), centre, np.sqrt(variance), tasks - 1, (-1.0, 1.0))


def _typical_size(sizes: Array, groups: Groups) -> Array:
    """The size of the task that a random row belongs to, so that a few huge tasks count as few."""
    return divide(groups.total(sizes * sizes), groups.total(sizes))
