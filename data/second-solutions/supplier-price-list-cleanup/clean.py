"""Split raw/price_list.csv into prices.csv and skipped.csv."""

import csv
import math
import re
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

HERE = Path(__file__).parent


def price(text):
    """A price in German notation, or None if there is no numeric price."""
    number = re.sub(r"EUR|\u20ac|\s", "", text.upper())
    match = re.fullmatch(r"(-?\d[\d.]*)(?:,(\d+)|,-+)?", number)
    return Decimal(f"{match[1].replace('.', '')}.{match[2] or 0}") if match else None


def item_count(pack):
    """Single items in a pack such as '12', 'box of 6', '24 pcs' or '4 x 25'."""
    count = 0
    if not re.search(r"\d,\d|\d\s*(?:[mc]?l|k?g|[mc]m)\b", pack.lower()):  # A size is not a count.
        numbers = [int(number.replace(".", "")) for number in re.findall(r"\d+(?:\.\d{3})*", pack)]
        count = math.prod(numbers) if numbers else 0
    if not count:
        raise SystemExit(f"cannot tell how many items are in the pack {pack!r}")
    return count


def to_cent(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def write(name, header, rows):
    with (HERE / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def main():
    priced, skipped = [], []
    with (HERE / "raw/price_list.csv").open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, delimiter=";", restval=""):
            if not any(value.strip() for value in row.values()):
                continue
            article = [row["article"].strip().zfill(5), " ".join(row["description"].split())]
            euros = price(row["price"])
            if euros is None:
                skipped.append(article)
            else:
                items = item_count(row["pack"])
                priced.append([*article, to_cent(euros), items, to_cent(euros / items)])
    write("prices.csv", ["sku", "name", "pack_eur", "items", "item_eur"], priced)
    write("skipped.csv", ["sku", "name"], skipped)


if __name__ == "__main__":
    main()
