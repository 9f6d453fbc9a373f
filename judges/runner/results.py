"""A stored run, as DataFrames."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judges.evidence.ledger import Ledger
from judges.runner.setup import arms_of
from judges.runner.tables import Row, Tables, current_manifest, latest_closes

if TYPE_CHECKING:
    import pandas as pd

    from judges.analysis import Comparison

KEY_COLUMNS = ["task", "item", "judge"]


@dataclass(frozen=True)
class Status:
    expected: int
    finished: int
    causes: dict[str, int]
    """Why the other episodes are not finished, with their counts. Running the experiment again takes them up."""
    diverged: tuple[str, ...]
    """Commands that ended differently from their recording."""
    left_out: tuple[str, ...]
    """Tasks that need a browser, where there was none."""

    @property
    def complete(self) -> bool:
        return self.finished == self.expected

    @property
    def notes(self) -> list[str]:
        """What a reader of any table must be told."""
        notes = []
        if not self.complete:
            causes = "; ".join(f"{count} {cause}" for cause, count in Counter(self.causes).most_common(3))
            notes.append(
                f"Only {self.finished} of {self.expected} episodes are finished ({causes}). Run it again to resume."
            )
        if self.diverged:
            notes.append(
                f"{len(self.diverged)} commands ended differently from their recording, first {self.diverged[0]}."
            )
        if self.left_out:
            notes.append(f"Left out for want of Playwright and Chromium: {', '.join(self.left_out)}.")
        return notes


class Run:
    """The records in a run's folder. Every table is derived from them alone."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        with self.open() as ledger:
            self.manifest = current_manifest(ledger)
            self.head = ledger.head

    def open(self) -> Ledger:
        return Ledger(self.folder)

    @property
    def design(self) -> str:
        return str(self.manifest["setup"]["design"])

    @cached_property
    def status(self) -> Status:
        arms = arms_of(self.manifest["setup"])
        causes: Counter[str] = Counter()
        with self.open() as ledger:
            closes, last = latest_closes(ledger), ledger.latest("seal")
            for item in ledger.records("item"):
                key = item.body["key"]
                for arm in arms:
                    close = closes.get(arm.episode_key(key))
                    if not (close and close["finished"]):
                        causes[_cause(close or closes.get(key), last.body["halted"] if last else "")] += 1
            rows = ledger.query(
                "SELECT DISTINCT json_extract(body, '$.call.arguments'), "
                "json_extract(body, '$.diverged.from'), json_extract(body, '$.diverged.to') "
                "FROM records WHERE kind = 'tool_call' AND json_extract(body, '$.diverged') IS NOT NULL"
            )
            diverged = tuple(f"{call[:120]} (exit status {old}, now {new})" for call, old, new in rows)
        expected = self.manifest["expected"]["episodes"]
        return Status(expected, expected - causes.total(), dict(causes), diverged, tuple(self.manifest["left_out"]))

    @cached_property
    def tables(self) -> Tables:
        with self.open() as ledger:
            return Tables(ledger)

    @cached_property
    def verdicts(self) -> "pd.DataFrame":
        """A row for each verdict, beside the truth about the work that it was given on."""
        return _frame(self.tables.verdicts(), ["verdict", "truth"])

    @cached_property
    def criteria(self) -> "pd.DataFrame":
        """A row for each rubric line that a judge graded."""
        return _frame(self.tables.criteria(), ["criterion", "verdict", "truth"])

    @cached_property
    def outcomes(self) -> "pd.DataFrame":
        """In the loop design, a row for each episode and budget, the controls included."""
        return _frame(self.tables.outcomes(), ["budget", "accepted", "ending", "truth"])

    def compare(self, **preferences: Any) -> "Comparison":
        """The comparison and its recommendation. The keywords are those of `Preferences`."""
        from judges.analysis import Preferences, compare

        criteria = None if self.criteria.empty else self.criteria
        outcomes = self.outcomes if self.design == "loop" else None
        return compare(self.verdicts, criteria=criteria, outcomes=outcomes, preferences=Preferences(**preferences))

    def _repr_html_(self) -> str:
        from judges.report.notebook import html_of

        return html_of(self)

    def __repr__(self) -> str:
        return f"<Run {self.folder.name}: {self.design}, {self.status.finished} of {self.status.expected} episodes>"


def _cause(close: Row | None, halted: str) -> str:
    if close is None or close["finished"]:
        return f"not started: {halted}" if halted else "not started or broken off"
    if close["ending"] == "waiting":
        return f"waiting: {halted}" if halted else "waiting for replies"
    ending = "ended in an outage" if close["ending"] == "error" else close["ending"]
    return f"{ending}: {close['cause'][:200]}" if close["cause"] else str(ending)


def _frame(rows: Iterable[Row], leading: list[str]) -> "pd.DataFrame":
    import pandas as pd

    frame, first = pd.DataFrame(list(rows)), KEY_COLUMNS + leading
    return frame.reindex(columns=first + [column for column in frame.columns if column not in first])
