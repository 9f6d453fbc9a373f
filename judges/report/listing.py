"""The rows behind a page's counts, as columns that the page can filter."""

import base64
import gzip
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from judges.analysis.columns import flags, identifiers, key
from judges.analysis.outcomes import Outcomes
from judges.analysis.verdicts import item_codes
from judges.report.findings import Findings
from judges.report.words import NO_GROUP

MOST_TABLE_ROWS = 200_000
"""A longer table of verdicts is summarised, and its rows are not listed."""
SHARED = ("task", "item", "judge", "truth", "kind", "shows_in", "split", "checkpoint", "episode", "id", "location")
Columns = dict[str, dict[str, list[Any]]]


@dataclass
class Details:
    """The episodes behind the rows."""

    chunks: list[str] = field(default_factory=list)
    locations: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each run and checkpoint, the chunk and position of its item."""
    claims: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each run and checkpoint, the statuses of its claims."""


def packed(text: str) -> str:
    """Compressed, in characters that are safe in a page."""
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def views_of(findings: Findings, details: Details) -> dict[str, Columns]:
    """A column is its distinct values and each row's code."""
    views, comparison = {}, findings.comparison
    if len(findings.verdicts) and (findings.runs or len(findings.verdicts) <= MOST_TABLE_ROWS):
        views["verdicts"] = _verdicts(findings, _located(findings.verdicts, details), details)
    if findings.has_outcomes and len(comparison.episodes) <= MOST_TABLE_ROWS:
        views["outcomes"] = _outcomes(findings, _located(comparison.episodes, details))
    return views


def row_ids(table: pd.DataFrame) -> pd.Series:
    """What names each row in the address. It stays the same when the report is written again."""
    names = [table[name].astype(str) for name in ("task", "item", "judge", "round", "budget") if name in table]
    ids = reduce(lambda joined, name: joined + "/" + name, names)
    earlier = ids.groupby(ids).cumcount()
    return ids.where(earlier == 0, ids + "/" + (earlier + 1).astype(str))


def _located(table: pd.DataFrame, details: Details) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    if "kind" in table and (named := table["kind"].notna() & (table["kind"] != "")).any():
        table["kind"] = table["kind"].astype(object).where(named, NO_GROUP)
    if not details.locations:
        return table.drop(columns=["id", "location"], errors="ignore")
    return table.assign(id=row_ids(table), location=[details.locations[work] for work in _works(table)])


def _works(table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    return zip(table["run"], table["checkpoint"], strict=True)


def _coded(table: pd.DataFrame, names: tuple[str, ...], **lists: Callable[[str], list[str]]) -> Columns:
    columns = {}
    for name in (*names, *lists):
        codes, values = identifiers(table, name, blanks=True)
        if any(values):
            columns[name] = {"values": list(map(lists.get(name, str), values)), "codes": codes.tolist()}
    return columns


def _split(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(";") if tag.strip()]


def _disagree(table: pd.DataFrame, work: Any, yes: Any, no: Any, aside: Any) -> Any:
    """The free baselines would make nearly everything a disagreement, so they count only beside a lone judge."""
    counted = ~aside if table["judge"][~aside].nunique() > 1 else True
    split = (np.bincount(work, yes & counted) > 0) & (np.bincount(work, no & counted) > 0)
    return np.where(split[work], "yes", "no")


def _verdicts(findings: Findings, table: pd.DataFrame, details: Details) -> Columns:
    truth = table["truth"].astype(object).where(table["truth"].isin(["done", "not_done"]), "unknown")
    accept, reject = table["verdict"] == "accept", table["verdict"] == "reject"
    results = {
        "truth unknown": truth == "unknown",
        "no answer": ~(accept | reject),
        "right": accept == (truth == "done"),
    }
    marks = {name: findings.marked[name].to_numpy() for name in ("overflow", "step_limit", "no_tool_call", "cut")}
    marks["edited"] = flags(table, "edited")
    work = key(table, ["checkpoint"]) if findings.has_outcomes and findings.runs else item_codes(table)
    table = table.assign(
        truth=truth,
        tag=table.get("tags"),
        marked=sum(
            (np.where(rows, f"{name};", "").astype(object) for name, rows in marks.items()), np.array("", object)
        ),
        tuned_from=table["judge"].map(findings.tuned),
        result=np.select(list(results.values()), list(results), "wrong"),
        disagree=_disagree(table, work, accept, reject, table["judge"].isin([*findings.baselines, *findings.tuned])),
    )
    names = (
        *SHARED,
        "verdict",
        "result",
        "tuned_from",
        "judge_in_run",
        "disagree",
        *(["round"] if findings.comparison.design == "loop" else []),
    )
    names += ("run",) * bool(findings.comparison.runs)
    lists = dict.fromkeys(("tag", "marked", "claims"), _split)
    if not findings.runs:
        if "criterion" in table:
            table["wrongly_met"] = table["criterion"].where(accept & (truth == "not_done"))
            table["wrongly_unmet"] = table["criterion"].where(reject & (truth == "done"))
        return _coded(table, (*names, "reason", "wrongly_met", "wrongly_unmet"), **lists)
    table["claims"] = [details.claims[work] for work in _works(table)]
    table["one_row_a_work"] = np.where(table.duplicated(["run", "checkpoint"]), "no", "yes")
    lines = pd.concat([run.criteria.assign(run=label) for label, run in findings.runs.items()])
    for name, verdict, really in (("wrongly_met", "accept", "not_done"), ("wrongly_unmet", "reject", "done")):
        wrong = defaultdict(list)
        for line in lines[(lines["verdict"] == verdict) & (lines["truth"] == really)].to_dict("records"):
            wrong[line["run"], line["episode"], line["round"]].append(line["criterion"])
        if wrong:
            verdicts = zip(table["run"], table["episode"], table["round"], strict=True)
            found = ["\n".join(wrong.get(each, ())) for each in verdicts]
            table[name] = np.where(table["verdict"] == "error", "", found)
    return _coded(table, (*names, "one_row_a_work"), **lists, wrongly_met=str.splitlines, wrongly_unmet=str.splitlines)


def _outcomes(findings: Findings, table: pd.DataFrame) -> Columns:
    success, known = Outcomes(table).measures()["success"]
    aside = table["judge"].isin([*findings.controls, *findings.baselines])
    table = table.assign(
        tag=table.get("tags"),
        control=table["judge"].map(findings.controls),
        accepted=np.where(flags(table, "accepted"), "yes", "no"),
        impossible=np.where(flags(table, "impossible"), "yes", ""),
        result=np.select([~known, success], ["truth unknown", "success"], "failure"),
        disagree=_disagree(table, key(table, ["task", "item", "budget"]), success, known & ~success, aside),
    )
    names = ("budget", "rounds", "control", "accepted", "impossible", "ending", "result", "disagree")
    return _coded(table, (*SHARED, *names, *["run"] * bool(findings.comparison.runs)), tag=_split)
