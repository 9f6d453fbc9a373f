import csv
from decimal import Decimal


def rate_for(currency, month):
    """Euros per unit of the currency, from data/rates.csv."""
    if currency == "EUR":
        return Decimal(1)
    with open("data/rates.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["currency"] == currency and row["month"] <= month]
    return Decimal(max(rows, key=lambda row: row["month"])["eur_per_unit"])
