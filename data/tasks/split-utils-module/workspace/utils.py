import re
import unicodedata
from datetime import datetime

FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%d %b %Y")


def squeeze(text):
    return " ".join(text.split())


def slug(text):
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", plain.lower()).strip("-")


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


def chunked(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]
