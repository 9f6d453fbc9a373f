import csv
import re

FIELDS = ["shop", "town", "postcode", "website"]


def phone(text):
    return "+44" + re.sub(r"^(0044|44)?0?", "", re.sub(r"\D", "", text))


def postcode(text):
    compact = text.replace(" ", "").upper()
    return f"{compact[:-3]} {compact[-3:]}".strip()


with open("towns.csv", newline="", encoding="utf-8") as file:
    towns = dict(csv.reader(file))
with open("raw/stockists.csv", newline="", encoding="utf-8") as file:
    entries = sorted(csv.DictReader(file), key=lambda entry: entry["updated"])

shops = {}
for entry in entries:
    shop = shops.setdefault(phone(entry["phone"]), dict.fromkeys(FIELDS, ""))
    for field in FIELDS:
        shop[field] = entry[field].strip() or shop[field]

with open("stockists.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["phone", *FIELDS])
    for number, shop in sorted(shops.items()):
        town = towns.get(shop["town"], shop["town"])
        writer.writerow([number, shop["shop"], town, postcode(shop["postcode"]), shop["website"]])
print(f"{len(entries)} entries merged into {len(shops)} shops")
