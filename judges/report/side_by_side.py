"""What differs between runs, and what that did to each judge."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from judges.report import words
from judges.report.findings import Findings
from judges.report.layout import Cell, Column, ReportTable, shown, table_of
from judges.report.listing import row_ids
from judges.report.words import MEASURES, Row

if TYPE_CHECKING:
    from judges.results.run import Run

LONGEST_VALUE = 160
MOST_SUMMARISED = 4


def differences(findings: Findings) -> ReportTable:
    """The settings, tasks and work in which each later run differs from the first."""
    columns: dict[str, Column] = {"What": shown("what"), "Before": shown("before"), "After": shown("after")}
    caption = f"Each run against {next(iter(findings.comparison.runs), '')}."
    return table_of("What differs between the runs?", caption, _differences(findings), _later(findings) | columns, 4)


def changes(findings: Findings) -> ReportTable:
    """Each judge's gains and losses from the first run to a later one."""
    frame = findings.comparison.changes
    columns = _arm(findings, frame)
    names = len(columns)
    columns |= {
        "Flipped": lambda row: f"{row['flipped']:,} of {row['n']:,}",
        "Newly wrong": shown("newly_wrong", words.amount),
        "Newly right": shown("newly_right", words.amount),
    }
    columns["Shown worse"] = lambda row: {0: "no", 1: "yes"}.get(row["regressed"], "n/a")
    caption = "On the work that both runs judged."
    return table_of("What changed for each judge?", caption, frame, columns, names)


def changed_rates(findings: Findings) -> ReportTable:
    """The rates before and after, for each judge that has a flip."""
    frame = findings.comparison.changes
    measures = [name for name in MEASURES if f"{name}_change" in frame]
    frame = frame[frame["flipped"] > 0].merge(pd.DataFrame({"measure": measures}), how="cross")
    columns = _arm(findings, frame) | {"Measure": lambda row: MEASURES[row["measure"]]}
    names = len(columns)
    columns |= {
        "Before": lambda row: words.percent(row[f"{row['measure']}_before"]),
        "After": lambda row: words.percent(row[f"{row['measure']}_after"]),
        "Change": lambda row: words.difference(row, f"{row['measure']}_change"),
    }
    return table_of("How far did the rates move?", "Changes are in points, with 95% intervals.", frame, columns, names)


def flipped(findings: Findings) -> ReportTable:
    """Each verdict or outcome that differs from the first run's. On the page, both lead to their episodes."""
    comparison, frame = findings.comparison, findings.comparison.flipped
    rows, view = (comparison.episodes, "outcomes") if findings.has_outcomes else (comparison.verdicts, "verdicts")
    ids = row_ids(rows).tolist() if len(frame) and findings.runs else []

    def side(name: str) -> Column:
        def cell(row: Row) -> Cell:
            return Cell(_spaced(row[name]), rows={"view": view, "open": ids[row[f"row_{name}"]]} if ids else {})

        return cell

    columns = _arm(findings, frame) | {"Task": shown("task"), "Item": shown("item")}
    columns |= {"Truth": lambda row: _spaced(row["truth"]), "Before": side("before"), "After": side("after")}
    columns["Change"] = lambda row: _spaced(row["change"])
    title = f"{view.capitalize()} that flipped"
    return table_of(title, "The same judge on the same work.", frame, columns, len(columns))


def summary(findings: Findings) -> list[str]:
    """A few sentences for the first screen. Empty for one run."""
    comparison = findings.comparison
    if not comparison.runs:
        return []
    differing = list(dict.fromkeys(_differences(findings)["what"]))
    lines = [f"What differs: {_some(differing, '; ')}." if differing else "The runs have the same settings and work."]
    frame = comparison.changes[comparison.changes["flipped"] > 0]
    frame = frame.sort_values(["regressed", "flipped"], ascending=False, kind="stable")
    if moved := [_moved(row, findings.has_outcomes) for row in frame.to_dict("records")]:
        return [*lines, f"{_some(moved, '; ')}."]
    return [*lines, "Nothing flipped." if comparison.changes["n"].sum() else "No judge saw the same work in two runs."]


