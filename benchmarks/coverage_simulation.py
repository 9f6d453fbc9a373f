"""Do the intervals cover, and does the paired test keep its level? Seeded simulations with known true values.

    nice python benchmarks/coverage_simulation.py [--runs 5000]

Exits with status 1 if a 95% interval covers less than 93% of the time, or if the 5% test or the recommendation
tells identical judges apart more than 6% of the time.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from judges.analysis import Preferences
from judges.analysis.confusion import error_columns, summary_columns
from judges.analysis.deciding import Decider
from judges.analysis.intervals import ALPHA, Array, Groups, Ratio, Term, estimate
from judges.analysis.significance import sign_flip
from judges.analysis.verdicts import Verdicts

TASKS = (20, 60, 200)
RATES = (0.02, 0.1, 0.3, 0.5, 0.9, 0.98)
CORRELATIONS = (0.05, 0.5, 0.9)
SIZES = ("one", "equal", "uneven", "skewed")
MIN_COVERAGE, MAX_FALSE_ALARMS = 0.93, 0.06
TEST = "paired test"


def task_sizes(random: np.random.Generator, kind: str, shape: tuple[int, int]) -> Array:
    if kind == "uneven":
        return random.integers(1, 21, shape)
    if kind == "skewed":
        return np.ceil(random.lognormal(1.2, 1, shape)).astype(int)
    return np.full(shape, 1 if kind == "one" else 10)


def events(random: np.random.Generator, sizes: Array, rate: float, correlation: float) -> Array:
    """Each task draws its own rate, which correlates its repeats."""
    weight = 1 / correlation - 1
    return random.binomial(sizes, random.beta(rate * weight, (1 - rate) * weight, sizes.shape))


def scenario(
    runs: int, tasks: int, rate: float, correlation: float, kind: str, seed: int
) -> Iterator[tuple[str, float]]:
    """Each simulated run is a group, so one call of the analysis handles them all."""
    random = np.random.default_rng(seed)
    sizes = task_sizes(random, kind, (runs, tasks)).ravel()
    groups = Groups(np.repeat(np.arange(runs), tasks), runs)

    def draw(among: Array, chance: float) -> Array:
        return events(random, among, chance, correlation)

    def covered(low: Array, high: Array, truth: float) -> float:
        defined = ~np.isnan(low)
        return float(np.mean((low[defined] <= truth) & (truth <= high[defined])))

    first, twin = draw(sizes, rate), draw(sizes, rate)
    yield "rate", covered(*estimate([Term(Ratio(first, sizes))], groups).interval(), rate)
    gap = 1.5 * rate * (0.5 - rate) + 0.02
    difference = estimate([Term(Ratio(draw(sizes, rate + gap) - first, sizes))], groups, paired=True)
    yield "difference", covered(*difference.interval(), gap)
    yield TEST, float(np.mean([sign_flip(run) < ALPHA for run in (first - twin).reshape(runs, tasks)]))

    # A judge with this false-accept rate and half of it in false rejects, where 60% of the work is done.
    done = draw(sizes, 0.6)
    false_accepts, false_rejects = draw(sizes - done, rate), draw(done, rate / 2)
    counts = np.zeros((len(sizes), 3, 4))
    counts[:, 0, :2] = np.column_stack([done - false_rejects, false_rejects])
    counts[:, 1, :2] = np.column_stack([false_accepts, sizes - done - false_accepts])
    figures = error_columns(counts, groups) | summary_columns(counts, groups)
    accepted, accuracy, skill = 0.6 + 0.1 * rate, 1 - 0.7 * rate, 1 - 1.5 * rate
    chance = 0.6 * accepted + 0.4 * (1 - accepted)
    truths = {
        "accuracy": accuracy,
        "false_accept_rate": rate,
        "false_reject_rate": rate / 2,
        "broken_among_accepted": 0.4 * rate / accepted,
        "balanced_accuracy": (1 + skill) / 2,
        "mcc": skill * (0.24 / (accepted * (1 - accepted))) ** 0.5,
        "kappa": (accuracy - chance) / (1 - chance),
    }
    for name, truth in truths.items():
        yield name, covered(figures[f"{name}_low"], figures[f"{name}_high"], truth)


def simulate(
    runs: int,
    tasks: Sequence[int] = TASKS,
    rates: Sequence[float] = RATES,
    correlations: Sequence[float] = CORRELATIONS,
    sizes: Sequence[str] = SIZES,
) -> pd.DataFrame:
    grid = enumerate(product(tasks, rates, correlations, sizes))
    rows = [(*point, *result) for seed, point in grid for result in scenario(runs, *point, seed)]
    return pd.DataFrame(rows, columns=["tasks", "rate", "correlation", "sizes", "figure", "share"])


def failures(results: pd.DataFrame) -> pd.DataFrame:
    test, share = results["figure"] == TEST, results["share"]
    return results[test & (share > MAX_FALSE_ALARMS) | ~test & ~(share >= MIN_COVERAGE)]


def named_judge(random: np.random.Generator, tasks: int, error_rates: Sequence[float]) -> str | None:
    """The recommendation for judges "0", "1"... on uneven tasks, with errors correlated 0.5 within a task."""
    sizes = task_sizes(random, "uneven", (1, tasks)).ravel()
    task = np.repeat(np.arange(tasks), sizes)
    done = random.random(len(task)) < 0.6
    shared = pd.DataFrame({"task": task, "item": np.arange(len(task)), "truth": np.where(done, "done", "not_done")})
    parts = []
    for judge, rate in enumerate(error_rates):
        wrong = random.random(len(task)) < random.beta(rate, 1 - rate, tasks)[task]
        parts.append(shared.assign(judge=str(judge), verdict=np.where(done != wrong, "accept", "reject")))
    return Decider(Verdicts(pd.concat(parts))).decide(Preferences()).recommendation.judge


def decisions(runs: int, tasks: Sequence[int] = TASKS) -> pd.DataFrame:
    """How often the recommendation is right: no name for twins, and the better one's for 5% errors against 35%."""
    random = np.random.default_rng(0)
    questions = {"twins undecided": ((0.2, 0.2), None), "better judge named": ((0.35, 0.05), "1")}
    shares = {
        count: {
            name: np.mean([named_judge(random, count, rates) == right for _ in range(runs)])
            for name, (rates, right) in questions.items()
        }
        for count in tasks
    }
    return pd.DataFrame(shares)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000, help="simulated runs for each scenario")
    runs = parser.parse_args().runs
    results, decided = simulate(runs), decisions(runs // 10)
    test = results["figure"] == TEST
    print("Lowest coverage", results[~test].pivot_table("share", "figure", "tasks", "min").round(3), sep="\n")
    print("Most false alarms", results[test].pivot_table("share", "figure", "tasks", "max").round(3), sep="\n")
    print("Recommendations", decided.round(3), sep="\n")
    if len(failed := failures(results)):
        print("Out of bounds", failed.to_string(index=False), sep="\n")
    return int(len(failed) > 0 or decided.loc["twins undecided"].min() < 1 - MAX_FALSE_ALARMS)


if __name__ == "__main__":
    sys.exit(main())
