"""A table's columns as checked arrays, and the grouping of its rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from judges.analysis.intervals import Array, Groups, Ratio
from judges.errors import UserError

VERDICTS = ("accept", "reject", "abstain", "error")
TRUTHS = ("done", "not_done", "unknown")
ACCEPT, REJECT, ABSTAIN, ERROR = range(4)
DONE, NOT_DONE, UNKNOWN = range(3)
MAX_JUDGES = 200
TUNED = "[tuned]"
"""Ends the name of a judge's tuned variant."""


class Coded(NamedTuple):
    """`names[codes]` is the column."""

    codes: Array
    names: Array


def require(table: pd.DataFrame, what: str, names: Sequence[str]) -> pd.DataFrame:
    """The table, known to have these columns. One with no rows is given them."""
    missing = [name for name in names if name not in table]
    if missing and len(table):
        raise UserError(f"the {what} table has no column {', '.join(missing)}; it needs {', '.join(names)}")
    return table.reindex(columns=[*table.columns, *missing]) if missing else table


def identifiers(table: pd.DataFrame, name: str, *, blanks: bool = False) -> Coded:
    """Number a column's values. With `blanks`, a missing value or column is ''."""
    if name not in table:
        return Coded(np.zeros(len(table), np.intp), np.array([""], object))
    codes, values = _factorize(table[name])
    names = values.astype("str").to_numpy(object)
    if codes.min(initial=0) < 0:
        if not blanks:
            raise UserError(f"row {table.index[int(codes.argmin())]} has no {name}")
        if "" not in names:
            names = np.append(names, "")
        codes = np.where(codes < 0, np.argmax(names == ""), codes)
    return Coded(codes, names)


def key(table: pd.DataFrame, names: Sequence[str]) -> Array:
    """One code for each distinct combination of values in those of the columns that the table has."""
    return combine(*(_factorize(table[name])[0] + 1 for name in names if name in table))


def _factorize(column: pd.Series) -> tuple[Array, pd.Index]:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return pd.factorize(column)
    codes, values = column.cat.codes.to_numpy(np.intp), column.cat.categories
    used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    return (codes, values) if used.all() else (np.append(used.cumsum() - 1, -1)[codes], values[used])


def evidence_units(table: pd.DataFrame, task: Array) -> Array:
    """Each row's independent unit: its task, joined with every task that shares a `cluster` with it."""
    cluster, names = identifiers(table, "cluster", blanks=True)
    rows = np.flatnonzero((names != "")[cluster])
    if not len(rows):
        return task
    from scipy.sparse import coo_array, csgraph

    tasks = int(task.max()) + 1
    links = coo_array((np.ones(len(rows)), (task[rows], tasks + cluster[rows])), shape=(tasks + len(names),) * 2)
    return combine(csgraph.connected_components(links, directed=False)[1][task])


def judge_names(table: pd.DataFrame) -> Coded:
    """The `judge` column, known to be within the limit."""
    judges = identifiers(table, "judge")
    if (count := len({name.removesuffix(TUNED) for name in judges.names})) > MAX_JUDGES:
        raise UserError(f"the table names {count:,} judges; at most {MAX_JUDGES} can be compared")
    return judges


def choices(table: pd.DataFrame, name: str, allowed: Sequence[str], *, blank: str | None = None) -> Array:
    """Each row's position in `allowed`."""
    codes, names = identifiers(table, name, blanks=blank is not None)
    spelt = [value or blank for value in names]
    for code, value in enumerate(spelt):
        if value not in allowed:
            row = table.index[codes == code][0]
            raise UserError(f"row {row}: {name} is {names[code]!r}; it must be one of {', '.join(allowed)}")
    return np.asarray(np.array([allowed.index(value) for value in spelt], np.intp)[codes])


