"""A comparison's answer and main table as HTML, for Jupyter."""

from collections.abc import Iterable
from html import escape

import pandas as pd

SHOWN = {
    "paired": ("accuracy", "false_accept_rate", "false_reject_rate"),
    "loop": ("success",),
}


def summary_html(texts: Iterable[str], table: pd.DataFrame, design: str) -> str:
    """No script and no colours of its own, so that it suits any theme."""
    shown = table[[column for column in ("judge", "budget") if column in table]].copy()
    for rate in (rate for rate in SHOWN[design] if rate in table):
        parts = table[[rate, f"{rate}_low", f"{rate}_high", f"{rate}_count", f"{rate}_of"]].itertuples(index=False)
        shown[rate.replace("_", " ")] = [_rate(*each) for each in parts]
    return paragraphs(texts, shown.to_html(index=False, border=0))


def paragraphs(texts: Iterable[str], after: str = "") -> str:
    """Dollar signs in the texts stay dollar signs, and do not become formulas."""
    body = "".join(f"<p>{escape(text)}</p>\n" for text in texts)
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}{after}</div>\n'


def _rate(value: float, low: float, high: float, count: int, of: int) -> str:
    return f"{count:,.0f} of {of:,.0f}: {value:.0%} ({low:.0%} to {high:.0%})" if of else "-"
