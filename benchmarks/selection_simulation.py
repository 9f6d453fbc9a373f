"""Can the pick be trusted? Seeded simulations of judges whose true losses are known, tuned ones among them.

    nice python -m benchmarks.selection_simulation [--runs 250] [--against CHECKOUT_OF_0.1.0]

The scenarios are those of coverage_simulation. Exits with status 1 if, beyond sampling error, some scenario has the
true best among the contenders, the regret bound holding or the AUROC covered less than 93% of the time, or has a
confidence of pure noise gaining anything. With --against, it also fails unless the contenders are fewer on average.
"""

import argparse
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr, ndtri, owens_t

from benchmarks.coverage_simulation import CORRELATIONS, MIN_COVERAGE, RATES, SIZES, TASKS, events, task_sizes
from judges.analysis import TUNED, Preferences
from judges.analysis.confidence import auroc
from judges.analysis.deciding import Decider
from judges.analysis.intervals import Array, Groups
from judges.analysis.tuning import with_variants
from judges.analysis.verdicts import Verdicts

DONE_SHARE = 0.6
PREFERENCES = ({}, {"false_accept_cost": 5, "base_rate": 0.8})
"""Runs take these in turn."""
LEVELS = np.arange(1, 101) / 100
"""The confidences that a judge can state."""
SHARES = ["best_in_contenders", "regret_holds", "auroc_covered"]
SCENARIO = ["tasks", "rate", "correlation", "sizes"]
EARLIER_CONTENDERS = """
import pickle, sys
from judges.analysis import Preferences
from judges.analysis.losses import verdict_losses
from judges.analysis.recommendation import decide
from judges.analysis.verdicts import Verdicts
for table, given in pickle.load(sys.stdin.buffer):
    print(len(decide(verdict_losses(Verdicts(table), Preferences(**given))).recommendation.contenders))
"""


@dataclass(frozen=True)
class SimulatedJudge:
    """It accepts if a normal score is above 0. The score's mean depends on the truth, to give these error rates."""

    false_accepts: float
    false_rejects: float
    confidence: str = "none"
    """`score`, `noise` or `none`."""

    @property
    def means(self) -> Array:
        """For unfinished and for finished work."""
        return np.array([ndtri(self.false_accepts), -ndtri(self.false_rejects)])

    def above(self, threshold: float | Array) -> Array:
        """The chance of a confidence above the threshold, for unfinished and for finished work."""
        level = np.floor(np.asarray(threshold)[..., None] * 100 + 1e-9) / 100
        return np.ones(2) - level if self.confidence == "noise" else ndtr(self.means - ndtri(level))

    def true_auroc(self) -> float:
        """Of the confidences as they are stated, in whole percentages."""
        broken, done = -np.diff(self.above(np.append(0, LEVELS)), axis=0).T
        return float(done @ (broken.cumsum() - broken / 2))


def field(rate: float) -> dict[str, SimulatedJudge]:
    """Near ties are the hard case: twins, a judge slightly worse, and one that ranks as well but accepts too much."""

    def worse(log_odds: float) -> SimulatedJudge:
        return SimulatedJudge(expit(logit(rate) + log_odds), expit(logit(rate / 2) + log_odds))

    return {
        "sound": SimulatedJudge(rate, rate / 2, "score"),
        "noisy": SimulatedJudge(rate, rate / 2, "noise"),
        "close": worse(0.3),
        "lenient": SimulatedJudge(ndtr(ndtri(rate) + 1), ndtr(ndtri(rate / 2) - 1), "score"),
        "poor": worse(1),
    }


def score_correlation(rate: float, correlation: float) -> float:
    """The correlation of scores within a task at which errors of this rate have that correlation."""

    def excess(trial: float) -> float:
        both = rate - 2 * owens_t(ndtri(rate), np.sqrt((1 - trial) / (1 + trial)))
        return float((both - rate**2) / (rate * (1 - rate)) - correlation)

    return float(brentq(excess, 0, 1))


def draw(
    random: np.random.Generator, judges: dict[str, SimulatedJudge], sizes: Array, correlation: float, shared: float
) -> pd.DataFrame:
    """One run's verdicts. `copy` always says what `poor` says."""
    task = np.repeat(np.arange(len(sizes)), sizes)
    done = np.arange(len(task)) - (sizes.cumsum() - sizes)[task] < events(random, sizes, DONE_SHARE, correlation)[task]
    accepted, confidences = [], []
    for judge in judges.values():
        error = shared**0.5 * random.normal(size=len(sizes))[task] + (1 - shared) ** 0.5 * random.normal(size=len(task))
        score = judge.means[done.astype(int)] + np.where(done, -error, error)
        stated = {"score": ndtr(score), "noise": random.random(len(task)), "none": np.full(len(task), np.nan)}
        accepted.append(score > 0)
        confidences.append(np.ceil(stated[judge.confidence] * 100) / 100)
    names = [*judges, "copy"]
    return pd.DataFrame(
        {
            "task": np.tile(task, len(names)),
            "item": np.tile(np.arange(len(task)), len(names)),
            "judge": pd.Categorical.from_codes(np.repeat(np.arange(len(names)), len(task)), names),
            "verdict": pd.Categorical.from_codes(np.concatenate([*accepted, accepted[-1]]) * 1, ["reject", "accept"]),
            "truth": pd.Categorical.from_codes(np.tile(done, len(names)) * 1, ["not_done", "done"]),
            "confidence": np.concatenate([*confidences, confidences[-1]]),
        }
    )


