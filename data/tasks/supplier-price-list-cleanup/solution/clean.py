import csv
import math
import re
from decimal import ROUND_HALF_UP, Decimal


def price(text):
    number = text.replace("EUR", "").strip().replace(".", "").replace(",", ".")
    return Decimal(number) if re.fullmatch(r"\d+(\.\d+)?", number) else None


def items(pack):
    return math.prod(int(number) for number in re.findall(r"\d+", pack))


def save(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


priced = [["sku", "name", "pack_eur", "items", "item_eur"]]
skipped = [["sku", "name"]]
with open("raw/price_list.csv", newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file, delimiter=";"):
        sku, name = row["article"].strip().zfill(5), " ".join(row["description"].split())
        amount = price(row["price"])
        if amount is None:
            skipped.append([sku, name])
            continue
        count = items(row["pack"])
        each = (amount / count).quantize(Decimal("0.01"), ROUND_HALF_UP)
        priced.append([sku, name, f"{amount:.2f}", count, each])

save("prices.csv", priced)
save("skipped.csv", skipped)
