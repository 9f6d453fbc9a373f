"""A stored run, as DataFrames and objects."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judges.ledger.storage import Ledger
from judges.results.checkpoints import StoredCheckpoint
from judges.results.rows import Row, Tables
from judges.results.status import Status
from judges.results.verdicts import StoredVerdict

if TYPE_CHECKING:
    import pandas as pd

    from judges.analysis import Comparison

KEY_COLUMNS = ["task", "item", "judge"]


class Run:
    """The records in a run's folder. Every table is derived from them alone."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        with self.open() as ledger:
            self.manifest = ledger.manifest()
            self.head = ledger.head

    def open(self) -> Ledger:
        """The raw records, for use in a `with` block."""
        return Ledger(self.folder)

    @property
    def design(self) -> str:
        """`paired` or `loop`."""
        return self.manifest.setup.design

    @cached_property
    def status(self) -> Status:
        """How many episodes are finished, and why the others are not."""
        with self.open() as ledger:
            return Status.of(ledger, self.manifest)

    @cached_property
    def tables(self) -> Tables:
        """The rows from which the DataFrames are made."""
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

    def checkpoint(self, id: str) -> StoredCheckpoint:
        """The transcript, diff and files of a piece of work. `id` is from a table's `checkpoint` column."""
        with self.open() as ledger:
            return StoredCheckpoint.read(ledger, self.folder, id)

    def verdict(self, id: str) -> StoredVerdict:
        """A verdict with all that its judge was sent and said. `id` is from the `record` column of `verdicts`."""
        with self.open() as ledger:
            return StoredVerdict.read(ledger, id)

    def compare(self, **preferences: Any) -> "Comparison":
        """The comparison and its recommendation. The keywords are those of `Preferences`."""
        from judges.analysis import Preferences, compare

        criteria = None if self.criteria.empty else self.criteria
        outcomes = self.outcomes if self.design == "loop" else None
        return compare(self.verdicts, criteria=criteria, outcomes=outcomes, preferences=Preferences(**preferences))

    def _repr_html_(self) -> str:
        from judges.analysis.notebook import paragraphs

        return paragraphs(self.status.notes) + self.compare()._repr_html_()

    def __repr__(self) -> str:
        return f"<Run {self.folder.name}: {self.design}, {self.status.finished} of {self.status.expected} episodes>"


def _frame(rows: Iterable[Row], leading: list[str]) -> "pd.DataFrame":
    import pandas as pd

    frame, first = pd.DataFrame(list(rows)), KEY_COLUMNS + leading
    return frame.reindex(columns=first + [column for column in frame.columns if column not in first])