def numbers(table: pd.DataFrame, name: str) -> Array:
    """NaN where unknown."""
    if name not in table:
        return np.full(len(table), np.nan)
    try:
        return table[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise UserError(f"the column {name} must hold numbers or booleans: {error}") from error


def probabilities(table: pd.DataFrame, name: str) -> Array:
    """NaN where unknown, and throughout if the column holds anything but numbers from 0 to 1."""
    if name in table and pd.api.types.infer_dtype(table[name]) in ("floating", "integer", "mixed-integer-float"):
        values = numbers(table, name)
        if not ((values < 0) | (values > 1)).any():
            return values
    return np.full(len(table), np.nan)


def flags(table: pd.DataFrame, name: str) -> Array:
    """False where unknown."""
    return np.asarray(numbers(table, name) > 0)


def combine(*codes: Array) -> Array:
    """One code for each distinct combination, with none left unused."""
    joint, span = codes[0].astype(np.int64, copy=False), int(codes[0].max(initial=0)) + 1
    for column in codes[1:]:
        if (width := int(column.max(initial=0)) + 1) > 1:
            if span * width >= 2**62:
                joint, span = pd.factorize(joint)[0], len(joint)
            joint, span = joint * width + column, span * width
    if span > 8 * len(joint):
        return pd.factorize(joint)[0]
    # Marking is several times quicker than hashing.
    used = np.zeros(span, bool)
    used[joint] = True
    renumbered = np.empty(span, np.intp)
    renumbered[used] = np.arange(np.count_nonzero(used))
    return np.asarray(renumbered[joint])


def per_code(codes: Array, values: Array) -> Array:
    """For each code, the value that its rows share."""
    result = np.zeros(codes.max(initial=-1) + 1, values.dtype)
    result[codes] = values
    return result


class Clusters:
    """Rows gathered into one cluster for each group and task."""

    def __init__(self, group: Array, task: Array, size: int | None = None) -> None:
        self.codes = combine(group, task)
        self.rows = Groups(group, int(group.max(initial=-1)) + 1 if size is None else size)
        self.groups = Groups(per_code(self.codes, group), self.rows.size)

    def total(self, values: Array) -> Array:
        """The sum within each cluster."""
        return np.bincount(self.codes, weights=values, minlength=len(self.groups.codes))

    def ratio(self, rows: Ratio) -> Ratio:
        """Both sides summed within each cluster."""
        return Ratio(self.total(rows.top), self.total(rows.bottom))

    def sizes(self) -> dict[str, Array]:
        """The columns `n` and `tasks`."""
        return {
            "n": self.rows_per_group,
            "tasks": np.bincount(self.groups.codes, minlength=self.groups.size),
        }

    @cached_property
    def rows_per_group(self) -> Array:
        """The number of rows in each group."""
        return np.bincount(self.rows.codes, minlength=self.rows.size)

    def mean(self, values: Array) -> Array:
        """Unknown if any row's value is, since the rows with a price are seldom typical."""
        return np.asarray(self.rows.total(values) / self.rows_per_group)


def slices(table: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[str, Array, Coded]]:
    """For each column, the rows that have a value and those values. A row comes once for each of its tags."""
    for column in by:
        codes, names = identifiers(table, column, blanks=True)
        values = pd.Series(names, dtype=object)
        if column == "tags":
            values = values.map(lambda tags: sorted({tag.strip() for tag in tags.split(";")})).explode()
        values = values[values != ""]
        if len(values):
            value_codes, distinct = pd.factorize(values)
            # The values lie in runs, one run for each distinct cell.
            lengths = np.bincount(values.index.to_numpy(), minlength=len(names))
            rows = np.repeat(np.arange(len(table)), lengths[codes])
            positions = np.arange(len(rows)) + (lengths.cumsum()[codes] - lengths[codes].cumsum())[rows]
            yield "tag" if column == "tags" else column, rows, Coded(value_codes[positions], distinct.to_numpy())


def stack(tables: Sequence[pd.DataFrame], empty: pd.DataFrame) -> pd.DataFrame:
    """The tables one under another, or `empty`, which has their columns."""
    filled = [table for table in tables if len(table)]
    return pd.concat(filled, ignore_index=True) if filled else empty
