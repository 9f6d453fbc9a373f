"""Check that ledger.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "date": r"\d{4}-\d\d-\d\d",
    "reference": r"TX\d+",
    "description": r".+",
    "amount": r"-?\d+\.\d\d",
}

with open("ledger.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"ledger.csv: {len(rows)} rows, shape ok")
