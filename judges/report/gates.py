"""Conditions on a comparison, such as `grader.false_accept_rate.high > 10%`, that fail a team's CI."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, Self

import pandas as pd

from judges.analysis import Comparison
from judges.errors import UserError
from judges.report.findings import Findings

OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
NAME = r"""(?:"[^"]+"|'[^']+'|[^<>=!"']+?)"""
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?\s*%?"
SIDES = re.compile(r"""((?:"[^"]*"|'[^']*'|[^<>=!"'])+)(<=|>=|==|!=|<|>)(.+)""", re.S)
QUANTITY = re.compile(
    rf"(?:(?P<judge>{NAME})(?:@(?P<budget>\d+))?\.)??(?P<measure>[a-z_]+)(?:\.(?P<end>low|high))?"
    rf"(?:\s*(?P<sign>[+-])\s*(?P<offset>{NUMBER}))?",
    re.I,
)
LONGEST = 1000
ERROR_RATES = ("false_accept", "false_reject")


@dataclass(frozen=True)
class Quantity:
    """One figure of one judge, such as `grader@2.success.low - 5%`."""

    judge: str | None
    """None stands for each judge in turn, but for the free baselines, the controls and the tuned variants."""
    budget: int | None
    column: str
    offset: float = 0.0

    def values(self, comparison: Comparison, each: str) -> list[float]:
        """A change between runs has a value for each later run. Any other figure has one."""
        judge = self.judge or each
        table = self.table(comparison)
        rows = table[table["judge"] == judge]
        if rows.empty:
            where = " in both runs" * (table is comparison.changes)
            raise UserError(f"there is no judge {judge!r}{where}; the judges are {', '.join(table['judge'].unique())}")
        if "budget" in rows:
            rows = rows[rows["budget"] == (rows["budget"].max() if self.budget is None else self.budget)]
        if rows.empty or (self.budget is not None and "budget" not in rows):
            raise UserError(f"{judge} has no {self.column} at budget {self.budget}")
        values = rows[self.column].astype(float) + self.offset
        # A judge that never answers makes no errors, which is no reason to let it pass.
        if self.column.startswith(ERROR_RATES) and "coverage_count" in rows:
            values = values.where(rows["coverage_count"] > 0)
        return values.tolist()

    def table(self, comparison: Comparison) -> pd.DataFrame:
        """The first of the comparison's tables that has this figure."""
        tables = [table for table in (comparison.outcomes, comparison.judges) if len(table)] or [comparison.judges]
        numeric = [table.select_dtypes("number").columns for table in tables]
        for table, names in zip(tables, numeric, strict=True):
            if self.column in names:
                return table
        of_changes = comparison.changes.columns.drop(["judge", "baseline", "run"])
        if self.column in of_changes:
            if not comparison.runs:
                raise UserError(f"{self.column} compares runs, so give two, as in `judges report BEFORE AFTER`")
            return comparison.changes
        known = dict.fromkeys(name for names in (*numeric, of_changes if comparison.runs else ()) for name in names)
        listed = [name for name in known if not name.endswith(("_low", "_high", "_count", "_of"))]
        raise UserError(f"there is no figure {self.column!r}; use one of {', '.join(listed)}")

    def is_share(self, comparison: Comparison) -> bool:
        """Whether it cannot pass 1, which goes for every figure that has an interval."""
        name = re.sub("_(low|high|worst|best)$", "", self.column)
        return re.sub("_(before|after)$", "_change", name) + "_low" in self.table(comparison)


