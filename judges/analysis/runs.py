"""Several runs in one table: joining them, and keeping judges of different identities apart."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import pandas as pd

from judges.analysis import columns
from judges.errors import UserError

IDENTITY = ["judge", "run", "judge_identity"]


class RunTables(Protocol):
    """What the analysis needs of a `Run`."""

    @property
    def folder(self) -> Path:
        """Its name labels the run."""

    @property
    def verdicts(self) -> pd.DataFrame:
        """A row for each verdict."""

    @property
    def criteria(self) -> pd.DataFrame:
        """A row for each graded rubric line."""

    @property
    def outcomes(self) -> pd.DataFrame:
        """A row for each episode and budget."""


Compared = pd.DataFrame | RunTables | Sequence[pd.DataFrame | RunTables] | Mapping[str, pd.DataFrame | RunTables]


class Inputs(NamedTuple):
    """The three tables that are compared. Any may be empty."""

    verdicts: pd.DataFrame
    criteria: pd.DataFrame
    outcomes: pd.DataFrame


def gather(source: Compared, criteria: pd.DataFrame | None, outcomes: pd.DataFrame | None) -> Inputs:
    """One set of tables from whatever `compare` was given."""
    if isinstance(source, pd.DataFrame):
        return Inputs(source, *(pd.DataFrame() if table is None else table for table in (criteria, outcomes)))
    if criteria is not None or outcomes is not None:
        raise UserError("criteria and outcomes go with one table of verdicts; runs bring their own")
    if isinstance(source, str | Path):
        raise UserError(f"{source}: compare takes tables or runs, and no paths; open it with Run or read_verdicts")
    if not isinstance(source, Mapping | Sequence):
        return _inputs(source)
    labelled = source if isinstance(source, Mapping) else dict(zip(_labels(source), source, strict=True))
    runs = [[_labelled(table, str(label)) for table in _inputs(run)] for label, run in labelled.items()]
    return Inputs(*(columns.stack([run[at] for run in runs], pd.DataFrame()) for at in range(len(Inputs._fields))))


def _inputs(run: pd.DataFrame | RunTables) -> Inputs:
    if isinstance(run, pd.DataFrame):
        return Inputs(run, pd.DataFrame(), pd.DataFrame())
    if not hasattr(run, "verdicts"):
        raise UserError(f"compare takes tables or runs, and not {run!r:.80}; open a path with Run or read_verdicts")
    return Inputs(run.verdicts, run.criteria, run.outcomes)


def _labels(runs: Sequence[pd.DataFrame | RunTables]) -> list[str]:
    """Folders' names, or positions from 1 where those do not tell the runs apart."""
    folders = [None if isinstance(run, pd.DataFrame) else getattr(run, "folder", None) for run in runs]
    names = [folder.resolve().name if folder else "" for folder in folders]
    return names if all(names) and len(set(names)) == len(names) else [str(at + 1) for at in range(len(runs))]


def _labelled(table: pd.DataFrame, label: str) -> pd.DataFrame:
    """A table that does not say who its judges were is not assumed to have another table's."""
    return table.assign(run=label) if "judge_identity" in table else table.assign(run=label, judge_identity=label)


def run_labels(table: pd.DataFrame) -> tuple[str, ...]:
    """In order, if the table holds several runs. Without `judge_identity`, a `run` column is the user's own."""
    if "judge_identity" not in table or "run" not in table:
        return ()
    labels = tuple(map(str, table["run"].dropna().unique()))
    return labels if len(labels) > 1 else ()


def with_distinct_names(*given: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """Name a judge `NAME[run=LABEL]` if its settings, or the agent that it judged, differ between runs.

    The name that it had in its run is kept in `judge_in_run`.
    """
    tables = [table for table in given if {"judge", "judge_identity"} <= set(table.columns)]
    if not tables:
        return given
    agents: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for table in tables:
        for key in _distinct(table, IDENTITY):
            agents.setdefault(key, set())
        for row in _distinct(agents_work(table), [*IDENTITY, "agent_identity", "agent_model"]):
            agents[row[:3]].add(row[3:])
    first_agents = {(judge, identity): seen for (judge, _, identity), seen in reversed(agents.items()) if seen}
    alike: dict[tuple[object, ...], list[tuple[str, ...]]] = {}
    for (judge, run, identity), seen in agents.items():
        # A run of fixed cases alone goes with any agent.
        author = frozenset(seen or first_agents.get((judge, identity), set()))
        alike.setdefault((judge, identity, author), []).append((judge, run, identity))
    variants = Counter(judge for judge, _, _ in alike)
    if max(variants.values(), default=1) == 1:
        return given
    in_run = Counter((judge, run) for judge, run, _ in agents)
    names: dict[tuple[str, ...], str] = {}
    for members in alike.values():
        judge, _, identity = members[0]
        by_run = all(run and in_run[judge, run] == 1 for _, run, _ in members)
        label = f"run={'+'.join(run for _, run, _ in members)}" if by_run else f"identity={identity}"
        names |= dict.fromkeys(members, judge if variants[judge] == 1 else f"{judge}[{label}]")
    return tuple(_renamed(table, names) if "judge_identity" in table else table for table in given)


def agents_work(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in which an agent had a hand. A fixed case in the paired design is the same for every agent."""
    if "case" not in table or "design" not in table:
        return table
    return table[(table["design"] != "paired") | table["case"].isna() | (table["case"] == "")]


def _distinct(table: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return _texts(table, names).drop_duplicates().itertuples(index=False, name=None)


def _renamed(table: pd.DataFrame, names: Mapping[tuple[str, ...], str]) -> pd.DataFrame:
    keys = _texts(table, IDENTITY).itertuples(index=False, name=None)
    return table.assign(judge=[names[key] for key in keys], judge_in_run=table.get("judge_in_run", table["judge"]))


def _texts(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    coded = {name: columns.identifiers(table, name, blanks=name != "judge") for name in names}
    return pd.DataFrame({name: values[codes] for name, (codes, values) in coded.items()}, dtype=object)
