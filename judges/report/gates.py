"""Conditions on a comparison, such as `grader.false_accept_rate.high > 10%`, that fail a team's CI."""

import math
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from judges.analysis import Comparison
from judges.errors import UserError
from judges.report.findings import FREE_BASELINES, Findings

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
    judge: str | None
    """None stands for each judge in turn, the free baselines and controls aside."""
    budget: int | None
    column: str
    offset: float = 0.0

    def value(self, comparison: Comparison, each: str) -> float:
        judge = self.judge or each
        table = self._table(comparison)
        rows = table[table["judge"] == judge]
        if rows.empty:
            raise UserError(f"there is no judge {judge!r}; the judges are {', '.join(table['judge'].unique())}")
        if "budget" in rows:
            rows = rows[rows["budget"] == (rows["budget"].max() if self.budget is None else self.budget)]
        if rows.empty or (self.budget is not None and "budget" not in rows):
            raise UserError(f"{judge} has no {self.column} at budget {self.budget}")
        row = rows.iloc[0]
        # A judge that never answers makes no errors, which is no reason to let it pass.
        if self.column.startswith(ERROR_RATES) and not row["coverage_count"]:
            return math.nan
        return float(row[self.column]) + self.offset

    def _table(self, comparison: Comparison) -> pd.DataFrame:
        tables = [comparison.judges] if comparison.outcomes.empty else [comparison.outcomes, comparison.judges]
        numeric = [table.select_dtypes("number").columns for table in tables]
        for table, names in zip(tables, numeric, strict=True):
            if self.column in names:
                return table
        known = {
            name: None for names in numeric for name in names if not name.endswith(("_low", "_high", "_count", "_of"))
        }
        raise UserError(f"there is no figure {self.column!r}; use one of {', '.join(known)}")

    def is_share(self, comparison: Comparison) -> bool:
        return re.sub("_(low|high|worst|best)$", "", self.column) + "_low" in self._table(comparison)


@dataclass(frozen=True)
class Gate:
    text: str
    left: Quantity | None
    """None for the recommendation."""
    operator: str
    right: Quantity | float | str

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) <= LONGEST and (sides := SIDES.fullmatch(text)):
            left, sign, right = (part.strip() for part in sides.groups())
            if left.lower() == "recommendation" and sign in ("==", "!="):
                return cls(text, None, sign, right.strip("\"'"))
            other = _number(right) if re.fullmatch(NUMBER, right, re.I) else _quantity(right)
            if (figure := _quantity(left)) and other is not None:
                return cls(text, figure, sign, other)
        raise UserError(
            f"--fail-if {text[:LONGEST]!r}: write one comparison, such as 'grader.false_accept_rate.high > 10%', "
            "'cheap.accuracy < grader.accuracy - 0.05' or 'recommendation != grader'; repeat the option for more"
        )

    def failures(self, comparison: Comparison) -> list[str]:
        """Why this gate fails. A figure that is undefined fails it."""
        outcomes, holds = comparison.outcomes, OPERATORS[self.operator]
        names = list(dict.fromkeys([*comparison.judges["judge"], *outcomes["judge"]]))
        if self.left is None:
            if self.right not in (*names, "none"):
                raise UserError(f"there is no judge {self.right!r}; use none or one of {', '.join(names)}")
            chosen = comparison.recommendation.judge or "none"
            return [f"the recommendation is {chosen}"] * holds(chosen, str(self.right))
        is_share = self.left.is_share(comparison)
        figures = [side for side in (self.left, self.right) if isinstance(side, Quantity)]
        amounts = [figure.offset for figure in figures] + ([self.right] if isinstance(self.right, float) else [])
        if is_share and (largest := max(map(abs, amounts))) > 1:
            raise UserError(f"{self.left.column} is a share, so write {largest:g}% or {largest / 100:g}")
        subjects = [self.left.judge or ""]
        if any(figure.judge is None for figure in figures):
            aside = {*FREE_BASELINES, *outcomes["judge"][outcomes["control"].astype(bool)]}
            subjects = [name for name in names if name not in aside] or names
        found = [] if subjects else ["there are no verdicts"]
        for judge in subjects:
            left = self.left.value(comparison, judge)
            right = self.right.value(comparison, judge) if isinstance(self.right, Quantity) else float(self.right)
            if math.isnan(left + right):
                found.append(f"for {judge}, a figure is undefined")
            elif holds(round(left, 12), round(right, 12)):
                found.append(f"for {judge}, {left:.4g} {self.operator} {right:.4g}")
        return found


def failures(gates: Sequence[Gate], findings: Findings) -> list[str]:
    """A line for each gate that fails. An unfinished or damaged run passes none."""
    found = []
    for gate in gates:
        try:
            found += [f"{gate.text}: {cause}" for cause in gate.failures(findings.comparison)]
        except UserError as error:
            raise UserError(f"--fail-if {gate.text!r}: {error}") from None
    if gates and findings.run and not findings.run.status.complete:
        found.append("the run is not finished, so no condition can be ruled out")
    if gates and findings.verification and not findings.verification.intact:
        found.append("the run's record is damaged, so no condition can be ruled out")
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
