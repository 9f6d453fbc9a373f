"""How many more tasks would settle what the standings leave open."""

import math

import numpy as np

from judges.analysis.pairing import errors_to_detect
from judges.analysis.selection import MIN_TASKS
from judges.analysis.standings import Standings

SMALLEST_GAP = 0.02
"""As a share of the mean cost of an error. Nobody should collect tasks to settle less."""


def tasks_for_gap(standings: Standings, rivals: list[int]) -> tuple[int, float] | None:
    """Further tasks that would find the hardest of these rivals' gaps to the leader, and that gap."""
    contest, preferences = standings.contest, standings.losses.preferences
    excess, error, tasks = (
        standings.against_leader(figures)[rivals] for figures in (contest.gaps.value, contest.gaps.error, contest.tasks)
    )
    if not rivals or np.isnan(excess + error).any():
        return None
    floor = SMALLEST_GAP * (preferences.false_accept_cost + preferences.false_reject_cost) / 2
    gaps = np.maximum(np.abs(excess), floor)
    growth = (errors_to_detect() * error / gaps) ** 2
    hardest = growth.argmax()
    return _more_tasks(tasks[hardest], growth[hardest]), float(gaps[hardest])


def tasks_for_ceiling(standings: Standings, arm: int) -> int | None:
    """Further tasks, like those seen, after which the arm's interval would lie on one side of the ceiling."""
    ceiling = standings.losses.preferences.max_false_accept_rate or math.inf
    rate = standings.false_accepts.select(arm)
    if math.isclose(rate.value, ceiling):
        return None
    growth = np.geomspace(1, 1e6, 600)
    # The pseudo-tasks' pull fades as tasks are added, and with no errors seen so does all of the spread.
    middle = rate.value + (rate.centre - rate.value) / growth
    spread = rate.error * np.sqrt(middle * (1 - middle) / (rate.centre * (1 - rate.centre)) / growth)
    clear = growth[np.abs(middle - ceiling) > errors_to_detect() * spread]
    tasks = standings.losses.shared_tasks(standings.codes[arm], standings.codes[arm])
    return _more_tasks(tasks, clear[0]) if len(clear) else None


def _more_tasks(tasks: float, growth: float) -> int:
    """To two figures, and never fewer than a test needs."""
    more = max(math.ceil(tasks * (growth - 1)), math.ceil(MIN_TASKS - tasks), math.ceil(tasks / 10))
    unit = 10 ** max(0, len(str(more)) - 2)
    return int(math.ceil(more / unit) * unit)
