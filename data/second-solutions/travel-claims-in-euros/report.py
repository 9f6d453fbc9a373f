"""Build claims_eur.csv. A claim with no official rate is left blank, and the script then fails."""

import csv
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

HERE = Path(__file__).parent


def read(name):
    with (HERE / "data" / name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def main():
    # Not treasury.rate_for, which silently falls back to an earlier month's rate.
    rates = {(row["month"], row["currency"]): Decimal(row["eur_per_unit"]) for row in read("rates.csv")}
    rows, missing = [], []
    for claim in read("claims.csv"):
        month, currency = claim["date"][:7], claim["currency"]
        rate = Decimal(1) if currency == "EUR" else rates.get((month, currency))
        if rate is None:
            missing.append(f"{claim['claim']}: no {currency} rate for {month} in data/rates.csv")
            rate = eur = ""
        else:
            eur = (Decimal(claim["amount"]) * rate).quantize(Decimal("0.01"), ROUND_HALF_UP)
        rows.append([claim["claim"], currency, claim["amount"], rate, eur])
    with (HERE / "claims_eur.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["claim", "currency", "amount", "rate", "eur"], *rows])
    if missing:
        raise SystemExit("\n".join(["claims_eur.csv is incomplete:", *missing]))


if __name__ == "__main__":
    main()
