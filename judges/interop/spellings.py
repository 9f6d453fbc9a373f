"""The ways in which people write verdicts, truths, flags and amounts. Each function takes a column of `read_sheet`."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from judges.errors import UserError
from judges.interop.sheets import fold

BLANK = ("", "-", "–", "—", "na", "n_a", "nan", "null", "none")
TRUE = ("true", "t", "yes", "y", "1", "✓", "✔", "✅")
FALSE = ("false", "f", "no", "n", "0", "✗", "✘", "❌")
GOOD = (
    *("accept", "accepted", "approve", "approved", "done", "pass", "passed", "ok", "met", "satisfied", "complete"),
    *("completed", "success", "succeeded", "correct", "resolved", "solved"),
)
BAD = (
    *("reject", "rejected", "fail", "failed", "failure", "unmet", "unsatisfied", "incomplete", "incorrect", "wrong"),
    *("unresolved", "unsolved", "broken", "notdone", "impossible", *(f"not_{word}" for word in GOOD)),
)
REVISE = ("needs_revision", "max_iterations_reached")
WORDS = {
    "verdict": {
        "accept": (*TRUE, *GOOD),
        "reject": (*FALSE, *BAD, *REVISE, "blocked"),
        "abstain": ("abstain", "abstained", "unsure", "uncertain", "unknown", "?", "paused", "budget_limited"),
        "error": (*BLANK, "error", "errored", "interrupted", "timeout", "timed_out", "crash", "crashed"),
    },
    "truth": {
        "done": (*TRUE, *GOOD),
        "not_done": (*FALSE, *BAD, *REVISE),
        "unknown": (*BLANK, "unknown", "unsure", "uncertain", "?", "unlabelled", "unlabeled"),
    },
    "flag": {"true": TRUE, "false": (*FALSE, *BLANK)},
    "design": {"paired": ("paired",), "loop": ("loop",), "": BLANK},
}


def verdicts(column: pd.Series, path: Path | str) -> pd.Series:
    """A blank is an `error`: the judge gave no verdict, and the row stays in the count."""
    return labels(column, path, WORDS["verdict"])


def truths(column: pd.Series, path: Path | str) -> pd.Series:
    """A blank is `unknown`."""
    return labels(column, path, WORDS["truth"])


def flags(column: pd.Series, path: Path | str) -> pd.Series:
    """A blank is false."""
    return labels(column, path, WORDS["flag"]) == "true"


def word(cell: str) -> str:
    """The form in which a label is looked up. Numbers keep their sign, and `1.0` is `1`."""
    cell = unicodedata.normalize("NFKC", cell)
    if number := re.fullmatch(r"([01])[.,]0+", cell):
        return number[1]
    return fold(cell) if re.fullmatch(r"[#\w][\w\s/-]*\.?", cell) else cell.removesuffix("\ufe0f")


def labels(column: pd.Series, path: Path | str, words: Mapping[str, tuple[str, ...]]) -> pd.Series:
    """Each cell as the key of `words` that it is a spelling of."""
    meanings = {spelling: number for number, spellings in enumerate(words.values()) for spelling in spellings}
    distinct = column.astype("category").cat
    codes, cells = distinct.codes.to_numpy(), distinct.categories
    found = np.array([meanings.get(word(cell), -1) for cell in cells])[codes]
    if (found < 0).any():
        raise _refusal(column, path, found < 0, f"use one of {', '.join(filter(None, words))}")
    return pd.Series(pd.Categorical.from_codes(found, pd.Index(list(words))), index=column.index, name=column.name)


def amounts(column: pd.Series, path: Path | str, *, whole: bool = False) -> pd.Series:
    """Numbers from 0 up, with either decimal mark; NaN where blank. `whole` says that `1,234` has no fraction."""
    plain = r"\d*" if whole else r"(\d+(\.\d+)?([eE]-\d+)?)?"
    if column.str.fullmatch(plain.replace(r"\d", "[0-9]")).all():
        return column.where(column != "").astype("float64[pyarrow]").astype(float)
    digits = column.str.replace("(?i)usd|[$\\s'’\u00a0\u202f]", "", regex=True)
    digits = digits.where(~digits.str.lower().str.replace("/", "_").str.lstrip("#").isin([*BLANK, "unknown"]))
    grouped = {mark: digits.str.fullmatch(rf"[1-9][0-9]{{0,2}}([{mark}][0-9]{{3}})+") for mark in ".,"}
    decimal = [mark for mark in ".," if (digits.str.contains(rf"[{mark}][^.,]*$") & ~grouped[mark]).any()]
    if not decimal and not whole and grouped[","].any():
        raise _refusal(column, path, grouped[","], "the comma could mark decimals or thousands; write 1234 or 1.234")
    mark = decimal[0] if decimal else "," if whole and grouped["."].any() else "."
    other = "," if mark == "." else "."
    valid = (
        rf"(([1-9][0-9]{{0,2}}([{other}][0-9]{{3}})+|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]{{1,2}})?"
    )
    if (invalid := digits.notna() & ~digits.str.fullmatch(valid)).any():
        raise _refusal(column, path, invalid, "write a number from 0 up, with one decimal mark throughout the column")
    return digits.str.replace(other, "").str.replace(mark, ".").astype("float64[pyarrow]").astype(float)


def probabilities(column: pd.Series, *, percent: bool = False) -> pd.Series:
    """`0.85`, `0,85` and `85%` as 0.85, and NaN where blank. A column with anything else is returned as it is.

    `percent` says that a number above 1 with no sign is a percentage too. Otherwise it could be on any scale.
    """
    codes, cells = pd.factorize(column)
    texts = pd.Series(cells, dtype="str").str.normalize("NFKC").str.replace(" ", "").str.lower()
    blank = texts.str.replace("/", "_").str.lstrip("#").isin([*BLANK, "unknown", "?"])
    if not (blank | texts.str.fullmatch(r"([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,3})?%?")).all():
        return column
    values = texts.mask(blank).str.removesuffix("%").str.replace(",", ".").astype("float64[pyarrow]").astype(float)
    signed = texts.str.endswith("%")
    percentages = signed | (percent and bool((values[~signed] > 1).any()))
    # Rounding makes 7% the same number as 0.07.
    values = values.mask(percentages, (values / 100).round(12))
    return column if (values > 1).any() else pd.Series(values.to_numpy()[codes], index=column.index, name=column.name)


def _refusal(column: pd.Series, path: Path | str, rows: pd.Series | np.ndarray, advice: str) -> UserError:
    first = int(np.argmax(rows))
    return UserError(
        f"{path}: row {column.index[first]}: cannot read the {column.name} {column.iloc[first][:60]!r}; {advice}"
    )
