"""Differences between arms (judges, or judges at a budget) on the items that both saw."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from judges.analysis.columns import combine, per_code
from judges.analysis.intervals import ALPHA, Array, Ratio, Term, estimate
from judges.analysis.significance import holm, sign_flip

Shared = tuple[Array | slice, Array | slice]
POWER = 0.8
DIFFERENCE_COLUMNS = {
    "measure": "str",
    "first": "int",
    "second": "int",
    "n": "int",
    "tasks": "int",
    "first_only": "float",
    "second_only": "float",
    "difference": "float",
    "difference_low": "float",
    "difference_high": "float",
    "standard_error": "float",
    "p": "float",
}


class Pairing:
    """Where each arm's rows lie among the items. An arm may have any number of rows for an item."""

    def __init__(self, arm: Array, item: Array, task: Array) -> None:
        self.arms = int(arm.max(initial=-1)) + 1
        self.tasks = int(task.max(initial=-1)) + 1
        self.task_of_item = per_code(item, task)
        self.cell = combine(arm, item)
        self.size = int(self.cell.max(initial=-1)) + 1
        arm_of_cell, item_of_cell = per_code(self.cell, arm), per_code(self.cell, item)
        order = np.argsort(arm_of_cell * len(self.task_of_item) + item_of_cell, kind="stable")
        ends = np.cumsum(np.bincount(arm_of_cell, minlength=self.arms))
        self.cells = np.split(order, ends[:-1])[: self.arms]
        self.items = [item_of_cell[cells] for cells in self.cells]
        # Arms with the same layout saw the same items equally often.
        rows = np.bincount(self.cell)
        self.tasks_of = [self.task_of_item[items] for items in self.items]
        seen: dict[bytes, int] = {}
        self.layouts = [
            seen.setdefault(items.tobytes() + rows[cells].tobytes(), len(seen))
            for items, cells in zip(self.items, self.cells, strict=True)
        ]

    def shared(self, first: int, second: int) -> Shared:
        """Positions, among each arm's items, of those that both saw."""
        if self.layouts[first] == self.layouts[second]:
            return slice(None), slice(None)
        position = np.full(len(self.task_of_item), -1)
        position[self.items[second]] = np.arange(len(self.items[second]))
        found = position[self.items[first]]
        return np.flatnonzero(found >= 0), found[found >= 0]


class Measure:
    """One quantity, ready to be summed by task for an arm or for the gap between two."""

    def __init__(self, pairing: Pairing, rows: Ratio) -> None:
        self.pairing = pairing
        top, bottom = (np.bincount(pairing.cell, weights=values) for values in rows)
        means = top / np.maximum(bottom, 1)
        self.means = [means[cells] for cells in pairing.cells]
        self.counts = [bottom[cells] for cells in pairing.cells]
        self._sums: dict[int, Ratio] = {}

    @cached_property
    def denominators(self) -> list[int]:
        """Equal for arms in which the same items count equally often."""
        seen: dict[tuple[int, bytes], int] = {}
        arms = zip(self.pairing.layouts, self.counts, strict=True)
        return [seen.setdefault((layout, counts.tobytes()), len(seen)) for layout, counts in arms]

    def of(self, arm: int) -> Ratio:
        """The arm's sums for each task."""
        if arm not in self._sums:
            counts = self.counts[arm]
            self._sums[arm] = self._by_task(self.pairing.tasks_of[arm], self.means[arm] * counts, counts)
        return self._sums[arm]

    def gap(self, first: int, second: int) -> Ratio:
        """First minus second for each task, on the items that both saw."""
        if self.denominators[first] == self.denominators[second]:
            return Ratio(self.of(first).top - self.of(second).top, self.of(first).bottom)
        return self._by_task(*self._item_gaps(first, second, self.pairing.shared(first, second)))

    def _item_gaps(self, first: int, second: int, shared: Shared) -> tuple[Array, Array, Array]:
        """An item weighs as many rows as both arms have for it, so the order of repeats plays no part."""
        left, right = shared
        weights = np.minimum(self.counts[first][left], self.counts[second][right])
        gaps = weights * (self.means[first][left] - self.means[second][right])
        return self.pairing.tasks_of[first][left], gaps, weights

    def _by_task(self, tasks: Array, top: Array, bottom: Array) -> Ratio:
        return Ratio(*(np.bincount(tasks, weights=values, minlength=self.pairing.tasks) for values in (top, bottom)))

    def difference(self, first: int, second: int, shared: Shared) -> tuple[float, ...]:
        """The figures of `DIFFERENCE_COLUMNS`, from `n` on."""
        tasks, gaps, weights = self._item_gaps(first, second, shared)
        ratio = self._by_task(tasks, gaps, weights)
        result = estimate([Term(ratio)], paired=True)
        n, net, discordant = ratio.bottom.sum(), ratio.top.sum(), np.abs(gaps).sum()
        figures = (figure.item() for figure in (result.value, *result.interval(), result.error))
        only = ((discordant + net) / 2, (discordant - net) / 2)
        return n, int(np.count_nonzero(ratio.bottom)), *only, *figures, sign_flip(ratio.top) if n else np.nan


def errors_to_detect(alpha: float = ALPHA, power: float = POWER) -> float:
    """How many standard errors a true gap must span for a two-sided test to find it."""
    return float(ndtri(1 - alpha / 2) + ndtri(power))


def difference_table(pairing: Pairing, measures: Mapping[str, Ratio], pairs: Iterable[tuple[int, int]]) -> pd.DataFrame:
    """First minus second, for each measure and pair. The pairs of one measure are a family for Holm's correction."""
    pairs = list(pairs)
    prepared = {name: Measure(pairing, values) for name, values in measures.items()}
    found: dict[str, list[tuple[object, ...]]] = {name: [] for name in measures}
    for pair in pairs:
        shared = pairing.shared(*pair)
        for name, measure in prepared.items():
            found[name].append((name, *pair, *measure.difference(*pair, shared)))
    rows = [row for family in found.values() for row in family]
    table = pd.DataFrame(rows, columns=list(DIFFERENCE_COLUMNS)).astype(DIFFERENCE_COLUMNS)
    families = table["p"].to_numpy().reshape(len(measures), len(pairs))
    table["p_holm"] = np.concatenate([holm(family) for family in families])
    table["significant"] = table["p_holm"] < ALPHA
    detectable = errors_to_detect(ALPHA / max(1, len(pairs))) * table["standard_error"]
    table["detectable"] = detectable.where(detectable <= 1)
    return table
