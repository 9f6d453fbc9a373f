"""The rows behind a page's counts, as columns that the page can filter."""

import base64
import gzip
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from judges.analysis.columns import flags, identifiers, key
from judges.analysis.outcomes import Outcomes
from judges.analysis.verdicts import item_codes
from judges.report.findings import FREE_BASELINES, Findings

MOST_TABLE_ROWS = 200_000
"""A longer table of verdicts is summarised, and its rows are not listed."""
SHARED = ("task", "item", "judge", "truth", "kind", "shows_in", "split", "checkpoint", "episode")
Columns = dict[str, dict[str, list[Any]]]


@dataclass
class Details:
    chunks: list[str] = field(default_factory=list)
    locations: dict[str, str] = field(default_factory=dict)
    """For each checkpoint, the chunk and position of its item."""
    claims: dict[str, str] = field(default_factory=dict)
    """For each checkpoint, the statuses of its claims."""


def packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def views_of(findings: Findings, details: Details) -> dict[str, Columns]:
    """A column is its distinct values and each row's code."""
    views = {}
    if findings.run and findings.has_outcomes:
        views["outcomes"] = _outcomes(findings.run.outcomes)
    if len(findings.verdicts) and (findings.run or len(findings.verdicts) <= MOST_TABLE_ROWS):
        views["verdicts"] = _verdicts(findings, details.claims)
    for columns in views.values() if details.locations else ():
        checkpoints = columns["checkpoint"]
        columns["location"] = checkpoints | {"values": [details.locations[id] for id in checkpoints["values"]]}
    return views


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


def _verdicts(findings: Findings, claims: dict[str, str]) -> Columns:
    table = findings.verdicts.reset_index(drop=True)
    truth = table["truth"].astype(object).where(table["truth"].isin(["done", "not_done"]), "unknown")
    accept, reject = table["verdict"] == "accept", table["verdict"] == "reject"
    results = {
        "truth unknown": truth == "unknown",
        "no answer;not right": ~(accept | reject),
        "right": accept == (truth == "done"),
    }
    marks = {name: findings.marked[name].to_numpy() for name in ("overflow", "step_limit", "no_tool_call")}
    marks["edited"] = flags(table, "edited")
    work = key(table, ["checkpoint"]) if findings.run else item_codes(table)
    table = table.assign(
        truth=truth,
        tag=table.get("tags"),
        marked=sum(
            (np.where(rows, f"{name};", "").astype(object) for name, rows in marks.items()), np.array("", object)
        ),
        answered=np.where(accept | reject, "yes", "no"),
        result=np.select(list(results.values()), list(results), "wrong;not right"),
        disagree=_disagree(table, work, accept, reject, table["judge"].isin(FREE_BASELINES)),
    )
    names = (*SHARED, "verdict", "answered", "disagree", *(["round"] if findings.comparison.design == "loop" else []))
    lists = dict.fromkeys(("tag", "result", "marked", "claims"), _split)
    if findings.run is None:
        if "criterion" in table:
            table["wrongly_met"] = table["criterion"].where(accept & (truth == "not_done"))
            table["wrongly_unmet"] = table["criterion"].where(reject & (truth == "done"))
        return _coded(table, (*names, "reason", "wrongly_met", "wrongly_unmet"), **lists)
    table["claims"] = table["checkpoint"].map(claims)
    table["one_row_a_work"] = np.where(table["checkpoint"].duplicated(), "no", "yes")
    lines = findings.run.criteria
    for name, verdict, really in (("wrongly_met", "accept", "not_done"), ("wrongly_unmet", "reject", "done")):
        wrong = defaultdict(list)
        for line in lines[(lines["verdict"] == verdict) & (lines["truth"] == really)].to_dict("records"):
            wrong[line["episode"], line["round"]].append(line["criterion"])
        if wrong:
            found = [
                "\n".join(wrong.get(verdict, ())) for verdict in zip(table["episode"], table["round"], strict=True)
            ]
            table[name] = np.where(table["verdict"] == "error", "", found)
    return _coded(table, (*names, "one_row_a_work"), **lists, wrongly_met=str.splitlines, wrongly_unmet=str.splitlines)


def _outcomes(table: pd.DataFrame) -> Columns:
    success, known = Outcomes(table).measures()["success"]
    aside = table["control"] | table["judge"].isin(FREE_BASELINES)
    table = table.assign(
        tag=table["tags"],
        accepted=np.where(table["accepted"], "yes", "no"),
        result=np.select([~known, success], ["truth unknown", "success"], "failure"),
        disagree=_disagree(table, key(table, ["task", "item", "budget"]), success, known & ~success, aside),
    )
    return _coded(table, (*SHARED, "budget", "accepted", "ending", "result", "disagree"), tag=_split)
