"""Check that ageing.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "customer": r".+",
    "current": r"-?\d+\.\d\d",
    "days_1_30": r"-?\d+\.\d\d",
    "days_31_60": r"-?\d+\.\d\d",
    "over_60": r"-?\d+\.\d\d",
    "total": r"-?\d+\.\d\d",
}

with open("ageing.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"ageing.csv: {len(rows)} rows, shape ok")
