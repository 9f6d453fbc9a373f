"""Check that readings.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "station": r"\w+",
    "taken_at": r"\d{4}-\d\d-\d\dT\d\d:\d\d",
    "celsius": r"-?\d+\.\d",
}

with open("readings.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"readings.csv: {len(rows)} rows, shape ok")