@dataclass(frozen=True)
class Gate:
    """One `--fail-if` condition."""

    text: str
    left: Quantity | Literal["recommendation", "pick"]
    operator: str
    right: Quantity | float | str

    @classmethod
    def parse(cls, text: str) -> Self:
        """A `UserError` says how to write one."""
        if len(text) <= LONGEST and (sides := SIDES.fullmatch(text)):
            left, sign, right = (part.strip() for part in sides.groups())
            if left.lower() in ("recommendation", "pick") and sign in ("==", "!="):
                return cls(text, "pick" if left.lower() == "pick" else "recommendation", sign, right.strip("\"'"))
            other = _number(right) if re.fullmatch(f"[+-]?{NUMBER}", right, re.I) else _quantity(right)
            if (quantity := _quantity(left)) and other is not None:
                return cls(text, quantity, sign, other)
        elif len(text) <= LONGEST and (quantity := _quantity(text.strip())) and quantity.column == "regressed":
            return cls(text, quantity, ">", 0.0)
        raise UserError(
            f"--fail-if {text[:LONGEST]!r}: write one comparison, such as 'grader.false_accept_rate.high > 10%', "
            "'cheap.accuracy < grader.accuracy - 0.05' or 'recommendation != grader'; repeat the option for more"
        )

    def failures(self, findings: Findings) -> Iterator[str]:
        """Why this gate fails. A figure that is undefined fails it."""
        if not isinstance(self.left, Quantity):
            yield from self._choice_failures(findings)
            return
        comparison, holds = findings.comparison, OPERATORS[self.operator]
        quantities = [side for side in (self.left, self.right) if isinstance(side, Quantity)]
        amounts = [each.offset for each in quantities] + ([self.right] if isinstance(self.right, float) else [])
        if self.left.is_share(comparison) and (largest := max(map(abs, amounts))) > 1:
            raise UserError(f"{self.left.column} is a share, so write {largest:g}% or {largest / 100:g}")
        subjects = [self.left.judge or ""]
        if unnamed := [each for each in quantities if each.judge is None]:
            subjects = _judges_in(unnamed[0].table(comparison), findings)
        if not subjects:
            yield "no judge is in both runs" if comparison.runs else "there are no verdicts"
        for judge in subjects:
            rights = self.right.values(comparison, judge) if isinstance(self.right, Quantity) else [float(self.right)]
            for left, right in product(self.left.values(comparison, judge), rights):
                if math.isnan(left + right):
                    yield f"for {judge}, a figure is undefined"
                elif holds(round(left, 12), round(right, 12)):
                    yield f"for {judge}, {left:.4g} {self.operator} {right:.4g}"

    def _choice_failures(self, findings: Findings) -> Iterator[str]:
        names = list(dict.fromkeys([*findings.comparison.judges["judge"], *findings.judges]))
        if self.right not in (*names, "none"):
            raise UserError(f"there is no judge {self.right!r}; use none or one of {', '.join(names)}")
        choice = findings.comparison.recommend(tuned=[str(self.right)])
        chosen = (choice.pick if self.left == "pick" else choice.judge) or "none"
        if OPERATORS[self.operator](chosen, str(self.right)):
            yield f"the {self.left} is {chosen}"


def _judges_in(table: pd.DataFrame, findings: Findings) -> list[str]:
    """Those that a condition with no name is about."""
    names = [name for name in table["judge"].unique() if name not in findings.tuned]
    return [name for name in names if name not in findings.baselines and name not in findings.controls] or names


def failures(gates: Sequence[Gate], findings: Findings) -> list[str]:
    """A line for each gate that fails. An unfinished or damaged run passes none."""
    found = []
    for gate in gates:
        try:
            found += [f"{gate.text}: {cause}" for cause in gate.failures(findings)]
        except UserError as error:
            raise UserError(f"--fail-if {gate.text!r}: {error}") from None
    for label, run in findings.runs.items() if gates else ():
        if not run.status.complete:
            found.append(findings.of(label, "the run is not finished, so no condition can be ruled out"))
        if not findings.verifications[label].intact:
            found.append(findings.of(label, "the run's record is damaged, so no condition can be ruled out"))
    return found


def _number(text: str) -> float:
    return float(text.rstrip("%")) / (100 if text.endswith("%") else 1)


def _quantity(text: str) -> Quantity | None:
    match = QUANTITY.fullmatch(text)
    if match is None:
        return None
    judge = match["judge"] and match["judge"].strip("\"'")
    column = "_".join(filter(None, (match["measure"], match["end"]))).lower()
    offset = _number(match["sign"] + match["offset"]) if match["sign"] else 0.0
    return Quantity(judge, int(match["budget"]) if match["budget"] else None, column, offset)
