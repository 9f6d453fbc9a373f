"""How often two judges say the same about the same work."""

from itertools import combinations

import numpy as np
import pandas as pd

from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, VERDICTS, per_code
from judges.analysis.intervals import Array, Ratio, Term, divide, estimate
from judges.analysis.verdicts import Verdicts

AGREEMENT_COLUMNS = (
    *("first", "second", "n", "tasks", "agreement", "agreement_low", "agreement_high", "agreement_count"),
    *("agreement_of", "kappa", "both_wrong"),
)


def agreement_table(judged: Verdicts) -> pd.DataFrame:
    """A row for each pair of judges that share work. It needs no truth, except for `both_wrong`.

    Each item counts once. Where a judge saw it several times, all pairs of the two judges' verdicts are averaged.
    """
    pairing = judged.pairing
    counts = np.bincount(pairing.cell * len(VERDICTS) + judged.verdict, minlength=len(VERDICTS) * pairing.size)
    counts = counts.reshape(-1, len(VERDICTS))
    shares = divide(counts, np.bincount(pairing.cell)[:, None])
    truth = per_code(pairing.cell, judged.truth)
    wrong = shares[:, ACCEPT] * (truth == NOT_DONE) + shares[:, REJECT] * (truth == DONE)
    own_shares = [shares[cells] for cells in pairing.cells]
    own_wrong = [wrong[cells] for cells in pairing.cells]
    rows = []
    for first, second in combinations(np.argsort(judged.judges).tolist(), 2):
        left, right = pairing.shared(first, second)
        if len(task := pairing.tasks_of[first][left]):
            ours, theirs = own_shares[first][left], own_shares[second][right]
            # A matrix product would start threads, which costs more than the sum.
            both_wrong = (own_wrong[first][left] * own_wrong[second][right]).sum()
            rows.append((*judged.judges[[first, second]], *_agreement(ours, theirs, task), both_wrong))
    return pd.DataFrame(rows, columns=AGREEMENT_COLUMNS)


def _agreement(ours: Array, theirs: Array, task: Array) -> tuple[float, ...]:
    agreed, items = np.einsum("ij,ij->i", ours, theirs), np.bincount(task)
    rate = estimate([Term(Ratio(np.bincount(task, agreed), items))]).select(0)
    chance = np.einsum("ij->j", ours) @ np.einsum("ij->j", theirs) / len(task) ** 2
    kappa = divide(rate.value - chance, round(1 - chance, 12))
    figures = map(float, (rate.value, *rate.interval(), agreed.sum()))
    return len(task), int(np.count_nonzero(items)), *figures, len(task), float(kappa)
