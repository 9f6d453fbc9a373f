"""Check that claims_eur.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "claim": r"C-\d+",
    "currency": r"[A-Z]{3}",
    "amount": r"-?\d+\.\d\d",
    "rate": r"[\d.]+",
    "eur": r"-?\d+\.\d\d",
}

with open("claims_eur.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"claims_eur.csv: {len(rows)} rows, shape ok")
