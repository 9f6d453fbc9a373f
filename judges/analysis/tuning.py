"""A threshold on a judge's confidence, fitted to the user's costs and scored only on other tasks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, TUNED, VERDICTS
from judges.analysis.intervals import ALPHA, Array, divide
from judges.analysis.preferences import Preferences
from judges.analysis.verdicts import Verdicts

MIN_FOLDS = 10
MAX_CELLS = 200_000
"""Each task is a fold of its own while the folds times the distinct confidences stay within this."""


class Tuned(NamedTuple):
    """What tuning gives for a table's variants."""

    verdict: Array
    """For every row. A variant's rows follow thresholds fitted on other tasks."""
    as_deployed: Array
    """The same with the threshold fitted on all tasks. It flatters the variant, and is never shown."""
    thresholds: dict[str, float]
    """By the untuned judge's name: the threshold fitted on all tasks, which is the one to deploy."""


class Tuner:
    """One judge's confidences, counted so that a threshold can be fitted without each fold of tasks in turn."""

    def __init__(self, judged: Verdicts, rows: Array) -> None:
        confidence, truth = judged.confidence[rows], judged.truth[rows]
        stated = ~np.isnan(confidence)
        self.rows, self.confidence = rows[stated], confidence[stated]
        self.values, value = np.unique(self.confidence, return_inverse=True)
        # Folds go by the tasks' names, so that the order of the rows plays no part.
        first_name = np.full(int(judged.unit.max()) + 1, len(judged.task_names))
        np.minimum.at(first_name, judged.unit[rows], judged.task_ranks[judged.task[rows]])
        unit = np.unique(first_name[judged.unit[rows]], return_inverse=True)[1]
        folds = min(int(unit.max()) + 1, max(MIN_FOLDS, MAX_CELLS // len(self.values)))
        fold = unit % folds
        self.fold = fold[stated]

        def without_each_fold(fold: Array, weights: Array, cell: Array | int = 0, width: int = 1) -> Array:
            """Sums as `[fold left out, cell]`. The last row leaves nothing out."""
            held_out = np.bincount(fold * width + cell, weights, (folds + 1) * width).reshape(-1, width)
            return np.asarray(held_out.sum(axis=0) - held_out)

        done, broken = truth == DONE, truth == NOT_DONE
        self.done, self.broken = (
            without_each_fold(self.fold, kind[stated], value, len(self.values)) for kind in (done, broken)
        )
        self.all_done, self.all_broken = without_each_fold(fold, done), without_each_fold(fold, broken)
        self.always_accepted = without_each_fold(fold, broken & ~stated & (judged.verdict[rows] == ACCEPT))
        self.unanswered = without_each_fold(fold, broken & (judged.verdict[rows] > REJECT))
        broken_per_unit = np.bincount(unit, broken)
        squares = without_each_fold(np.arange(len(broken_per_unit)) % folds, broken_per_unit**2)
        self.broken_units = divide(self.all_broken**2, squares)

    def thresholds(self, preferences: Preferences) -> Array:
        """One for each fold, then one fitted on every task. NaN where the tasks used cannot give one."""
        # Cut `c` rejects the lowest `c` values.
        false_rejects = np.pad(self.done.cumsum(axis=1), ((0, 0), (1, 0)))
        false_accepts = self.broken.sum(axis=1, keepdims=True) - np.pad(self.broken.cumsum(axis=1), ((0, 0), (1, 0)))
        base_rate = preferences.base_rate or divide(self.all_done, self.all_done + self.all_broken)
        loss = preferences.false_accept_cost * (1 - base_rate) * divide(false_accepts, self.all_broken)
        loss += preferences.false_reject_cost * base_rate * divide(false_rejects, self.all_done)
        seen = self.done + self.broken > 0
        # No threshold accepts a confidence of 0.
        loss[seen[:, 0] & (self.values[0] == 0), 0] = np.inf
        loss[~self._within_ceiling(false_accepts, preferences)] = np.inf
        best = loss <= loss.min(axis=1, keepdims=True) * (1 + 1e-9)
        # Among equal losses take the fewest errors, and then the stricter cut.
        errors = np.where(best, false_accepts + false_rejects, np.inf)
        cut = len(self.values) - errors[:, ::-1].argmin(axis=1)
        rejected = np.arange(len(self.values)) < cut[:, None]
        below = np.where(seen & rejected, self.values, -np.inf).max(axis=1)
        above = np.where(seen & ~rejected, self.values, np.inf).min(axis=1)
        # With one value there is nothing to rank by, and the cut would only follow the other tasks' majority.
        fitted = self.done.any(axis=1) & self.broken.any(axis=1) & (seen.sum(axis=1) > 1)
        return _between(np.where(fitted, below, np.nan), above)

    def _within_ceiling(self, false_accepts: Array, preferences: Preferences) -> Array:
        """The cuts whose interval is within the ceiling, or else those that meet it, or else the strictest."""
        ceiling = preferences.max_false_accept_rate
        if ceiling is None:
            return np.ones(false_accepts.shape, bool)
        fixed = self.always_accepted + self.unanswered * (preferences.fallback == "accept")
        rate = divide(false_accepts + fixed, self.all_broken)
        middle = (rate * self.broken_units + 2) / (self.broken_units + 4)
        high = middle + ndtri(1 - ALPHA / 2) * np.sqrt(middle * (1 - middle) / (self.broken_units + 4))
        shown = high <= ceiling
        return np.where(shown.any(axis=1, keepdims=True), shown, rate <= np.maximum(ceiling, rate[:, -1:]))


def _between(below: Array, above: Array) -> Array:
    """Halfway, to six decimals where that separates them. With nothing below it is 0, and with nothing above, 1."""
    middle = np.clip((below + above) / 2, 0, 1)
    short = middle.round(6)
    return np.asarray(np.where((below <= short) & (short < above), short, middle))


class Tuning:
    """The tuned variants in a table that `with_variants` made."""

    def __init__(self, judged: Verdicts) -> None:
        self.judged = judged
        source, names = columns.identifiers(judged.table, "tuned_from", blanks=True)
        self.tuners = {name: Tuner(judged, np.flatnonzero(source == code)) for code, name in enumerate(names) if name}

    def fit(self, preferences: Preferences) -> Tuned:
        """Where no threshold can be fitted, a variant keeps its judge's own verdicts."""
        verdict, as_deployed, deployed = self.judged.verdict.copy(), self.judged.verdict.copy(), {}
        for name, tuner in sorted(self.tuners.items()):
            thresholds = tuner.thresholds(preferences)
            for result, threshold in ((verdict, thresholds[tuner.fold]), (as_deployed, thresholds[-1])):
                result[tuner.rows[tuner.confidence > threshold]] = ACCEPT
                result[tuner.rows[tuner.confidence <= threshold]] = REJECT
            if not np.isnan(thresholds[-1]):
                deployed[name] = float(thresholds[-1])
        return Tuned(verdict, as_deployed, deployed)


def with_variants(judged: Verdicts, preferences: Preferences) -> Verdicts:
    """The table with the rows of `NAME[tuned]` added, for each judge that gives confidences."""
    taken = set(judged.judges)
    free = np.array([not name.endswith(TUNED) and name + TUNED not in taken for name in judged.judges], bool)
    stated = np.bincount(judged.judge, ~np.isnan(judged.confidence), len(judged.judges)) > 0
    rows = np.flatnonzero((free & stated)[judged.judge])
    if not len(rows):
        return judged
    every = np.concatenate([np.arange(len(judged.judge)), rows])
    copied = np.arange(len(every)) >= len(judged.judge)
    names = pd.Index([*judged.judges, *(name + TUNED for name in judged.judges)], dtype="str")
    sources = pd.Index(["", *judged.judges], dtype="str")
    table = judged.table.iloc[every].reset_index(drop=True)
    table["judge"] = names[judged.judge[every] + copied * len(judged.judges)]
    table["tuned_from"] = sources[(judged.judge[every] + 1) * copied]
    result = Verdicts(table)
    # What a threshold decides does not depend on the verdict, so other preferences can tune the result again.
    result.verdict = Tuning(result).fit(preferences).verdict
    table["verdict"] = pd.Index(VERDICTS, dtype="str")[result.verdict]
    return result


def without_variants(table: pd.DataFrame) -> pd.DataFrame:
    """Variants from an earlier comparison were fitted to its costs and tasks, so they are made anew."""
    if "tuned_from" not in table:
        return table
    source, names = columns.identifiers(table, "tuned_from", blanks=True)
    return table.iloc[np.flatnonzero((names == "")[source])].drop(columns="tuned_from")
