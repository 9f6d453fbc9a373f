"""Merge the statements in exports/ into ledger.csv."""

import csv
import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).parent


def money(text):
    return Decimal(text.replace(",", "").strip() or 0)


def transactions(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, restval=""):
            reference = row["Reference"].strip()
            if not reference:  # Balance lines have no reference.
                continue
            day = datetime.strptime(row["Date"].strip(), "%d/%m/%Y").date()
            amount = money(row["Paid in"]) - money(row["Paid out"])
            yield day.isoformat(), reference, " ".join(row["Description"].split()), f"{amount:.2f}"


def natural(text):
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def main():
    ledger = {}
    for path in sorted((HERE / "exports").iterdir()):
        if path.is_file() and path.suffix.lower() == ".csv":
            ledger.update((row[1], row) for row in transactions(path))
    with (HERE / "ledger.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "reference", "description", "amount"])
        writer.writerows(sorted(ledger.values(), key=lambda row: (row[0], natural(row[1]))))


if __name__ == "__main__":
    main()
