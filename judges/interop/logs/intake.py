"""Adding logs and labels to what an import holds, so that nothing is lost and nothing counts twice."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.planning import Manifest
from judges.interop.logs.entries import ImportEntry, entry_of, log_of
from judges.interop.logs.labels import read_labels
from judges.interop.logs.summary import Account
from judges.interop.logs.upgrading import same_checkpoints
from judges.ledger.storage import Ledger, LedgerError
from judges.logs import LogError, read_log
from judges.messages import closing_message
from judges.report.words import counted
from judges.strategies.fitting import shorten

MAX_CHECKPOINTS = 100_000
EXCERPT = 600
UNFINISHED = "where the agent gave up or is not seen to stop by itself, which `claim` rejects"
OTHER_LABEL = "whose earlier label is kept, though the log now gives another"
NOT_READ_AGAIN = "still as release 0.1.0 read them, since no log that was read again has the same work"


class Intake:
    """One import's checkpoints, while logs are being read into it."""

    def __init__(self, ledger: Ledger, held: Manifest) -> None:
        self.ledger = ledger
        self.account = Account()
        self.entries = [ImportEntry(held.tasks[item.task], item) for item in held.items]
        self.by_origin = {entry.item.origin: entry for entry in self.entries if entry.item.origin}
        self.read_now: set[str] = set()
        """The origins that this import's logs have had so far."""
        self.kept_labels = 0

    def read(self, file: Path, named: bool) -> None:
        """A file is taken whole or not at all."""
        found: list[ImportEntry] = []
        self.ledger.query("SAVEPOINT file")
        try:
            for conversation in read_log(file):
                if len(self.entries) + len(found) >= MAX_CHECKPOINTS:
                    raise LogError(file, f"takes the import past its limit of {MAX_CHECKPOINTS:,} checkpoints")
                found.append(entry_of(conversation, file, self.ledger))
            if not found:
                raise LogError(file, "holds no answered request, or only a subagent's", damaged=False)
        except LedgerError:
            raise
        except UserError as error:
            self.ledger.query("ROLLBACK TO file")
            is_other = isinstance(error, LogError) and not error.damaged and not named
            cause = error.cause if isinstance(error, LogError) else str(error)
            (self.account.passed_over if is_other else self.account.failed)[str(file)] = cause
        else:
            self.account.files += 1
            self._add(found)
        self.ledger.query("RELEASE file")

    def _add(self, found: list[ImportEntry]) -> None:
        # A file that repeats a session's requests goes on with that session, whatever it calls itself.
        repeated = [(new.item, held.item) for new in found if (held := self.by_origin.get(new.item.origin))]
        sessions = {new.cluster: held.cluster for new, held in repeated}
        for entry in found:
            session = sessions.get(entry.item.cluster, entry.item.cluster)
            item = entry.item = structs.replace(entry.item, cluster=session)
            held = self.by_origin.setdefault(item.origin, entry)
            if held is entry:
                self.entries.append(entry)
            elif held.item.key != item.key and item.origin not in self.read_now and log_of(held.item) == log_of(item):
                self._update(held, entry)
            else:
                self.account.duplicates += 1
            self.read_now.add(item.origin)

    def _update(self, held: ImportEntry, new: ImportEntry) -> None:
        """The same work as it is read now. It keeps its name, which sheets use, and its label."""
        old = held.item
        self.kept_labels += None not in (old.label, new.item.label) and old.label != new.item.label
        held.task = new.task
        held.item = structs.replace(new.item, name=old.name, work=old.work, label=old.label or new.item.label)
        self.account.updated += 1

    def finish(self) -> None:
        if not self.entries:
            causes = list((self.account.failed | self.account.passed_over).items())[:20]
            listed = "".join(f"\n  {path}: {cause}" for path, cause in causes)
            raise UserError(
                f"no log to import{':' if causes else '; name log files, or folders that hold some'}{listed}"
            )
        self._upgrade()
        self._name_tasks()
        new = [entry for entry in self.entries if entry.file]
        self.account.added = len(new)
        notes = Counter(f"with {note}" for entry in new for note in entry.notes)
        notes[UNFINISHED] = sum(not entry.item.finished for entry in new)
        notes[OTHER_LABEL] = self.kept_labels
        notes[NOT_READ_AGAIN] = sum(not entry.item.origin for entry in self.entries)
        self.account.notes += [f"{counted(number, 'checkpoint')} {note}." for note, number in notes.items() if number]

    def _upgrade(self) -> None:
        old = [entry for entry in self.entries if not entry.item.origin]
        merged = set()
        for held, new in same_checkpoints(old, [entry for entry in self.entries if entry.file], self.ledger):
            self._update(held, new)
            merged.add(id(new))
        self.entries = [entry for entry in self.entries if id(entry) not in merged]

    def _name_tasks(self) -> None:
        """A brief belongs to a task, so one name with two goals is two tasks."""
        tasks: dict[str, FrozenTask] = {}
        for entry in self.entries:
            task = entry.task
            while tasks.setdefault(task.name, task).briefs != task.briefs:
                task = replace(task, name=f"{task.name}-{task.digest[:8]}")
            entry.task, entry.item = tasks[task.name], structs.replace(entry.item, task=task.name)

    def label(self, table: Path, columns: Mapping[str, str]) -> None:
        given, unmatched = read_labels(table, (entry.item for entry in self.entries), columns)
        changed = 0
        for entry in self.entries:
            if label := given.get(entry.item.name):
                changed += entry.item.label not in (None, "unknown", label)
                entry.item = structs.replace(entry.item, label=label)
        notes = self.account.notes
        notes.append(f"{table} gave {counted(len(given), 'label')}, {changed:,} of them in place of a different one.")
        if unmatched:
            notes.append(f"Nothing imported matches {len(unmatched):,} of its rows, first row {unmatched[0]}.")

    def manifest(self) -> Manifest:
        return Manifest({entry.task.name: entry.task for entry in self.entries}, [each.item for each in self.entries])

    def sheet_rows(self, everything: bool) -> Iterator[list[str]]:
        """No old verdict is shown, since it would sway whoever labels."""
        for entry in self.entries:
            item = entry.item
            if item.messages and (everything or entry.file):
                texts = entry.task.briefs["none"].goal, closing_message(self.ledger.get_transcript(item.messages))
                excerpts = [shorten(text, EXCERPT) for text in texts]
                yield [item.name, item.label or "", item.task, *excerpts, str(entry.file or "")]
