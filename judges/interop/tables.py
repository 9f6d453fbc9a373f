"""A user's own table of verdicts, in the form that the analysis takes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from judges.analysis.verdicts import conflicting_truths, item_codes
from judges.errors import UserError
from judges.interop import spellings
from judges.interop.sheets import read_sheet

REQUIRED = ("task", "judge", "verdict", "truth")
AMOUNTS = ("tokens", "tool_calls", "cost", "seconds")
FLAGS = ("edited", "independent")
TEXTS = (
    *("item", "work", "repeat", "round", "criterion", "case", "kind", "shows_in", "tags", "split", "status"),
    *("reason", "model", "context", "provenance", "episode", "checkpoint", "cluster"),
)
COLUMNS = (*REQUIRED, *TEXTS, *AMOUNTS, *FLAGS, "confidence", "design", "truth_after")
CATEGORICAL = frozenset(COLUMNS) - {*AMOUNTS, "confidence", "reason", "episode", "checkpoint"}
GRADER_STATUSES = frozenset({"satisfied", "failed", "interrupted", *spellings.REVISE})


def read_verdicts(
    path: str | Path, columns: Mapping[str, str] | None = None, *, sheet: str | None = None
) -> pd.DataFrame:
    """Read CSV, TSV, JSON Lines, xlsx or Parquet. `columns` maps our name for a column to the file's.

    Identifiers stay text, and so do columns that we do not know. Names and labels are categorical.
    """
    if unknown := [name for name in columns or {} if name not in COLUMNS]:
        raise UserError(f"{path}: cannot map a column to {unknown[0]!r}; the names are {', '.join(COLUMNS)}")
    table = read_sheet(path, REQUIRED, columns, sheet=sheet, categorical=CATEGORICAL)
    titles = table.attrs.pop("titles")
    _check_names(table, path)
    unlabelled = (table["truth"] == "").to_numpy()
    table["verdict"] = spellings.verdicts(table["verdict"], path).mask(_rubric_did_not_fit(table, path), "abstain")
    for name in table.columns:
        if name in AMOUNTS:
            table[name] = spellings.amounts(table[name], path, whole=name in ("tokens", "tool_calls"))
        elif name == "confidence":
            table[name] = spellings.probabilities(table[name], percent="%" in titles[name])
        elif name in FLAGS:
            table[name] = spellings.flags(table[name], path)
        elif name in ("truth", "truth_after"):
            table[name] = spellings.truths(table[name], path)
        elif name == "design":
            table[name] = spellings.labels(table[name], path, spellings.WORDS["design"])
    if "design" not in table or not (table["design"] == "loop").any():
        item = item_codes(table)
        if conflict := conflicting_truths(table, item):
            raise UserError(f"{path}: {conflict}")
        if unlabelled.any():
            table["truth"] = _shared_truths(table, item, unlabelled)
    sources = table["provenance"] if "provenance" in table else pd.Series("", table.index, "category")
    table["provenance"] = sources.map(lambda source: source.lower() or "imported").astype("category")
    return table.reset_index(drop=True)


def _check_names(table: pd.DataFrame, path: str | Path) -> None:
    for name in ("task", "judge"):
        if (blank := table[name] == "").any():
            raise UserError(f"{path}: row {blank.idxmax()} has no {name}; fill it in, or remove the row")
    judges = table["judge"].drop_duplicates().astype("str")
    if (respelt := judges.str.casefold().duplicated()).any():
        row, judge = respelt.idxmax(), judges[respelt].iloc[0]
        raise UserError(f"{path}: row {row}: the judge {judge!r} differs from another only in letter case")


def _rubric_did_not_fit(table: pd.DataFrame, path: str | Path) -> np.ndarray:
    """`failed` is a rejection, except from a judge that speaks in a rubric grader's statuses."""
    words = {cell: spellings.word(cell) for cell in table["verdict"].unique()}
    failed = table["verdict"].isin([cell for cell, word in words.items() if word == "failed"])
    graders = []
    if failed.any():
        for judge, cells in table[["judge", "verdict"]].drop_duplicates().groupby("judge")["verdict"]:
            used = {words[cell] for cell in cells} - set(spellings.BLANK)
            if used <= GRADER_STATUSES and used & set(spellings.REVISE):
                graders.append(judge)
            elif {"satisfied", "failed"} <= used <= GRADER_STATUSES:
                row = (failed & (table["judge"] == judge)).idxmax()
                raise UserError(
                    f"{path}: row {row}: beside 'satisfied', 'failed' could mean that the work failed or that the "
                    "rubric did not fit; write reject or abstain"
                )
    return (failed & table["judge"].isin(graders)).to_numpy()


def _shared_truths(table: pd.DataFrame, item: np.ndarray, unlabelled: np.ndarray) -> pd.Series:
    """People label an item once. Its other rows take that label, unless a judge's rows may be separate attempts."""
    if "item" not in table:
        repeated = pd.DataFrame({"item": item, "judge": table["judge"]}).duplicated().to_numpy()
        unlabelled = unlabelled & ~np.isin(item, item[repeated])
    done, not_done = (np.isin(item, item[table["truth"] == value]) for value in ("done", "not_done"))
    return table["truth"].mask(unlabelled & done & ~not_done, "done").mask(unlabelled & not_done & ~done, "not_done")
