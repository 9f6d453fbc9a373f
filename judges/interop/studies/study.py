"""A published comparison, and its figures beside ours."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from judges.analysis.intervals import Ratio, Term, estimate

Files = Mapping[str, Path]
"""By their path under the study's folder."""


class Value(NamedTuple):
    """With its 95% interval."""

    recomputed: float
    low: float
    high: float

    @classmethod
    def of(cls, rates: "pd.Series[Any]", name: str) -> "Value":
        """The rate `name` from a row of rates."""
        return cls(rates[name], rates[f"{name}_low"], rates[f"{name}_high"])

    def complement(self) -> "Value":
        """One minus the value."""
        return Value(1 - self.recomputed, 1 - self.high, 1 - self.low)

    def in_percent(self) -> "Value":
        """The value times 100."""
        return Value(*(100 * each for each in self))


class Figure(NamedTuple):
    """A published number, beside ours."""

    subject: str
    measure: str
    published: str
    """As printed, which gives the digits to compare."""
    value: Value


class Result(NamedTuple):
    """A study's figures, and its verdicts if it had a judge."""

    figures: list[Figure]
    verdicts: pd.DataFrame | None = None


@dataclass(frozen=True)
class Study:
    """Where a study's files are, who made them, and how its figures are recomputed."""

    name: str
    title: str
    repository: str
    commit: str
    upstream: str
    """The files' folder in the repository."""
    folder: str
    """Its name in a local collection."""
    credit: str
    notes: tuple[str, ...]
    compute: Callable[[Files], Result]
    truncates: bool = False

    def printed(self, figure: Figure) -> str:
        """Our value, with the paper's digits and its way of dropping the rest."""
        value = Decimal(f"{figure.value.recomputed:.10f}")
        return str(value.quantize(Decimal(figure.published), ROUND_DOWN if self.truncates else ROUND_HALF_UP))


def share(values: Iterable[float], tasks: Iterable[str] | None = None) -> Value:
    """The mean of values from 0 to 1. Without `tasks`, each is a task of its own."""
    given = np.fromiter(values, float)
    codes = np.arange(len(given)) if tasks is None else np.unique(list(tasks), return_inverse=True)[1]
    result = estimate([Term(Ratio(np.bincount(codes, given), np.bincount(codes).astype(float)))])
    return Value(*(float(each[0]) for each in (result.value, *result.interval())))


def verdict_row(task: str, item: object, judge: str, accepted: bool, done: bool) -> dict[str, str]:
    """A row of a table of verdicts."""
    verdict, truth = "accept" if accepted else "reject", "done" if done else "not_done"
    return {
        "task": task,
        "item": str(item),
        "judge": judge,
        "verdict": verdict,
        "truth": truth,
        "provenance": "imported",
    }
