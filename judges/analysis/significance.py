"""The task-level paired test, and the correction for making several."""

import numpy as np
from scipy.special import bdtr, ndtr

from judges.analysis.intervals import Array

EXACT_TASKS = 500
EXACT_STEPS = 20_000_000
GRID = 256


def sign_flip(differences: Array) -> float:
    """Two-sided p-value of flipping the sign of each task's summed difference.

    With one item a task this is McNemar's exact test. Past a few hundred differing tasks the normal limit stands in.
    """
    steps = _whole_steps(differences)
    if not len(steps):
        return 1.0
    sizes = np.abs(steps)
    total = int(sizes.sum())
    smaller_side = (total - abs(int(steps.sum()))) // 2
    if total == len(sizes):
        tail = bdtr(smaller_side, total, 0.5)
    elif len(sizes) > EXACT_TASKS or len(sizes) * smaller_side > EXACT_STEPS:
        tail = ndtr((2 * smaller_side + 1 - total) / np.linalg.norm(sizes))
    else:
        ways = np.zeros(smaller_side + 1)
        ways[0] = 1.0
        for size in sizes[sizes <= smaller_side].tolist():
            ways[size:] += ways[:-size].copy()
        tail = ways.sum() / 2.0 ** len(sizes)
    return min(1.0, 2 * float(tail))


def _whole_steps(differences: Array) -> Array:
    """Fractions are put on a grid. Rounding ignores the sign, so the test stays exact."""
    sizes = np.abs(differences)
    differing = sizes > 1e-9 * sizes.max(initial=0)
    if not differing.any():
        return np.zeros(0, np.int64)
    differences, sizes = differences[differing], sizes[differing]
    for unit in (1.0, sizes.min(), sizes.max() / GRID):
        scaled = differences / unit
        if np.allclose(scaled, np.rint(scaled), rtol=1e-9, atol=0):
            break
    steps = np.rint(scaled).astype(np.int64)
    steps = steps[steps != 0]
    return np.asarray(steps // np.gcd.reduce(steps))


def holm(p_values: Array) -> Array:
    """Holm's adjusted p-values. A NaN is a test that could not be made, and does not count."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)))
    return adjusted
