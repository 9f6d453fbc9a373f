"""How many tasks a question needs, what a sample can detect, and whether a cheaper judge is good enough."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr

from judges.analysis.intervals import ALPHA, Term, estimate
from judges.analysis.pairing import POWER, Measure, errors_to_detect
from judges.analysis.preferences import require_share
from judges.analysis.verdicts import Verdicts
from judges.errors import UserError


def items_needed(gap: float, discordance: float, *, comparisons: int = 1, power: float = POWER) -> int:
    """Independent paired items for a test to find `gap`, when exactly one judge is right on a share `discordance`.

    Connor's formula, for when there is no pilot.
    """
    require_share("gap", gap)
    require_share("power", power)
    if not gap <= discordance <= 1 or comparisons < 1:
        raise UserError("discordance must lie between the gap and 1, and comparisons must be 1 or more")
    critical = ndtri(1 - ALPHA / comparisons / 2)
    return math.ceil(((critical * math.sqrt(discordance) + ndtri(power) * math.sqrt(discordance - gap**2)) / gap) ** 2)


def tasks_needed(
    pilot: pd.DataFrame,
    gap: float | Sequence[float] = (0.05, 0.1, 0.2),
    *,
    measure: str = "accuracy",
    power: float = POWER,
) -> pd.DataFrame:
    """For each pair of judges and each gap, the tasks like the pilot's that would find it, in all."""
    gaps = np.atleast_1d(gap).astype(float)
    for value in gaps:
        require_share("gap", value)
    table, reach, fewest = _pilot(pilot, measure, power)
    table = table.merge(pd.DataFrame({"gap": gaps}), how="cross")
    needed = np.ceil(np.maximum((reach * table["spread"] / table["gap"]) ** 2, fewest))
    return table.assign(tasks=needed.astype("Int64")).drop(columns="spread")


def detectable_gap(
    pilot: pd.DataFrame, tasks: int | Sequence[int], *, measure: str = "accuracy", power: float = POWER
) -> pd.DataFrame:
    """For each pair of judges, the smallest gap that this many tasks like the pilot's would find. NaN if none."""
    table, reach, fewest = _pilot(pilot, measure, power)
    table = table.merge(pd.DataFrame({"tasks": np.atleast_1d(tasks)}), how="cross")
    gaps = reach * table["spread"] / table["tasks"].where(table["tasks"] >= fewest) ** 0.5
    return table.assign(gap=gaps.where(gaps <= 1)).drop(columns="spread")


def _pilot(pilot: pd.DataFrame, measure: str, power: float) -> tuple[pd.DataFrame, float, int]:
    """Each pair's spread per task, the standard errors that a gap must span, and the fewest tasks a test can use."""
    require_share("power", power)
    table = _checked(pilot, measure).differences()
    table = table[table["measure"] == measure]
    if table.empty:
        raise UserError("planning needs a pilot with at least two judges")
    alpha = ALPHA / len(table)
    # The two pseudo-tasks are part of the standard error.
    spread = table["standard_error"] * (table["tasks"] + 2) ** 0.5
    pairs = table[["measure", "first", "second"]].assign(pilot_tasks=table["tasks"], spread=spread)
    return pairs, errors_to_detect(alpha, power), math.ceil(math.log2(2 / alpha))


def non_inferiority(verdicts: pd.DataFrame, margin: float, *, measure: str = "accuracy") -> pd.DataFrame:
    """For each judge and reference, whether the judge is shown to be worse by less than `margin` (one-sided, 5%).

    The p-values are not corrected: choose the pair and the margin before looking.
    """
    require_share("margin", margin)
    judged = _checked(verdicts, measure)
    values = Measure(judged.pairing, judged.measures()[measure])
    rows = []
    for judge, reference in permutations(np.argsort(judged.judges).tolist(), 2):
        gap = values.gap(reference, judge) if measure == "accuracy" else values.gap(judge, reference)
        shortfall = estimate([Term(gap)], paired=True)
        bound = shortfall.interval(2 * ALPHA)[1].item()
        p = stdtr(shortfall.freedom, (shortfall.centre - margin) / shortfall.error).item()
        names = judged.judges[[judge, reference]]
        rows.append((measure, *names, np.count_nonzero(gap.bottom), shortfall.value.item(), bound, margin, p))
    table = pd.DataFrame(rows, columns=["measure", "judge", "reference", "tasks", "shortfall", "bound", "margin", "p"])
    return table.assign(non_inferior=table["bound"] < margin)


def _checked(verdicts: pd.DataFrame, measure: str) -> Verdicts:
    judged = Verdicts(verdicts)
    if measure not in judged.measures():
        raise UserError(f"unknown measure {measure!r}; use one of {', '.join(judged.measures())}")
    return judged
