"""Making a run out of logs, and adding logs and labels to it later."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from judges.blocking import wait_for
from judges.errors import UserError
from judges.experiment.planning import Manifest, copy_manifest
from judges.experiment.settings import Experiment
from judges.experiment.setup import Setup
from judges.interop.logs.finding import find_logs
from judges.interop.logs.intake import Intake
from judges.interop.logs.labels import write_sheet
from judges.interop.logs.summary import EXPERIMENT, EXPERIMENT_FILE, Account, Import
from judges.ledger.bodies import ContractBody, ManifestBody
from judges.ledger.storage import FILE_NAME, Ledger
from judges.progress import counting
from judges.report.exports import export
from judges.runner.running import opened, run_logs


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
        # A plan cannot be changed, so the run is made afresh, and replaces the old one only when it is whole.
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
            intake = Intake(context.ledger, copy_manifest(earlier, context.ledger) if earlier else Manifest())
            with counting("Reading logs", len(files), progress and bool(files)) as advance:
                for file, named in files.items():
                    intake.read(file, named)
                    advance(1)
            intake.finish()
            if table:
                intake.label(table, columns)
            await run_logs(context, intake.manifest(), setup, progress)
            return intake.account, list(intake.sheet_rows(everything=not any(out.glob("labels*.*"))))


def _check_is_an_import(ledger: Ledger, setup: Setup, out: Path) -> None:
    if ledger.latest(ManifestBody) is None:
        return
    has_checks = any(record.data.contract for record in ledger.records(ContractBody))
    if has_checks or ledger.manifest().setup.order != tuple(setup.judges):
        raise UserError(
            f"{out}: holds a run with results of its own, which an import would replace; give another --out"
        )
