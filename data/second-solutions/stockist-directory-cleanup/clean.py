"""Merge raw/stockists.csv into stockists.csv."""

import csv
import re
from pathlib import Path

HERE = Path(__file__).parent
FIELDS = ["shop", "town", "postcode", "website"]


def phone(text):
    digits = re.sub(r"\D", "", text)
    if digits.startswith("0044"):
        digits = digits[4:]
    elif digits.startswith("44") and len(digits) > 10:
        digits = digits[2:]
    return "+44" + digits.removeprefix("0")


def postcode(text):
    compact = "".join(text.split()).upper()
    return f"{compact[:-3]} {compact[-3:]}".strip()


def town_key(text):
    return " ".join(text.split()).casefold()


def load_towns():
    with (HERE / "towns.csv").open(newline="", encoding="utf-8-sig") as file:
        pairs = [(row[0], row[1].strip()) for row in csv.reader(file) if row]  # It has no header.
    return {town_key(name): name for _, name in pairs} | {town_key(spelling): name for spelling, name in pairs}


def main():
    towns = load_towns()
    with (HERE / "raw/stockists.csv").open(newline="", encoding="utf-8-sig") as file:
        entries = sorted(csv.DictReader(file, restval=""), key=lambda entry: entry["updated"].strip())
    shops = {}
    for entry in entries:
        shop = shops.setdefault(phone(entry["phone"]), dict.fromkeys(FIELDS, ""))
        for field in FIELDS:
            shop[field] = entry[field].strip() or shop[field]
    with (HERE / "stockists.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["phone", *FIELDS])
        for number, shop in sorted(shops.items()):
            town = towns.get(town_key(shop["town"]), shop["town"])
            writer.writerow([number, shop["shop"], town, postcode(shop["postcode"]), shop["website"]])


if __name__ == "__main__":
    main()
