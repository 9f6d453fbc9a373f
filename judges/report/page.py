"""report.html: one file that opens offline."""

import base64
import hashlib
import io
import json
import warnings
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from judges.report import explanations, sections, side_by_side, words
from judges.report.figures import criterion_errors, every_figure, fault_map
from judges.report.findings import Findings, findings_of
from judges.report.listing import Details, packed, views_of
from judges.report.methods import methods_of
from judges.report.scenarios import cost_grid, worded

if TYPE_CHECKING:
    from judges.report.findings import Source

MOST_ROWS = 1500
"""Of one table. Exports have them all."""
SCRIPTS = (
    *("elements", "address", "costs", "omissions", "transcript", "diff"),
    *("verdict", "episode", "search", "listing", "main"),
)
"""They are joined into one module, in this order."""


def page_of(source: "Source") -> str:
    """The page's HTML."""
    findings = findings_of(source)
    comparison, details = findings.comparison, _details(findings)
    views = views_of(findings, details)
    index = {"views": views, "controls": explanations.CONTROLS, "no_group": words.NO_GROUP}
    assets = files("judges.report") / "assets"
    script = "\n".join((assets / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    # The page has these two as tables, whose counts lead to their rows and which fit any width.
    figures = every_figure(findings, without=[fault_map, criterion_errors])
    return _template().render(
        findings=findings,
        decisions=[
            worded(findings, choice, comparison.preferences, comparison.thresholds)
            for choice in comparison.recommendations
        ],
        grid=cost_grid(findings),
        changes=side_by_side.summary(findings),
        explanations=explanations.explanations(findings),
        tables=sections.every_table(findings),
        figures={name: _inline(name, figure) for name, figure in figures.items()},
        methods=methods_of(findings),
        derivations={
            label: sections.derivation(each.score) for label, each in findings.verifications.items() if each.score
        },
        claims=sections.claims(findings, details.claims),
        listed=bool(views),
        index=packed(json.dumps(index, separators=(",", ":"))),
        chunks=details.chunks,
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        most_rows=MOST_ROWS,
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("judges.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"address": words.address, "one_line": words.one_line}
    return environment.get_template("page.html")


def _details(findings: Findings) -> Details:
    if not findings.runs:
        return Details()
    from judges.report.episodes import details_of

    return details_of(findings.runs)


def _inline(name: str, figure: Figure) -> dict[str, Any]:
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(picture := io.StringIO(), format="svg", metadata=no_metadata)
    svg = picture.getvalue()
    return {"svg": svg[svg.index("<svg") :], "title": figure.get_label()}
