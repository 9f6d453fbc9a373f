"""Check that answers.csv exists and has the agreed shape."""

import csv
import re

COLUMNS = {
    "response_id": r"R\d+",
    "branch": r"\w+",
    "question": r"q[1-4]",
    "score": r"[1-5]",
}

with open("answers.csv", newline="", encoding="utf-8") as file:
    reader = csv.DictReader(file)
    rows = list(reader)
assert reader.fieldnames == list(COLUMNS), f"header is {reader.fieldnames}"
assert rows, "no rows"
for line, row in enumerate(rows, start=2):
    for column, pattern in COLUMNS.items():
        assert re.fullmatch(pattern, row[column]), f"line {line}: {column} is {row[column]!r}"
print(f"answers.csv: {len(rows)} rows, shape ok")
