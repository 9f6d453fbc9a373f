"""Recomputing a study from its raw files."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from judges.analysis import judge_rates
from judges.errors import UserError
from judges.interop.studies import devai, ice_score, reflexion, tau_bench
from judges.interop.studies.fetching import RAW_FILES, download, from_folder
from judges.interop.studies.study import Study
from judges.report.words import rate

STUDIES = (reflexion.STUDY, devai.STUDY, ice_score.STUDY, tau_bench.STUDY)


@dataclass(frozen=True, repr=False)
class Reproduction:
    """What `reproduce` found. It prints as a table."""

    study: Study
    figures: pd.DataFrame
    """A row for each published figure: `published`, `recomputed` with `low` and `high`, `printed` and `matches`."""
    verdicts: pd.DataFrame
    """The study's verdicts, as `compare` takes them. No rows if it had no judge."""
    judges: pd.DataFrame
    """The rates of those verdicts."""

    def to_dict(self) -> dict[str, Any]:
        """The study's details and both tables, as JSON."""
        about = {key: getattr(self.study, key) for key in ("name", "title", "repository", "commit", "credit", "notes")}
        tables = {"figures": self.figures, "judges": self.judges}
        return about | {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}

    def __repr__(self) -> str:
        figures = [("", "", "published", "recomputed", "95% interval", "")]
        for row in self.figures.to_dict("records"):
            digits = len(row["printed"].partition(".")[2])
            published, low, high = (f"{row[name]:.{digits}f}" for name in ("published", "low", "high"))
            mark = "" if row["matches"] else "differs"
            figures.append((row["subject"], row["measure"], published, row["printed"], f"{low} to {high}", mark))
        parts = [textwrap.fill(self.study.title, 100), _aligned(figures)]
        parts.append(f"{self.figures['matches'].sum()} of {len(self.figures)} figures match. The intervals are ours.")
        if not self.judges.empty:
            rates = [("Not published", "false accepts", "false rejects")] + [
                (row["judge"], rate(row, "false_accept_rate"), rate(row, "false_reject_rate"))
                for row in self.judges.rename(columns=str).to_dict("records")
            ]
            parts.append(_aligned(rates))
        source = f"Data: github.com/{self.study.repository} at {self.study.commit[:7]}. {self.study.credit}"
        return "\n\n".join([*parts, *(textwrap.fill(text, 100) for text in (*self.study.notes, source))])


def _aligned(rows: list[Any]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def reproduce(
    name: str, source: str | Path | None = None, *, mirror: str | None = None, cache: str | Path | None = None
) -> Reproduction:
    """Recompute a published comparison from the files in the folder `source`, or else from a download.

    `mirror` stands in for GitHub's host of raw files, and `cache` for the user's cache folder.
    """
    study = next((each for each in STUDIES if each.name == name.strip().lower().replace("_", "-")), None)
    if study is None:
        raise UserError(f"there is no study {name!r}; choose from {', '.join(each.name for each in STUDIES)}")
    if source is None:
        files = download(study, mirror or RAW_FILES, Path(cache).expanduser() if cache else None)
    else:
        files = from_folder(study, Path(source).expanduser())
    figures, verdicts = study.compute(files)
    table = pd.DataFrame(
        {"subject": each.subject, "measure": each.measure, "published": float(each.published)}
        | each.value._asdict()
        | {"printed": study.printed(each), "matches": study.printed(each) == each.published}
        for each in figures
    )
    if verdicts is None:
        return Reproduction(study, table, pd.DataFrame(), pd.DataFrame())
    return Reproduction(study, table, verdicts, judge_rates(verdicts))
