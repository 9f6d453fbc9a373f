import csv
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal

PRICE = Decimal("0.285")


def load(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


meters = {row["meter"]: row for row in load("data/meters.csv")}
previous = {}
usage = defaultdict(int)
for reading in sorted(load("data/readings.csv"), key=lambda row: row["date"]):
    meter, value = meters[reading["meter"]], int(reading["dial"])
    if meter["meter"] in previous:
        advance = (value - previous[meter["meter"]]) % 10 ** int(meter["digits"])
        usage[reading["date"][:7], meter["unit"]] += advance * int(meter["multiplier"])
    previous[meter["meter"]] = value

with open("usage.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["month", "unit", "kwh", "charge"])
    for (month, unit), kwh in sorted(usage.items()):
        writer.writerow([month, unit, kwh, (kwh * PRICE).quantize(Decimal("0.01"), ROUND_HALF_UP)])