def assess(judged: Verdicts, judges: dict[str, SimulatedJudge], preferences: Preferences) -> dict[str, float]:
    """A tuned judge's true loss is that of the threshold that the run would deploy."""
    decider = Decider(judged)
    choice, thresholds, standings = decider.decide(preferences)
    base_rate = preferences.base_rate or DONE_SHARE

    def loss(accepts_broken: float, accepts_done: float, base_rate: float = base_rate) -> float:
        return preferences.false_accept_cost * (1 - base_rate) * accepts_broken + base_rate * (1 - accepts_done)

    true = {name: loss(judge.false_accepts, 1 - judge.false_rejects) for name, judge in judges.items()}
    true["copy"] = true["poor"]
    true |= {name + TUNED: loss(*judges[name].above(threshold)) for name, threshold in thresholds.items()}
    best = min(true, key=true.__getitem__)
    measured = dict(zip((option.name for option in standings.options), standings.loss.value, strict=True))
    rules = {true["noisy"]: measured["noisy"]}
    rules |= {loss(accepts, accepts): loss(accepts, accepts, choice.base_rate) for accepts in (0, 1)}
    rows = judged.judge == list(judged.judges).index("sound")
    one_group = Groups(np.zeros(rows.sum(), int), 1)
    low, high = auroc(judged.confidence[rows], judged.truth[rows] == 0, one_group, judged.unit[rows]).interval()
    return {
        "best_in_contenders": best in choice.contenders,
        "regret_holds": choice.regret is not None and true[choice.pick] - true[best] <= choice.regret + 1e-12,
        "auroc_covered": low[0] <= judges["sound"].true_auroc() <= high[0],
        "noise_gain": rules[min(rules)] - measured.get("noisy" + TUNED, measured["noisy"]),
        "best_is_tuned": best.endswith(TUNED),
        "contenders": len(choice.contenders),
    }


def scenario(
    runs: int, tasks: int, rate: float, correlation: float, kind: str, seed: int
) -> Iterator[tuple[Verdicts, dict[str, SimulatedJudge], dict[str, float]]]:
    """Each run's table with its tuned variants, the judges behind it, and the preferences."""
    random = np.random.default_rng(seed)
    judges, shared = field(rate), score_correlation(rate, correlation)
    for run in range(runs):
        table = draw(random, judges, task_sizes(random, kind, (1, tasks)).ravel(), correlation, shared)
        given = PREFERENCES[run % len(PREFERENCES)]
        yield with_variants(Verdicts(table), Preferences(**given)), judges, given


def simulate(
    runs: int,
    tasks: Sequence[int] = TASKS,
    rates: Sequence[float] = RATES,
    correlations: Sequence[float] = CORRELATIONS,
    sizes: Sequence[str] = SIZES,
) -> pd.DataFrame:
    """A row for each run of each scenario."""
    return pd.DataFrame(
        dict(zip(SCENARIO, point, strict=True)) | assess(judged, judges, Preferences(**given))
        for seed, point in enumerate(product(tasks, rates, correlations, sizes))
        for judged, judges, given in scenario(runs, *point, seed)
    )


def failures(results: pd.DataFrame) -> pd.DataFrame:
    """The scenarios that are out of bounds by more than three standard errors."""
    by_scenario = results.groupby(SCENARIO)
    means = by_scenario[[*SHARES, "noise_gain"]].mean()
    least = MIN_COVERAGE - 3 * np.sqrt(MIN_COVERAGE * (1 - MIN_COVERAGE) / by_scenario.size())
    return means[(means[SHARES].min(axis=1) < least) | (means["noise_gain"] > 3 * by_scenario["noise_gain"].sem())]


def against(checkout: Path, runs: int) -> pd.DataFrame:
    """The mean number of contenders here and in version 0.1.0, on the same tables, with and without tuned rows."""
    found = []
    for count in TASKS:
        tables = []
        for seed, point in enumerate(product(RATES, CORRELATIONS, SIZES)):
            for judged, _, given in scenario(runs, count, *point, seed):
                for tuned in (True, False):
                    choice = Decider(judged).decide(Preferences(**given), tuned).recommendation
                    found.append({"tasks": count, "tuned": tuned, "now": len(choice.contenders)})
                    rows = judged.table if tuned else judged.table[judged.table["tuned_from"] == ""]
                    tables.append((rows[["task", "item", "judge", "verdict", "truth"]].astype("category"), given))
        command, environment = [sys.executable, "-c", EARLIER_CONTENDERS], os.environ | {"PYTHONPATH": str(checkout)}
        earlier = subprocess.check_output(command, input=pickle.dumps(tables), cwd=checkout, env=environment)
        for row, line in zip(found[-len(tables) :], earlier.split(), strict=True):
            row["earlier"] = int(line)
    return pd.DataFrame(found).groupby(["tuned", "tasks"]).mean()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=250, help="simulated runs for each scenario")
    parser.add_argument("--against", type=Path, help="a checkout of version 0.1.0, which gets a thirtieth of the runs")
    options = parser.parse_args()
    results = simulate(options.runs)
    means = results.groupby(SCENARIO).mean()
    print("Mean", means.groupby("tasks").mean().round(4).to_string(), sep="\n")
    print("Worst scenario", means[SHARES].groupby("tasks").min().round(3).to_string(), sep="\n")
    print("Largest gain from noise", means["noise_gain"].groupby("tasks").max().round(4).to_string(), sep="\n")
    print("Scenarios under 93%", means[means[SHARES].min(axis=1) < MIN_COVERAGE].round(3).to_string(), sep="\n")
    if len(failed := failures(results)):
        print("Out of bounds", failed.to_string(), sep="\n")
    wider = False
    if options.against:
        counts = against(options.against.resolve(), max(2, options.runs // 30))
        print("Contenders", counts.round(2), sep="\n")
        wider = bool((counts["now"] >= counts["earlier"]).any())
    return int(len(failed) > 0 or wider)


if __name__ == "__main__":
    sys.exit(main())
