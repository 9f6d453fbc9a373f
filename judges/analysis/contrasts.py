"""What differs between runs, as far as their tables tell: judges, agents, tasks, work and truth."""

from collections.abc import Iterator, Sequence

import pandas as pd

from judges.analysis.runs import agents_work
from judges.analysis.verdicts import item_codes

CONTRAST_COLUMNS = ("baseline", "run", "subject", "what", "before", "after")
MAX_LISTED = 5
Contrast = tuple[str, str, str, str]


def contrast_table(table: pd.DataFrame, runs: Sequence[str]) -> pd.DataFrame:
    """A row for each way in which a later run differs from the first."""
    rows = []
    if runs:
        table = table.assign(judge=table.get("judge_in_run", table["judge"]), work=item_codes(table))
        parts = {str(run): part for run, part in table.groupby("run", observed=True)}
        for run in runs[1:]:
            found = (*_judges(parts[runs[0]], parts[run]), *_work(parts[runs[0]], parts[run]))
            rows += [(runs[0], run, *contrast) for contrast in found]
    return pd.DataFrame(rows, columns=CONTRAST_COLUMNS)


def _judges(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Contrast]:
    for judge in sorted({*before["judge"].unique(), *after["judge"].unique()}):
        old, new = before[before["judge"] == judge], after[after["judge"] == judge]
        if old.empty or new.empty:
            yield str(judge), "judge", "absent" if old.empty else "present", "absent" if new.empty else "present"
        else:
            yield from _first_difference(str(judge), old, new, {"model": "model", "judge_identity": "identity"})
    old, new = agents_work(before), agents_work(after)
    if len(old) and len(new):
        yield from _first_difference("agent", old, new, {"agent_model": "model", "agent_identity": "identity"})


def _first_difference(subject: str, old: pd.DataFrame, new: pd.DataFrame, names: dict[str, str]) -> Iterator[Contrast]:
    """Another model is another identity too, which need not be said."""
    for column, what in names.items():
        if column in old and (was := _values(old[column])) != (now := _values(new[column])):
            yield subject, what, _listed(was), _listed(now)
            return


def _work(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Contrast]:
    old_tasks, new_tasks = _values(before["task"]), _values(after["task"])
    if old_tasks != new_tasks:
        yield "tasks", "only in this run", _listed(old_tasks - new_tasks), _listed(new_tasks - old_tasks)
    if "contract" in before and (changed := _changed(before, after, "task", "contract")):
        yield "tasks", "contract changed", "", _listed(changed)
    common = old_tasks & new_tasks
    old, new = (_values(rows["work"][rows["task"].astype("str").isin(common)]) for rows in (before, after))
    if old != new:
        yield "work", "only in this run", f"{len(old - new):,} of {len(old):,}", f"{len(new - old):,} of {len(new):,}"
    truth = "first_truth" if "first_truth" in before else "truth"
    if changed := _changed(before, after, "work", truth):
        yield "work", "truth changed", "", f"{len(changed):,} of {len(old & new):,}"


def _changed(before: pd.DataFrame, after: pd.DataFrame, key: str, column: str) -> set[str]:
    """The keys that both runs have, with different values in the column."""
    old, new = (rows[[key, column]].drop_duplicates().astype("str") for rows in (before, after))
    both = pd.concat([old[old[key].isin(new[key])], new[new[key].isin(old[key])]])
    return set(both.drop_duplicates(keep=False)[key])


def _values(column: pd.Series) -> set[str]:
    return set(map(str, column.dropna().unique())) - {""}


def _listed(values: set[str]) -> str:
    shown = ", ".join(sorted(values)[:MAX_LISTED])
    return shown + (f" and {len(values) - MAX_LISTED:,} more" if len(values) > MAX_LISTED else "")