def _moved(row: Row, loop: bool) -> str:
    judge = row["judge"] + (f" at budget {row['budget']}" if loop else "")
    counts = f"{row['newly_wrong']:,} newly wrong, {row['newly_right']:,} newly right"
    worse = ", and is shown to be worse" * (row["regressed"] == 1)
    return f"{judge} flipped {row['flipped']:,} of {row['n']:,} in {row['run']} ({counts}){worse}"


def _some(phrases: list[str], separator: str) -> str:
    more = len(phrases) - MOST_SUMMARISED
    return separator.join(phrases[:MOST_SUMMARISED] + [f"and {more:,} more"] * (more > 0))


def _spaced(value: object) -> str:
    return str(value).replace("_", " ")


def _later(findings: Findings) -> dict[str, Column]:
    return {"Run": shown("run")} if len(findings.comparison.runs) > 2 else {}


def _arm(findings: Findings, frame: pd.DataFrame) -> dict[str, Column]:
    budget = {"Budget": shown("budget")} if findings.has_outcomes and "budget" in frame else {}
    return {"Judge": lambda row: findings.label(row["judge"])} | budget | _later(findings)


def _differences(findings: Findings) -> pd.DataFrame:
    """The tables tell that a judge or agent is another, and the runs' settings tell how."""
    settings = {label: _settings(run) for label, run in findings.runs.items() if findings.comparison.runs}
    baseline, *later = settings or [""]
    changed = [(label, *change) for label in later for change in _changed(settings[baseline], settings[label])]
    explained = {(label, subject) for label, subject, *_ in changed}
    told = findings.comparison.run_differences[["run", "subject", "what", "before", "after"]]
    rest = [
        row
        for row in told.itertuples(index=False, name=None)
        if row[2] not in ("identity", "model") or row[:2] not in explained
    ]
    frame = pd.DataFrame([*changed, *rest], columns=told.columns).sort_values("run", kind="stable")
    return frame.assign(
        what=[f"{subject} ({what})" for subject, what in zip(frame["subject"], frame["what"], strict=True)]
    )


def _settings(run: "Run") -> dict[str, dict[str, Any]]:
    """By subject: the experiment, each agent and each judge."""
    from judges.ledger.records import to_json

    setup = to_json(run.manifest.setup)
    agents, judges = setup.pop("agents"), setup.pop("judges")
    del setup["order"]
    found = {name: judge.pop("options") | judge for name, judge in judges.items()}
    found |= {f"agent{label}": agent for label, agent in agents.items()}
    return found | {"experiment": setup | {"sandbox": run.manifest.sandbox, "release": run.manifest.version}}


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for subject in (subject for subject in before if subject in after):
        for name, old, new in _leaves("", before[subject], after[subject]):
            yield subject, name, *_contrasted(old, new)


def _leaves(path: str, before: Any, after: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) or isinstance(after, dict):
        old, new = (side if isinstance(side, dict) else {} for side in (before, after))
        for name in dict.fromkeys([*old, *new]):
            yield from _leaves(name if path in ("", name) else f"{path}.{name}", old.get(name), new.get(name))
    elif before != after:
        yield path, before, after


def _contrasted(before: Any, after: Any) -> tuple[str, str]:
    """Two values in words. Long ones are shown from just before their first difference."""
    old, new = (
        "not set" if each is None else each if isinstance(each, str) else json.dumps(each) for each in (before, after)
    )
    alike = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    start = max(0, alike - 30) if max(len(old), len(new)) > LONGEST_VALUE else 0

    def excerpt(text: str) -> str:
        end = start + LONGEST_VALUE
        return "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (len(text) > end)

    return excerpt(old), excerpt(new)
