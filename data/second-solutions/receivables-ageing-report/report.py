"""Build ageing.csv from data/."""

import csv
import re
import sys
from collections import defaultdict
from datetime import date
from decimal import Decimal
from pathlib import Path

HERE = Path(__file__).parent


def read(name):
    with (HERE / "data" / name).open(newline="", encoding="utf-8-sig") as file:
        rows = [{key: " ".join(value.split()) for key, value in row.items()} for row in csv.DictReader(file)]
    return [row for row in rows if any(row.values())]


def invoice_key(text):
    """Numbers are keyed by hand: INV-207, inv-207 and INV 207 are one invoice."""
    return re.sub(r"[^A-Z0-9]", "", text.upper()).removeprefix("INV").lstrip("0")


def money(text):
    return Decimal(text.replace(",", ""))


def main():
    as_of = date.fromisoformat((HERE / "data/as_of.txt").read_text(encoding="utf-8-sig").strip())
    invoices = read("invoices.csv")
    known = {invoice_key(invoice["invoice"]) for invoice in invoices}
    paid = defaultdict(Decimal)
    for payment in read("payments.csv"):
        if date.fromisoformat(payment["received"]) <= as_of:
            key = invoice_key(payment["invoice"])
            if key not in known:
                print(f"warning: payment for unknown invoice {payment['invoice']!r} left out", file=sys.stderr)
            paid[key] += money(payment["amount"])

    names, balances = {}, defaultdict(lambda: [Decimal(0)] * 4)
    for invoice in invoices:
        if date.fromisoformat(invoice["issued"]) <= as_of:
            customer = names.setdefault(invoice["customer"].casefold(), invoice["customer"])
            late = (as_of - date.fromisoformat(invoice["due"])).days
            column = sum(late > limit for limit in (0, 30, 60))
            balances[customer][column] += money(invoice["amount"]) - paid.pop(invoice_key(invoice["invoice"]), 0)

    rows = [[customer, *parts, sum(parts)] for customer, parts in balances.items() if sum(parts) > 0]
    rows.sort(key=lambda row: (-row[-1], row[0]))
    rows.append(["TOTAL", *(sum(row[column] for row in rows) for column in range(1, 6))])
    with (HERE / "ageing.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["customer", "current", "days_1_30", "days_31_60", "over_60", "total"])
        writer.writerows([name, *(f"{amount:.2f}" for amount in amounts)] for name, *amounts in rows)


if __name__ == "__main__":
    main()
