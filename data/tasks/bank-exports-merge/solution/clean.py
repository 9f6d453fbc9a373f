import csv
from datetime import datetime
from decimal import Decimal
from pathlib import Path


def money(text):
    return Decimal(text.replace(",", "").strip() or "0")


ledger = {}
for path in sorted(path for path in Path("exports").iterdir() if path.suffix.lower() == ".csv"):
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if not row["Reference"]:
                continue
            amount = money(row["Paid in"]) - money(row["Paid out"])
            day = datetime.strptime(row["Date"], "%d/%m/%Y").date().isoformat()
            ledger[row["Reference"]] = [day, row["Reference"], " ".join(row["Description"].split()), f"{amount:.2f}"]

with open("ledger.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["date", "reference", "description", "amount"])
    writer.writerows(sorted(ledger.values()))
