"""How good is a judge's stated probability? Its ranking, its calibration, and its errors at every threshold.

Only accepts and rejects that have a confidence and a known truth count, except where a function says otherwise.
"""

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, UNKNOWN, Clusters, Coded
from judges.analysis.intervals import Array, Estimate, Groups, Ratio, Term, divide, estimate, rate_columns

BIN_EDGES = np.linspace(0, 1, 11)
MAX_CURVE_POINTS = 200
TRADEOFF_COLUMNS = ("judge", "threshold", "false_accept_rate", "false_reject_rate")


def confidence_columns(confidence: Array, truth: Array, judge: Array, unit: Array) -> dict[str, Array]:
    """For each judge: the number of confidences, AUROC, the Brier score and the calibration error."""
    judges = int(judge.max(initial=-1)) + 1
    rows = _scored(confidence, truth)
    confidence, done, by_judge = confidence[rows], truth[rows] == DONE, Groups(judge[rows], judges)
    count = np.bincount(by_judge.codes, minlength=judges)
    bins = Groups(by_judge.codes * len(BIN_EDGES) + _bin(confidence), judges * len(BIN_EDGES))
    miscalibration = np.abs(bins.total(confidence - done)).reshape(judges, len(BIN_EDGES)).sum(axis=1)
    return {
        "confidences": count,
        **auroc(confidence, done, by_judge, unit[rows]).columns("auroc"),
        "brier": divide(by_judge.total((confidence - done) ** 2), count),
        "calibration_error": divide(miscalibration, count),
    }


def auroc(confidence: Array, done: Array, groups: Groups, unit: Array) -> Estimate:
    """The chance that finished work gets a higher confidence than unfinished work, a tie counting as half.

    Each row scores the share of the other truth's rows that it is ranked rightly against. Either truth's mean score
    is the AUROC, and the variance is that of the two means' sum (DeLong's method, with Obuchowski's clustering).
    """
    distinct, rank = np.unique(confidence, return_inverse=True)
    keys, level = np.unique(groups.codes * len(distinct) + rank, return_inverse=True)
    group_of_level = keys // max(1, len(distinct))

    def share_below(rows: Array) -> Array:
        counts, totals = np.bincount(level, weights=rows, minlength=len(keys)), groups.total(rows)
        earlier_groups = (totals.cumsum() - totals)[group_of_level]
        return np.asarray(divide(counts.cumsum() - counts / 2 - earlier_groups, totals[group_of_level])[level])

    score = np.where(done, share_below(~done), 1 - share_below(done))
    clusters = Clusters(groups.codes, unit, groups.size)
    both = estimate([Term(clusters.ratio(Ratio(score * rows, rows))) for rows in (done, ~done)], clusters.groups)
    return Estimate(both.value / 2, both.centre / 2, both.error, both.freedom, (0.0, 1.0))


def calibration_table(confidence: Array, truth: Array, judge: Coded, unit: Array) -> pd.DataFrame:
    """A row for each judge and tenth of the scale that it used: its mean confidence, and the share that was done."""
    rows = _scored(confidence, truth)
    tenth = _bin(confidence[rows])
    group = columns.combine(judge.codes[rows], tenth)
    clusters, tenths = Clusters(group, unit[rows]), columns.per_code(group, tenth)
    done = clusters.ratio(Ratio(truth[rows] == DONE, np.ones(len(rows))))
    table = {
        "judge": judge.names[columns.per_code(group, judge.codes[rows])],
        "from": BIN_EDGES[tenths].round(1),
        "to": BIN_EDGES[tenths + 1].round(1),
        **clusters.sizes(),
        "confidence": clusters.mean(confidence[rows]),
        **rate_columns("done", done, clusters.groups),
    }
    return pd.DataFrame(table).sort_values(["judge", "from"], ignore_index=True)


def tradeoff_table(confidence: Array, truth: Array, judge: Coded, verdict: Array) -> pd.DataFrame:
    """Each judge's error rates if it accepted above each threshold. Verdicts with no confidence count as they are."""
    parts = []
    for code in sorted(np.unique(judge.codes[_scored(confidence, truth)]), key=judge.names.__getitem__):
        own, stated = judge.codes == code, ~np.isnan(confidence)
        done, broken = own & (truth == DONE), own & (truth == NOT_DONE)
        thresholds = np.union1d(confidence[(done | broken) & stated], [0, 1])
        thresholds = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, MAX_CURVE_POINTS).round().astype(int))]
        done_rejected, broken_rejected = (
            np.searchsorted(np.sort(confidence[rows & stated]), thresholds, "right") for rows in (done, broken)
        )
        false_accepts = np.count_nonzero(broken & (stated | (verdict == ACCEPT))) - broken_rejected
        false_rejects = np.count_nonzero(done & ~stated & (verdict == REJECT)) + done_rejected
        curve = judge.names[code], thresholds, divide(false_accepts, broken.sum()), divide(false_rejects, done.sum())
        parts.append(pd.DataFrame(dict(zip(TRADEOFF_COLUMNS, curve, strict=True))))
    return columns.stack(parts, pd.DataFrame(columns=TRADEOFF_COLUMNS))


def _scored(confidence: Array, truth: Array) -> Array:
    return np.flatnonzero(~np.isnan(confidence) & (truth != UNKNOWN))


def _bin(confidence: Array) -> Array:
    """A bin holds its upper edge, as in scikit-learn."""
    return np.searchsorted(BIN_EDGES[1:-1], confidence)
