"""The table of verdict against truth, and the rates that come from it."""

import numpy as np

from judges.analysis.columns import ABSTAIN, ACCEPT, DONE, ERROR, NOT_DONE, REJECT, UNKNOWN, Clusters
from judges.analysis.intervals import Array, Groups, Ratio, Term, delta_method, divide, estimate, rate_columns


def tally(clusters: Clusters, truth: Array, verdict: Array) -> Array:
    """Counts as `[cluster, truth, verdict]`."""
    cells = clusters.codes * 12 + truth * 4 + verdict
    return np.bincount(cells, minlength=len(clusters.groups.codes) * 12).reshape(-1, 3, 4).astype(float)


def error_columns(counts: Array, groups: Groups) -> dict[str, Array]:
    """The seven cells add up to the number of verdicts."""
    done, not_done = counts[:, DONE], counts[:, NOT_DONE]
    known = done + not_done
    cells = {
        "true_accept": done[:, ACCEPT],
        "false_accept": not_done[:, ACCEPT],
        "true_reject": not_done[:, REJECT],
        "false_reject": done[:, REJECT],
        "abstain": known[:, ABSTAIN],
        "error": known[:, ERROR],
        "unknown": counts[:, UNKNOWN].sum(axis=1),
    }
    return {
        **{name: groups.total(cell).astype(int) for name, cell in cells.items()},
        **rate_columns("accuracy", Ratio(done[:, ACCEPT] + not_done[:, REJECT], known.sum(axis=1)), groups),
        **rate_columns("false_accept_rate", Ratio(not_done[:, ACCEPT], not_done.sum(axis=1)), groups),
        **rate_columns("false_reject_rate", Ratio(done[:, REJECT], done.sum(axis=1)), groups),
    }


def summary_columns(counts: Array, groups: Groups) -> dict[str, Array]:
    """The further rates and the one-number summaries that only a whole judge gets."""
    done, not_done = counts[:, DONE], counts[:, NOT_DONE]
    known, every = done + not_done, counts.sum(axis=1)
    rates = {
        "broken_among_accepted": Ratio(not_done[:, ACCEPT], known[:, ACCEPT]),
        "coverage": Ratio(every[:, ACCEPT] + every[:, REJECT], every.sum(axis=1)),
        "accuracy_when_decided": Ratio(done[:, ACCEPT] + not_done[:, REJECT], known[:, ACCEPT] + known[:, REJECT]),
        "base_rate": Ratio(done.sum(axis=1), known.sum(axis=1)),
    }
    recalls = [Ratio(done[:, ACCEPT], done.sum(axis=1)), Ratio(not_done[:, REJECT], not_done.sum(axis=1))]
    # No answer is a third answer, which agrees with neither truth.
    answers = np.concatenate([counts[:, :2, :2], counts[:, :2, 2:].sum(axis=2, keepdims=True)], axis=2)
    return {
        **{key: column for name, ratio in rates.items() for key, column in rate_columns(name, ratio, groups).items()},
        **estimate([Term(recall, 0.5) for recall in recalls], groups).columns("balanced_accuracy"),
        **delta_method(_mcc, answers, groups).columns("mcc"),
        **delta_method(_kappa, answers, groups).columns("kappa"),
    }


def _margins(tables: Array) -> tuple[Array, Array, Array, Array]:
    shares = divide(tables, tables.sum(axis=(1, 2), keepdims=True))
    truths, answers = shares.sum(axis=2), shares.sum(axis=1)
    # With one class of truth there is no agreement to measure.
    observed = np.where(truths.min(axis=1) > 0, shares[:, 0, 0] + shares[:, 1, 1], np.nan)
    return observed, (truths * answers[:, :2]).sum(axis=1), truths, answers


def _kappa(tables: Array) -> Array:
    observed, chance, _, _ = _margins(tables)
    return divide(observed - chance, 1 - chance)


def _mcc(tables: Array) -> Array:
    observed, chance, truths, answers = _margins(tables)
    spread = (1 - (truths**2).sum(axis=1)) * (1 - (answers**2).sum(axis=1))
    # A judge that always says the same scores 0, the usual convention.
    return np.asarray((observed - chance) / np.sqrt(np.where(spread > 1e-14, spread, np.inf)))
