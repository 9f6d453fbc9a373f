"""ICE-Score: a grader that cannot run the code, against test results."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from judges.analysis.intervals import ALPHA, Array, divide
from judges.interop.studies.study import Figure, Files, Result, Study, Value, verdict_row
from judges.logs.records import read_document

LANGUAGES = {"Java": "java", "C++": "cpp", "Python": "python", "JavaScript": "js"}
JUDGES = {"no reference": "gpt35_nsnr", "reference": "gpt35_nswr"}
# Kendall's tau and Spearman's rho for each language in turn.
PUBLISHED = {
    ("no reference", "example"): "0.427/0.442 0.320/0.326 0.279/0.282 0.316/0.321",
    ("no reference", "corpus"): "0.330/0.345 0.313/0.321 0.294/0.298 0.315/0.323",
    ("reference", "example"): "0.388/0.404 0.274/0.282 0.318/0.325 0.340/0.348",
    ("reference", "corpus"): "0.412/0.438 0.367/0.383 0.425/0.446 0.432/0.455",
}
ACCEPTED_FROM = 3


def compute(files: Files) -> Result:
    """The correlations for each language and judge, and the scores as verdicts."""
    figures, rows = [], []
    for column, (language, code) in enumerate(LANGUAGES.items()):
        problems = read_document(files[f"humaneval_{code}_grade.json"])
        for judge, key in JUDGES.items():
            samples = _samples(problems, key)
            rows += [
                verdict_row(str(task), f"{language}/{id}", f"{language}, {judge}", score >= ACCEPTED_FROM, passed)
                for task, id, score, passed in samples
            ]
            tables = _tables(samples)
            for level, summarise in (("example", _within_problems), ("corpus", _pooled)):
                texts = PUBLISHED[judge, level].split()[column].split("/")
                for name, statistic, text in zip(("tau", "rho"), (kendall, spearman), texts, strict=True):
                    figures.append(
                        Figure(f"{language}, {judge}", f"{level} {name}", text, summarise(statistic, tables))
                    )
    return Result(figures, pd.DataFrame(rows))


def _samples(problems: list[dict[str, Any]], key: str) -> list[tuple[Any, str, float, bool]]:
    return [
        (problem["task_id"], id, problem[f"{key}-{id}"], bool(problem[f"grade-{id}"]["execution"]))
        for problem in problems
        for id in (name.removeprefix("grade-") for name in problem if name.startswith("grade-"))
    ]


def _tables(samples: list[tuple[Any, str, float, bool]]) -> Array:
    """Counts as `[problem, passed, score]`, so that leaving a problem out is one subtraction."""
    tasks, _, scores, passed = zip(*samples, strict=True)
    problem, level = (np.unique(values, return_inverse=True)[1] for values in (tasks, scores))
    tables = np.zeros((problem.max() + 1, 2, level.max() + 1))
    np.add.at(tables, (problem, np.array(passed, int), level), 1)
    return tables


def _pairs(tables: Array) -> tuple[Array, Array, Array]:
    """Concordant less discordant pairs, pairs that differ in truth, and the count at each score."""
    failed, passed = tables[:, 0], tables[:, 1]
    below = failed.cumsum(axis=1) - failed
    above = failed.sum(axis=1, keepdims=True) - below - failed
    return (passed * (below - above)).sum(axis=1), failed.sum(axis=1) * passed.sum(axis=1), failed + passed


def kendall(tables: Array) -> Array:
    """Tau-b."""
    surplus, mixed, ties = _pairs(tables)
    return divide(surplus, np.sqrt(mixed * (ties.sum(axis=1) ** 2 - (ties**2).sum(axis=1)) / 2))


def spearman(tables: Array) -> Array:
    """Rho, with tied scores at their mean rank."""
    surplus, mixed, ties = _pairs(tables)
    size = ties.sum(axis=1)
    return divide(surplus, np.sqrt(mixed * (size**3 - (ties**3).sum(axis=1)) / (3 * size)))


def _pooled(statistic: Callable[[Array], Array], tables: Array) -> Value:
    total = tables.sum(axis=0, keepdims=True)
    return _jackknife(statistic(total)[0], statistic(total - tables))


def _within_problems(statistic: Callable[[Array], Array], tables: Array) -> Value:
    values = statistic(tables)
    values = values[~np.isnan(values)]
    return _jackknife(values.mean(), (values.sum() - values) / (len(values) - 1))


def _jackknife(value: float, without_each: Array) -> Value:
    freedom = len(without_each) - 1
    reach = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(freedom * without_each.var())
    return Value(value, value - reach, value + reach)


STUDY = Study(
    name="ice-score",
    title="ICE-Score on HumanEval-X: how GPT-3.5's scores of code that it cannot run correlate with the tests",
    repository="terryyz/ice-score",
    commit="4e45c6dcd0a31cf62488619ce23cecc032263d8b",
    upstream="data/humaneval",
    folder="ice-score-humaneval",
    credit="Terry Yue Zhuo, Findings of EACL 2024 (MIT), on NeuLab's CodeBERTScore data and OpenAI's HumanEval. "
    "The labels are the results of each problem's tests.",
    notes=(
        "The published figures are the outputs saved in compute_results.ipynb, not the paper's table.",
        "An example figure averages the problems that have a correlation. A corpus one pools the samples.",
        f"The error rates take a score of {ACCEPTED_FROM} or more out of 4 as accept. The study sets no threshold.",
    ),
    compute=compute,
)
