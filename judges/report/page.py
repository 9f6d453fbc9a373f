"""report.html: one file that opens offline."""

import base64
import hashlib
import io
import json
import warnings
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from judges.report import sections, words
from judges.report.findings import findings_of
from judges.report.methods import methods_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from judges.report.findings import Source

MOST_ROWS = 1500
"""Of one table. Exports have them all."""


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("judges.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"address": words.address, "one_line": words.one_line}
    return environment.get_template(template).render(values, most_rows=MOST_ROWS)


def page_of(source: "Source") -> str:
    from judges.report.figures import every_figure
    from judges.report.listing import Details, packed, views_of

    findings = findings_of(source)
    details = Details()
    if findings.run:
        from judges.report.episodes import details_of

        details = details_of(findings.run)
    views = views_of(findings, details)
    assets = files("judges.report") / "assets"
    script = "\n".join((assets / name).read_text("utf-8") for name in ("elements.js", "episode.js", "listing.js"))
    return render(
        "page.html",
        findings=findings,
        tables=sections.every_table(findings),
        figures={name: _inline(name, figure) for name, figure in every_figure(findings, linked=bool(views)).items()},
        methods=methods_of(findings),
        evidence=sections.evidence(findings, details.claims),
        index=packed(json.dumps(views, separators=(",", ":"))) if views else None,
        chunks=details.chunks,
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _inline(name: str, figure: "Figure") -> dict[str, Any]:
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(
            picture := io.StringIO(), format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    svg = picture.getvalue()
    svg = svg[svg.index("<svg") :].replace(' target="_blank">', ">")
    return {"svg": svg, "title": figure.get_label(), "inches": figure.get_figwidth()}
