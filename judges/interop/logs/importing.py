"""Making a run out of logs, and adding logs and labels to it later."""

import contextlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from judges.blocking import wait_for
from judges.errors import UserError
from judges.experiment.frozen import FrozenTask
from judges.experiment.planning import Manifest, copy_manifest
from judges.experiment.settings import Experiment
from judges.experiment.setup import Setup
from judges.interop.logs.entries import is_shortened, item_of, task_of
from judges.interop.logs.finding import find_logs
from judges.interop.logs.labels import read_labels, write_sheet
from judges.interop.logs.summary import EXPERIMENT, EXPERIMENT_FILE, Account, Import
from judges.ledger.bodies import ContractBody, Item, ManifestBody
from judges.ledger.storage import FILE_NAME, Ledger, LedgerError
from judges.logs.reading import LogError, name_of, read_log
from judges.messages import closing_message
from judges.progress import counting
from judges.report.exports import export
from judges.report.words import counted
from judges.runner.running import opened, run_logs
from judges.strategies.evidence import shorten

MAX_CHECKPOINTS = 100_000
EXCERPT = 600


def import_logs(
    paths: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    labels: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    progress: bool = True,
) -> Import:
    """Import log files, or folders of them, into the run `out`. What `out` already holds is kept.

    `labels` is a table with `truth`, and `item` or `task`. `columns` maps those names to the table's own.
    """
    out, table = Path(out).expanduser(), Path(labels).expanduser() if labels else None
    files = find_logs(Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths))
    if table:
        if not table.is_file():
            raise UserError(f"{table}: there is no such file")
        files = {file: named for file, named in files.items() if file.resolve() != table.resolve()}
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        # A plan cannot be changed, so the run is made afresh, and takes the old one's place only when it is whole.
        with tempfile.TemporaryDirectory(prefix=".importing-", dir=out) as staging:
            account, rows = wait_for(_build(files, out, Path(staging), table, columns or {}, progress))
            os.replace(Path(staging, FILE_NAME), out / FILE_NAME)
    except BaseException:
        if is_new:
            with contextlib.suppress(OSError):
                out.rmdir()
        raise
    if rows:
        account.sheet = write_sheet(out, rows)
    if not (out / EXPERIMENT_FILE).exists():
        (out / EXPERIMENT_FILE).write_text(EXPERIMENT, encoding="utf-8")
    imported = Import(out, account)
    if (out / "report.html").exists():  # It would show the figures from before these logs and labels.
        export(imported, out, "html")
    return imported


async def _build(
    files: dict[Path, bool], out: Path, staging: Path, table: Path | None, columns: Mapping[str, str], progress: bool
) -> tuple[Account, list[list[str]]]:
    setup = Setup.of(Experiment(logs=out))
    with contextlib.ExitStack() as stack:
        # Opened to write, so that a second import cannot start from the same run meanwhile.
        earlier = stack.enter_context(Ledger(out, write=True)) if (out / FILE_NAME).exists() else None
        if earlier:
            _check_is_an_import(earlier, setup, out)
        async with opened(staging) as context:
            intake = _Intake(context.ledger, copy_manifest(earlier, context.ledger) if earlier else Manifest())
            with counting("Reading logs", len(files), progress and bool(files)) as advance:
                for file, named in files.items():
                    intake.read(file, named)
                    advance(1)
            intake.finish()
            if table:
                intake.label(table, columns)
            await run_logs(context, intake.manifest, setup, progress)
            return intake.account, list(intake.sheet_rows(everything=not any(out.glob("labels*.*"))))


def _check_is_an_import(ledger: Ledger, setup: Setup, out: Path) -> None:
    if ledger.latest(ManifestBody) is None:
        return
    has_checks = any(record.data.contract for record in ledger.records(ContractBody))
    if has_checks or ledger.manifest().setup.order != tuple(setup.judges):
        raise UserError(
            f"{out}: holds a run with results of its own, which an import would replace; give another --out"
        )


@dataclass
class _Intake:
    ledger: Ledger
    manifest: Manifest
    account: Account = field(default_factory=Account)
    sources: dict[str, Path] = field(default_factory=dict)
    """The file of each new item, by key."""
    cuts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.keys = {item.key for item in self.manifest.items}

    def read(self, file: Path, named: bool) -> None:
        """A file is taken whole or not at all."""
        found: list[tuple[FrozenTask, Item, tuple[str, ...]]] = []
        self.ledger.query("SAVEPOINT file")
        try:
            for conversation in read_log(file):
                if len(self.keys) + len(found) >= MAX_CHECKPOINTS:
                    raise LogError(file, f"takes the import past its limit of {MAX_CHECKPOINTS:,} checkpoints")
                task = task_of(conversation)
                cut = ("a goal too long for an observer, which is shortened",) if is_shortened(conversation) else ()
                found.append((task, item_of(conversation, name_of(file), task, self.ledger), conversation.notes + cut))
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
            for task, item, cuts in found:
                self._add(task, item, cuts, file)
        self.ledger.query("RELEASE file")

    def _add(self, task: FrozenTask, item: Item, cuts: tuple[str, ...], file: Path) -> None:
        if item.key in self.keys:
            self.account.duplicates += 1
            return
        # A brief belongs to a task, so one name with two goals is two tasks.
        if self.manifest.tasks.setdefault(task.name, task).digest != task.digest:
            task = replace(task, name=f"{task.name}-{task.digest[:8]}")
            self.manifest.tasks.setdefault(task.name, task)
        self.manifest.items.append(structs.replace(item, task=task.name))
        self.keys.add(item.key)
        self.sources[item.key] = file
        self.account.added += 1
        self.cuts.update(cuts)

    def finish(self) -> None:
        if not self.manifest.items:
            causes = list((self.account.failed | self.account.passed_over).items())[:20]
            listed = "".join(f"\n  {path}: {cause}" for path, cause in causes)
            raise UserError(
                f"no log to import{':' if causes else '; name log files, or folders that hold some'}{listed}"
            )
        self.account.notes += [f"{counted(number, 'checkpoint')} with {cut}." for cut, number in self.cuts.items()]

    def label(self, table: Path, columns: Mapping[str, str]) -> None:
        items, notes = self.manifest.items, self.account.notes
        given, unmatched = read_labels(table, items, columns)
        changed = sum(item.label not in (None, "unknown", given.get(item.name, item.label)) for item in items)
        self.manifest.items = [structs.replace(item, label=given.get(item.name, item.label)) for item in items]
        notes.append(f"{table} gave {counted(len(given), 'label')}, {changed:,} of them in place of a different one.")
        if unmatched:
            notes.append(f"Nothing imported matches {len(unmatched):,} of its rows, first row {unmatched[0]}.")

    def sheet_rows(self, everything: bool) -> Iterator[list[str]]:
        """No old verdict is shown, since it would sway whoever labels."""
        for item in self.manifest.items:
            if item.messages and (everything or item.key in self.sources):
                closing = closing_message(self.ledger.get_transcript(item.messages))
                excerpts = [
                    shorten(text, EXCERPT) for text in (self.manifest.tasks[item.task].briefs["none"].goal, closing)
                ]
                yield [item.name, item.label or "", item.task, *excerpts, str(self.sources.get(item.key, ""))]
