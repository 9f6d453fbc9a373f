"""Is the verdict right? Rates, breakdowns and paired differences from a table of verdicts."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from judges.analysis import columns
from judges.analysis.columns import ACCEPT, DONE, NOT_DONE, REJECT, TRUTHS, UNKNOWN, VERDICTS, Clusters, Coded
from judges.analysis.confidence import confidence_columns
from judges.analysis.confusion import error_columns, summary_columns, tally
from judges.analysis.intervals import Array, Ratio, divide, rate_columns
from judges.analysis.pairing import Pairing, difference_table
from judges.analysis.runs import run_labels, with_distinct_names
from judges.errors import UserError

BREAKDOWNS = ("tags", "kind", "shows_in", "split")
ITEM_KEYS = ("task", "item", "repeat", "round", "criterion")
DESIGNS = ("paired", "loop")


class Verdicts:
    """A checked table of verdicts, as arrays."""

    def __init__(self, table: pd.DataFrame) -> None:
        [table] = with_distinct_names(columns.require(table, "verdicts", ("task", "judge", "verdict", "truth")))
        self.table = table
        self.task, self.task_names = columns.identifiers(table, "task")
        self.unit = columns.evidence_units(table, self.task)
        self.judge, self.judges = columns.judge_names(table)
        self.verdict = columns.choices(table, "verdict", VERDICTS)
        self.truth = columns.choices(table, "truth", TRUTHS, blank="unknown")
        self.confidence = np.where(self.verdict <= REJECT, columns.probabilities(table, "confidence"), np.nan)
        self.designs = set(columns.identifiers(table, "design", blanks=True).names) - {""}
        if self.designs - set(DESIGNS):
            columns.choices(table, "design", DESIGNS, blank="paired")
        if len(self.designs) > 1:
            raise UserError("the table mixes the paired and loop designs, which cannot be pooled; compare each alone")

    @cached_property
    def task_ranks(self) -> Array:
        """Each task's position in the order of their names."""
        return np.argsort(np.argsort(self.task_names))

    @cached_property
    def item(self) -> Array:
        """One code for each thing that judges are paired on."""
        if "loop" in self.designs:
            raise UserError("verdicts from the loop design concern different work and cannot be paired")
        item = item_codes(self.table)
        if conflict := conflicting_truths(self.table, item):
            raise UserError(conflict)
        # Without an item column, this pools a task's rows that have the same truth.
        return columns.combine(item, self.truth)

    @cached_property
    def pairing(self) -> Pairing:
        """The judges' verdicts, matched by item."""
        return Pairing(self.judge, self.item, self.unit)

    def measures(self) -> dict[str, Ratio]:
        """For each compared rate, the rows that count and the rows among which they count."""
        done, not_done = self.truth == DONE, self.truth == NOT_DONE
        return {
            "accuracy": Ratio(self.right(self.truth), done | not_done),
            "false_accept_rate": Ratio(not_done & (self.verdict == ACCEPT), not_done),
            "false_reject_rate": Ratio(done & (self.verdict == REJECT), done),
        }

    def right(self, truth: Array) -> Array:
        """Which verdicts agree with this truth."""
        return np.asarray((truth == DONE) & (self.verdict == ACCEPT) | (truth == NOT_DONE) & (self.verdict == REJECT))

    def rates(self) -> pd.DataFrame:
        """See `judge_rates`."""
        clusters = Clusters(self.judge, self.unit)
        counts = tally(clusters, self.truth, self.verdict)
        errors = error_columns(counts, clusters.groups)
        spending = {
            name: clusters.mean(columns.numbers(self.table, name))
            for name in ("tokens", "cost", "seconds", "tool_calls")
        }
        table = pd.DataFrame(
            {"judge": self.judges}
            | clusters.sizes()
            | errors
            | summary_columns(counts, clusters.groups)
            | self._edit_bounds(clusters, errors["accuracy_of"])
            | self._flips()
            | confidence_columns(self.confidence, self.truth, self.judge, self.unit)
            | spending
            | {name: self._listed(name) for name in ("model", "context", "provenance")}
        )
        return table.sort_values(["accuracy", "judge"], ascending=[False, True], ignore_index=True)

    def confusion(self) -> pd.DataFrame:
        """A row for each judge and truth, with the count of each verdict."""
        cells = np.bincount(self.judge * 12 + self.truth * 4 + self.verdict, minlength=len(self.judges) * 12)
        index = pd.MultiIndex.from_product([list(self.judges), TRUTHS], names=["judge", "truth"])
        return pd.DataFrame(cells.reshape(-1, 4), index=index, columns=VERDICTS).reset_index()

    def differences(self) -> pd.DataFrame:
        """See `differences`."""
        by_name = np.argsort(self.judges).tolist()
        table = difference_table(self.pairing, self.measures(), combinations(by_name, 2))
        return table.assign(first=self.judges[table["first"]], second=self.judges[table["second"]])

    def breakdowns(self, by: Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
        """See `breakdowns`."""

        def part(name: str, rows: Array, values: Coded) -> pd.DataFrame:
            table = self.grouped(rows, group=values).sort_values(["group", "judge"])
            table.insert(0, "by", name)
            return table

        nothing = np.zeros(0, np.intp)
        parts = [part(*piece) for piece in columns.slices(self.table, by)]
        return columns.stack(parts, part("", nothing, Coded(nothing, self.judges)))

    def criteria(self) -> pd.DataFrame:
        """See `criterion_rates`."""
        criterion = columns.identifiers(columns.require(self.table, "criteria", ("criterion",)), "criterion")
        table = self.grouped(np.arange(len(self.task)), task=Coded(self.task, self.task_names), criterion=criterion)
        return table.sort_values(["accuracy", "task", "criterion", "judge"], ignore_index=True)

    def grouped(self, rows: Array, **keys: Coded) -> pd.DataFrame:
        """The error rates of these rows, for each judge and combination of the keys."""
        keys["judge"] = Coded(self.judge[rows], self.judges)
        group = columns.combine(*(key.codes for key in keys.values()))
        clusters = Clusters(group, self.unit[rows])
        counts = tally(clusters, self.truth[rows], self.verdict[rows])
        labels = {name: key.names[columns.per_code(group, key.codes)] for name, key in keys.items()}
        return pd.DataFrame(labels | clusters.sizes() | error_columns(counts, clusters.groups))

    def _edit_bounds(self, clusters: Clusters, known: Array) -> dict[str, Array]:
        """A judge that changed the work may have meant its verdict for the work before or after."""
        edited = columns.flags(self.table, "edited")
        worst = best = before = self.right(self.truth)
        if edited.any():
            truth_after = columns.choices(self.table, "truth_after", TRUTHS, blank="unknown")
            after = self.right(truth_after)
            possibly = after | (truth_after == UNKNOWN) & (self.verdict <= REJECT)
            worst = before & (after | ~edited)
            best = before | edited & possibly & (self.truth != UNKNOWN)
        return {
            "edited": clusters.rows.total(edited).astype(int),
            "accuracy_worst": divide(clusters.rows.total(worst), known),
            "accuracy_best": divide(clusters.rows.total(best), known),
        }

    def _flips(self) -> dict[str, Array]:
        """Among pairs of one judge's verdicts on the same work, the share that differ."""
        name = "work" if "work" in self.table else "item"
        rows, work = np.zeros((2, 0), np.intp)
        # Rounds of one episode share an item but not their work.
        if name in self.table and (name == "work" or "loop" not in self.designs):
            keys = ("task", name, "criterion", "work_digest")
            work = columns.combine(columns.key(self.table, keys), self.judge, self.truth)
            named = self.table[name].notna() & (self.table[name] != "")
            rows = np.flatnonzero(named & (np.bincount(work)[work] > 1))
        judge, task, work = self.judge[rows], self.unit[rows], columns.combine(work[rows])
        cells = work * 4 + self.verdict[rows]
        counts = np.bincount(cells, minlength=4 * (work.max(initial=-1) + 1)).reshape(-1, 4)
        times = counts.sum(axis=1)
        pairs = Ratio((times**2 - (counts**2).sum(axis=1)) / 2, times * (times - 1) / 2)
        clusters = Clusters(columns.per_code(work, judge), columns.per_code(work, task), len(self.judges))
        return rate_columns("flip_rate", clusters.ratio(pairs), clusters.groups)

    def _listed(self, name: str) -> list[str]:
        """Each judge's distinct values in a column."""
        codes, names = columns.identifiers(self.table, name, blanks=True)
        if len(names) == 1:
            return [names[0]] * len(self.judges)
        seen = np.zeros((len(self.judges), len(names)), bool)
        seen[self.judge, codes] = True
        return [";".join(sorted(set(names[row]) - {""})) for row in seen]


def item_codes(table: pd.DataFrame) -> Array:
    """One code for each thing that judges are paired on. Between runs, names do not tell whether work is the same."""
    if "work_digest" in table and run_labels(table):
        digest, digests = columns.identifiers(table, "work_digest", blanks=True)
        named = columns.key(table, ("task", "item", "repeat")) * (digests == "")[digest]
        return columns.combine(columns.key(table, ("task", "round", "criterion")), digest, named)
    return columns.key(table, ITEM_KEYS)


def conflicting_truths(table: pd.DataFrame, item: Array) -> str | None:
    """Name the first two rows, by their index labels, that give one item different truths in one run."""
    if run_labels(table):
        item = columns.combine(item, columns.key(table, ("run", "item", "repeat")))
    truth = columns.choices(table, "truth", TRUTHS, blank="unknown")
    mixed = (np.bincount(item, truth == DONE) > 0) & (np.bincount(item, truth == NOT_DONE) > 0)
    if mixed.any() and "item" not in table:
        # Where one judge has both truths for a task, its rows are separate attempts.
        own = columns.combine(item, columns.identifiers(table, "judge").codes)
        both = (np.bincount(own, truth == DONE) > 0) & (np.bincount(own, truth == NOT_DONE) > 0)
        mixed[columns.per_code(own, item)[both]] = False
    if not mixed.any():
        return None
    first, second = sorted(int(np.argmax((item == mixed.argmax()) & (truth == value))) for value in (DONE, NOT_DONE))
    where = ", ".join(f"{name} {str(table[name].iloc[first])!r}" for name in ITEM_KEYS if name in table)
    return (
        f"row {table.index[second]}: conflicting truths for {where}: {TRUTHS[truth[second]]} here, "
        f"{TRUTHS[truth[first]]} in row {table.index[first]}. If these are different attempts, give each its own item"
    )


def judge_rates(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each judge, most accurate first: counts, rates with intervals, and mean spending per verdict."""
    return Verdicts(verdicts).rates()


def differences(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row for each measure and pair of judges: first minus second, on the items that both saw."""
    return Verdicts(verdicts).differences()


def breakdowns(verdicts: pd.DataFrame, by: str | Sequence[str] = BREAKDOWNS) -> pd.DataFrame:
    """Each judge's error rates within each value of the columns `by`."""
    by = [by] if isinstance(by, str) else by
    return Verdicts(verdicts if by is BREAKDOWNS else columns.require(verdicts, "verdicts", by)).breakdowns(by)


def criterion_rates(criteria: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, rubric line and judge, least accurate first."""
    return Verdicts(
        columns.require(criteria, "criteria", ("task", "judge", "criterion", "verdict", "truth"))
    ).criteria()
