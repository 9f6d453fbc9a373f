"""report.html: one file that opens offline."""

import html

from judges.report.findings import Findings
from judges.report.terminal import text_of


def page_of(findings: Findings) -> str:
    return f'<!doctype html><meta charset="utf-8"><title>Judges</title><pre>{html.escape(text_of(findings))}</pre>'
