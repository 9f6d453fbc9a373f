"""Check that prices.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "sku": r"\d{5}",
    "name": r".+",
    "pack_eur": r"-?\d+\.\d\d",
    "items": r"\d+",
    "item_eur": r"-?\d+\.\d\d",
}

with open("prices.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"prices.csv: {len(rows)} rows, shape ok")
