"""Check that stockists.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "phone": r"\+44\d{10}",
    "shop": r".+",
    "town": r".+",
    "postcode": r".*",
    "website": r".*",
}

with open("stockists.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"stockists.csv: {len(rows)} rows, shape ok")
