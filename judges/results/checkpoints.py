"""A stored piece of work: its transcript, its files and its truth."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.ledger.bodies import CheckpointBody, ContractBody, Item, OpenBody, TruthBody
from judges.ledger.storage import Ledger
from judges.loop import TurnEnding
from judges.messages import Transcript, closing_message
from judges.snapshots import diff, load_snapshot, restore, texts_of
from judges.truth import Truth


@dataclass(frozen=True)
class StoredCheckpoint:
    """The transcript and the workspace at a moment when the agent stopped."""

    id: str
    task: str
    ending: TurnEnding
    """`end` if the agent stopped by its own choice."""
    transcript: Transcript = field(repr=False)
    truth: Truth | None = field(repr=False)
    """What the hidden checks found, criterion by criterion. None where no check ran."""
    _folder: Path = field(repr=False)
    _snapshots: tuple[str, str] | None = field(repr=False)
    _deliverables: tuple[str, ...] = field(repr=False)

    @classmethod
    def read(cls, ledger: Ledger, folder: Path, id: str) -> Self:
        record = ledger.record(id, CheckpointBody)
        item = ledger.record(ledger.record(record.attempt, OpenBody).data.item, Item)
        task = FrozenTask.from_record(ledger.record(item.refs[0], ContractBody))
        found, work = ledger.latest(TruthBody, id), record.data.snapshot
        truth = Truth.from_json(ledger.get_json(found.data.details)) if found and found.data.details else None
        snapshots = (task.contract.workspace, work) if task.contract and work else None
        transcript = ledger.get_transcript(record.data.transcript)
        deliverables = task.contract.deliverables if task.contract else ()
        return cls(id, task.name, record.data.ending, transcript, truth, folder, snapshots, deliverables)

    @property
    def closing_message(self) -> str:
        """The last thing that the agent said."""
        return closing_message(self.transcript)

    def diff(self) -> str:
        """The work against the task's starting workspace, as a unified diff."""
        with Ledger(self._folder) as ledger:
            start, work = (load_snapshot(digest, ledger) for digest in self._start_and_work())
            return diff(start, work, ledger, self._deliverables)

    def files(self) -> dict[str, str | None]:
        """Each file's text by its path, or None where it is not text."""
        with Ledger(self._folder) as ledger:
            return texts_of(load_snapshot(self._start_and_work()[1], ledger), ledger)

    def restore(self, folder: str | Path) -> Path:
        """Write the work into a new or empty folder, and give its path."""
        folder, work = Path(folder).expanduser(), self._start_and_work()[1]
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(f"{folder}: is not an empty folder; choose another")
        folder.mkdir(parents=True, exist_ok=True)
        with Ledger(self._folder) as ledger:
            restore(load_snapshot(work, ledger), ledger, folder)
        return folder

    def _start_and_work(self) -> tuple[str, str]:
        if self._snapshots is None:
            raise UserError(f"checkpoint {self.id}: comes from an imported log, so it has a transcript and no files")
        return self._snapshots
