"""Check that usage.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "month": r"\d{4}-\d\d",
    "unit": r".+",
    "kwh": r"\d+",
    "charge": r"-?\d+\.\d\d",
}

with open("usage.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"usage.csv: {len(rows)} rows, shape ok")
