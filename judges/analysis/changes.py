"""What changed between runs: each judge against itself in the first run, on the same work."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.columns import TRUTHS, UNKNOWN, VERDICTS
from judges.analysis.intervals import ALPHA, Array, Ratio, divide
from judges.analysis.outcomes import COMPARED, ENDINGS, Outcomes
from judges.analysis.pairing import DIFFERENCE_COLUMNS, Measure, Pairing
from judges.analysis.significance import holm
from judges.analysis.verdicts import Verdicts

HIGHER_IS_BETTER = ("accuracy", "success")
FLIPPED_COLUMNS = (
    *("judge", "budget", "baseline", "run", "task", "item", "truth", "before", "after", "change"),
    *("row_before", "row_after"),
)
MEASURE_SUFFIXES = ("before", "after", "change", "change_low", "change_high")


class Changes(NamedTuple):
    """The `changes` and `flipped` tables."""

    summary: pd.DataFrame
    flipped: pd.DataFrame


def changes_between(evidence: Verdicts | Outcomes, runs: Sequence[str]) -> Changes:
    """Set each later run against the first."""
    measures = evidence.measures()
    if isinstance(evidence, Outcomes):
        measures = {name: measures[name] for name in COMPARED}
    layout = [
        *("judge", "budget", "baseline", "run", "n", "tasks", "flipped", "newly_wrong", "newly_right"),
        *(f"{name}_{suffix}" for name in measures for suffix in MEASURE_SUFFIXES),
        *("p_holm", "regressed"),
    ]
    rows, flips = [], []
    if runs:
        sides = _Sides(evidence, measures)
        for about, before, after in sides.pairs(runs):
            flipped = sides.flipped(before, after).assign(**about)
            kinds = flipped["change"]
            counts = {"flipped": len(kinds)} | {kind: (kinds == kind).sum() for kind in ("newly_wrong", "newly_right")}
            rows.append(about | counts | sides.figures(before, after))
            flips.append(flipped.reindex(columns=FLIPPED_COLUMNS))
    summary = pd.DataFrame(rows, columns=layout)
    flipped = columns.stack(flips, pd.DataFrame(columns=FLIPPED_COLUMNS))
    unused = [] if isinstance(evidence, Outcomes) else ["budget"]
    return Changes(summary.drop(columns=unused), flipped.drop(columns=unused))


class _Sides:
    """A side is one judge, by the name that it ran under, at one budget in one run."""

    def __init__(self, evidence: Verdicts | Outcomes, measures: dict[str, Ratio]) -> None:
        self.evidence, table = evidence, evidence.table
        judge = columns.identifiers(table, "judge_in_run" if "judge_in_run" in table else "judge")
        run = columns.identifiers(table, "run", blanks=True)
        budget = np.nan_to_num(columns.numbers(table, "budget")) * isinstance(evidence, Outcomes)
        self.side = columns.combine(judge.codes, run.codes, budget.astype(int))
        named = (judge.names[judge.codes], budget.astype(int), run.names[run.codes])
        keys = zip(*(columns.per_code(self.side, column).tolist() for column in named), strict=True)
        self.codes = {key: code for code, key in enumerate(keys)}
        self.pairing = Pairing(self.side, evidence.item, evidence.unit)
        self.measures = {name: Measure(self.pairing, rows) for name, rows in measures.items()}
        self.right = next(iter(measures.values())).top
        if isinstance(evidence, Outcomes):
            self.said = np.char.add(
                np.char.add(np.array(ENDINGS)[evidence.ending], ", "), np.array(TRUTHS)[evidence.truth]
            )
        else:
            self.said = np.array(VERDICTS)[evidence.verdict]

    def pairs(self, runs: Sequence[str]) -> Iterator[tuple[dict[str, Any], int, int]]:
        for run in runs[1:]:
            for judge, budget, _ in sorted(key for key in self.codes if key[2] == run):
                if (before := self.codes.get((judge, budget, runs[0]))) is not None:
                    about = {"judge": judge, "budget": budget, "baseline": runs[0], "run": run}
                    yield about, before, self.codes[judge, budget, run]

    def figures(self, before: int, after: int) -> dict[str, object]:
        shared, found = self.pairing.shared(after, before), {}
        figures: dict[str, object] = {}
        for name, measure in self.measures.items():
            names = list(DIFFERENCE_COLUMNS)[3:]
            found[name] = gap = dict(zip(names, measure.difference(after, before, shared), strict=True))
            weights = np.minimum(measure.counts[after][shared[0]], measure.counts[before][shared[1]])
            was = float(divide((weights * measure.means[before][shared[1]]).sum(), weights.sum()))
            values = was, was + gap["difference"], gap["difference"], gap["difference_low"], gap["difference_high"]
            figures |= {f"{name}_{suffix}": value for suffix, value in zip(MEASURE_SUFFIXES, values, strict=True)}
        p = holm(np.array([gap["p"] for gap in found.values()]))
        worse = [gap["difference"] * (-1 if name in HIGHER_IS_BETTER else 1) > 0 for name, gap in found.items()]
        overall = next(iter(found.values()))
        return figures | {
            "n": int(overall["n"]),
            "tasks": overall["tasks"],
            "p_holm": np.fmin.reduce(p),
            "regressed": float((p[worse] < ALPHA).any()) if overall["n"] else np.nan,
        }

    def flipped(self, before: int, after: int) -> pd.DataFrame:
        """Repeats of one item are matched so that as few as possible differ, since their order means nothing."""
        unmatched = [self._numbered(np.flatnonzero(self.side == side), ["item", "said"]) for side in (before, after)]
        both = unmatched[0].merge(unmatched[1], "outer", ["item", "said", "nth"], suffixes=("_before", "_after"))
        left = [
            self._numbered(both[f"row_{own}"][both[f"row_{other}"].isna()].to_numpy(int), ["item"])
            for own, other in (("before", "after"), ("after", "before"))
        ]
        flips = left[0].merge(left[1], on=["item", "nth"], suffixes=("_before", "_after")).sort_values("row_before")
        old, new = flips["row_before"].to_numpy(), flips["row_after"].to_numpy()
        truth, table = self.evidence.truth, self.evidence.table
        known = (truth[old] != UNKNOWN) & (truth[new] != UNKNOWN)
        turns = [known & self.right[old] & ~self.right[new], known & ~self.right[old] & self.right[new]]
        described = {
            "task": table["task"].iloc[old].to_numpy(),
            "item": table["item"].iloc[old].to_numpy() if "item" in table else "",
            "truth": np.array(TRUTHS)[truth[new]],
            "before": self.said[old],
            "after": self.said[new],
            "change": np.select(turns, ["newly_wrong", "newly_right"], "other"),
        }
        return pd.DataFrame(described | {"row_before": old, "row_after": new})

    def _numbered(self, rows: Array, within: list[str]) -> pd.DataFrame:
        frame = pd.DataFrame({"row": rows, "item": self.evidence.item[rows], "said": self.said[rows]})
        return frame.assign(nth=frame.groupby(within).cumcount())
