from datetime import datetime

from texttools import squeeze

FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%d %b %Y")


def iso_date(text):
    for pattern in FORMATS:
        try:
            return datetime.strptime(squeeze(text), pattern).date().isoformat()
        except ValueError:
            continue
    raise ValueError(f"unreadable date: {text!r}")


def quarter(text):
    year, month, _ = iso_date(text).split("-")
    return f"{year}-Q{(int(month) + 2) // 3}"
