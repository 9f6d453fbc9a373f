"""The share of production work that is really done, from a judge's pass rate and its known errors."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, VERDICTS, Clusters
from judges.analysis.intervals import ALPHA, Array, Estimate, Groups, Ratio, Term, divide, estimate, rate_columns
from judges.analysis.verdicts import Verdicts
from judges.errors import UserError


def corrected_pass_rate(verdicts: pd.DataFrame, production: pd.DataFrame) -> pd.DataFrame:
    """A row for each judge in `production`, which needs `judge` and `verdict`, and `task` if its rows are related.

    Rogan and Gladen's estimate. It assumes that the error rates in the labelled `verdicts` hold in production.
    A judge that is not shown to beat chance gets NaN.
    """
    labelled = Verdicts(verdicts)
    production = columns.require(production, "production", ("judge", "verdict"))
    codes, names = columns.judge_names(production)
    position = pd.Index(labelled.judges).get_indexer(pd.Index(names))
    if (position < 0).any():
        raise UserError(f"there are no labelled verdicts for the judge {names[position.argmin()]!r}")
    tasks = columns.identifiers(production, "task").codes if "task" in production else np.arange(len(production))
    tasks = columns.evidence_units(production, tasks)
    live = Clusters(position[codes], tasks, len(labelled.judges))
    passed = live.ratio(Ratio(columns.choices(production, "verdict", VERDICTS) == ACCEPT, np.ones(len(production))))
    known = Clusters(labelled.judge, labelled.unit)
    of_done, of_broken = (
        known.ratio(Ratio((labelled.verdict == ACCEPT) & rows, rows))
        for rows in (labelled.truth == DONE, labelled.truth == NOT_DONE)
    )
    table = pd.DataFrame(
        {"judge": labelled.judges}
        | rate_columns("pass_rate", passed, live.groups)
        | _correct(estimate([Term(passed)], live.groups), of_done, of_broken, known.groups)
    )
    return table.iloc[position].reset_index(drop=True)


def _correct(passed: Estimate, of_done: Ratio, of_broken: Ratio, groups: Groups) -> dict[str, Array]:
    """Fieller's interval: the true shares at which the judge's expected pass rate is close to the one observed."""
    hit, slip = estimate([Term(of_done)], groups), estimate([Term(of_broken)], groups)
    # A task may give both kinds of work, so the two rates covary.
    residuals = [
        (top - rate.value[groups.codes] * bottom) * divide(1, groups.total(bottom))[groups.codes]
        for (top, bottom), rate in ((of_done, hit), (of_broken, slip))
    ]
    limit = hit.error * slip.error
    covariance = np.clip(groups.total(residuals[0] * residuals[1]), -limit, limit)
    critical = stdtrit(np.minimum(passed.freedom, np.minimum(hit.freedom, slip.freedom)), 1 - ALPHA / 2) ** 2
    excess, skill = passed.centre - slip.centre, hit.centre - slip.centre
    a = skill**2 - critical * (hit.error**2 + slip.error**2 - 2 * covariance)
    b = excess * skill - critical * (slip.error**2 - covariance)
    c = excess**2 - critical * (passed.error**2 + slip.error**2)
    usable = (a > 0) & (skill > 0) & (hit.value > slip.value)
    a = np.where(usable, a, np.nan)
    reach = np.sqrt(b**2 - a * c)
    low, high = (b - reach) / a, (b + reach) / a
    # A pass rate that no true share explains means that the error rates have not carried over.
    consistent = (low < 1) & (high > 0)
    value = divide(passed.value - slip.value, hit.value - slip.value)
    figures = {"corrected": value, "corrected_low": np.minimum(low, value), "corrected_high": np.maximum(high, value)}
    reason = np.select(
        [np.isnan(skill), ~usable, ~consistent],
        [
            "the labels need both finished and unfinished work",
            "the labels do not show that the judge beats chance",
            "the pass rate contradicts the labelled error rates",
        ],
        "",
    )
    return {name: np.where(consistent, np.clip(figure, 0, 1), np.nan) for name, figure in figures.items()} | {
        "declined": reason
    }
