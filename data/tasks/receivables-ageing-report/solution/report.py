import csv
import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from pathlib import Path


def load(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def key(row):
    return re.sub(r"\W", "", row["invoice"]).upper()


as_of = date.fromisoformat(Path("data/as_of.txt").read_text().strip())
paid = defaultdict(Decimal)
for payment in load("data/payments.csv"):
    if date.fromisoformat(payment["received"]) <= as_of:
        paid[key(payment)] += Decimal(payment["amount"])

owed = defaultdict(lambda: [Decimal(0)] * 4)
for invoice in load("data/invoices.csv"):
    unpaid = Decimal(invoice["amount"]) - paid[key(invoice)]
    if unpaid > 0 and date.fromisoformat(invoice["issued"]) <= as_of:
        late = (as_of - date.fromisoformat(invoice["due"])).days
        owed[invoice["customer"]][sum(late > limit for limit in (0, 30, 60))] += unpaid

rows = sorted(owed.items(), key=lambda item: -sum(item[1]))
rows.append(("TOTAL", [sum(buckets[n] for buckets in owed.values()) for n in range(4)]))
with open("ageing.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["customer", "current", "days_1_30", "days_31_60", "over_60", "total"])
    for name, buckets in rows:
        writer.writerow([name, *(f"{amount:.2f}" for amount in [*buckets, sum(buckets)])])
