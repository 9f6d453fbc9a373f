"""Numbers and names as every kind of report words them."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

Row = Mapping[Any, Any]
MEASURES = {
    "accuracy": "Accuracy",
    "false_accept_rate": "False accepts",
    "false_reject_rate": "False rejects",
    "success": "True success",
    "broken_shipped": "Broken shipped",
    "good_held_back": "Good held back",
}
SOURCES = {
    "live": "live models",
    "recording": "a recording of model replies",
    "exchange": "models that answered through an exchange folder",
    "scripted": "scripted models",
    "imported": "imported records",
}
NO_GROUP = "(none)"
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def one_line(text: object) -> str:
    """Line breaks and other control characters are spelt out, so that a name cannot forge a row."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def points(share: float, digits: int = 1) -> str:
    """A share in percentage points. Only nothing reads 0, and only everything 100."""
    value = 100 * share
    while digits < 6 and abs(round(value, digits)) in (0, 100) and abs(round(value, 9)) not in (0, 100):
        digits += 1
    return f"{value:z.{digits}f}"


def percent(share: float) -> str:
    """Such as 12.5%."""
    return "n/a" if math.isnan(share) else f"{points(share)}%"


def rate(row: Row, name: str) -> str:
    """A share with its interval, such as 12.5% (4-27)."""
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    if math.isnan(value):
        return "n/a"
    digits = int(high - low < 0.04)
    # Widening an interval by a hair reads better than 99.998, and claims nothing more.
    low, high = (0 if low < 0.0005 and not digits else low), (1 if high > 0.9995 and not digits else high)
    return f"{percent(value)} ({points(low, digits)}-{points(high, digits)})"


def difference(row: Row, name: str = "difference") -> str:
    """A gap in percentage points, with its interval."""
    if math.isnan(row[name]):
        return "n/a"
    value, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
    return f"{value:+z.1f} ({low:z.1f} to {high:z.1f})"


def estimate(row: Row, name: str, form: str = ".3g") -> str:
    """A number that is no share, with its interval."""
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    return "n/a" if math.isnan(value) else f"{value:{form}} ({low:{form}} to {high:{form}})"


def decimal(value: float) -> str:
    """To two decimals."""
    return "n/a" if math.isnan(value) else f"{value:z.2f}"


def threshold(value: float) -> str:
    """In full, since a rounded threshold may accept other work."""
    return "n/a" if math.isnan(value) else f"{value:.10g}"


def p_value(p: float) -> str:
    """To three decimals."""
    return "n/a" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def amount(value: float) -> str:
    """To three figures, or to the unit if it is larger."""
    if math.isnan(value):
        return "unknown"
    if math.isinf(value) or not value:
        return f"{value:g}"
    digits = max(0, 2 - math.floor(math.log10(abs(value))))
    return f"{value:,.{digits}f}".rstrip("0").rstrip(".") if digits else f"{value:,.0f}"


def dollars(value: float) -> str:
    """Such as $0.0125."""
    return "unknown" if math.isnan(value) else f"${amount(value)}"


def counted(number: int, noun: str) -> str:
    """Such as "1 task" or "2 tasks"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def address(filters: Mapping[str, str]) -> str:
    """The address, within the page, of the list of rows that match."""
    return f"#episodes?{urlencode(filters, errors='replace')}"
