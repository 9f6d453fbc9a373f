"""A report as files."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from judges.analysis.comparison import LISTED_TABLES
from judges.errors import UserError
from judges.report.findings import Findings, findings_of

if TYPE_CHECKING:
    from judges.report.findings import Source

Files = Iterator[tuple[str, str | bytes]]
FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])")
ALIASES = {"md": "markdown", "tex": "latex"}


def export(source: "Source", folder: str | Path, formats: Iterable[str], *, keep: Sequence[Path] = ()) -> list[Path]:
    """Write runs, a comparison or a table of verdicts in these formats. The files in `keep` are never replaced."""
    given = [formats] if isinstance(formats, str) else formats
    names = [ALIASES.get(name, name) for each in given for name in re.findall(r"[^\s,]+", each.lower())]
    if unknown := [name for name in names if name not in (*WRITERS, "all")]:
        raise UserError(f"cannot export {unknown[0]!r}; the formats are {', '.join(WRITERS)} and all")
    findings, folder = findings_of(source), Path(folder).expanduser()
    writers = [write for name, write in WRITERS.items() if name in names or "all" in names]
    files = {folder / name: content for write in writers for name, content in write(findings)}
    for path in files:
        if path.exists() and any(path.samefile(kept) for kept in keep):
            raise UserError(f"{path}: exporting would replace this input; give another --out")
    for path, content in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
    return list(files)


def _frames(findings: Findings) -> dict[str, pd.DataFrame]:
    """Each row says where the replies came from, since a file travels without its report."""
    frames = {name: getattr(findings.comparison, name) for name in ("judges", *LISTED_TABLES)} | findings.answers
    if findings.runs:
        from judges.evidence.claims import claims_table

        runs = findings.runs.values()
        frames["verdicts"] = pd.concat([run.verdicts for run in runs], ignore_index=True)
        frames["criterion_verdicts"] = pd.concat([run.criteria for run in runs], ignore_index=True)
        frames["episodes"] = pd.concat([run.outcomes for run in runs], ignore_index=True)
        claims = pd.concat([claims_table(run.folder).assign(run=run.tables.run) for run in runs], ignore_index=True)
        frames["claims"] = claims.assign(observations=claims["observations"].map(";".join))
    provenance = ";".join(findings.comparison.provenance)
    return {
        name: frame if "provenance" in frame else frame.assign(provenance=provenance)
        for name, frame in frames.items()
        if len(frame)
    }


def _csv(findings: Findings) -> Files:
    def as_text(cell: object) -> object:
        """A spreadsheet would run a cell that starts like a formula."""
        return FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    for name, frame in _frames(findings).items():
        texts = {column: frame[column].map(as_text) for column in frame.select_dtypes(exclude=["number", "bool"])}
        # The byte order mark tells Excel the encoding.
        yield f"{name}.csv", "\ufeff" + frame.assign(**texts).to_csv(index=False, lineterminator="\r\n")  # type: ignore[arg-type]


def _parquet(findings: Findings) -> Files:
    for name, frame in _frames(findings).items():
        yield f"{name}.parquet", frame.to_parquet(index=False)


def _json(findings: Findings) -> Files:
    yield "report.json", json.dumps(findings.to_dict(), indent=2, allow_nan=False) + "\n"


def _html(findings: Findings) -> Files:
    from judges.report.page import page_of

    yield "report.html", page_of(findings)


def _markdown(findings: Findings) -> Files:
    from judges.report.documents import markdown_of

    yield "report.md", markdown_of(findings)


def _latex(findings: Findings) -> Files:
    from judges.report.documents import latex_tables

    yield from ((f"{name}.tex", text) for name, text in latex_tables(findings).items())


def _methods(findings: Findings) -> Files:
    from judges.report.methods import methods_of

    yield "methods.txt", methods_of(findings) + "\n"


def _pictures(suffix: str) -> Callable[[Findings], Files]:
    def write(findings: Findings) -> Files:
        from judges.report.figures import every_figure

        for name, figure in every_figure(findings).items():
            figure.savefig(picture := io.BytesIO(), format=suffix)
            yield f"{name}.{suffix}", picture.getvalue()

    return write


WRITERS: dict[str, Callable[[Findings], Files]] = {
    "html": _html,
    "csv": _csv,
    "parquet": _parquet,
    "json": _json,
    "markdown": _markdown,
    "latex": _latex,
    "svg": _pictures("svg"),
    "pdf": _pictures("pdf"),
    "methods": _methods,
}
