"""Build usage.csv from data/."""

import csv
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

HERE = Path(__file__).parent
PRICE = Decimal("0.285")


def read(name):
    with (HERE / "data" / name).open(newline="", encoding="utf-8-sig") as file:
        return [{key: value.strip() for key, value in row.items()} for row in csv.DictReader(file)]


def main():
    meters = {row["meter"]: row for row in read("meters.csv")}
    previous, usage = {}, defaultdict(int)
    for reading in sorted(read("readings.csv"), key=lambda row: row["date"]):
        name, dial = reading["meter"], int(reading["dial"])
        meter = meters[name]
        if name in previous:
            advance = (dial - previous[name]) % 10 ** int(meter["digits"])
            usage[reading["date"][:7], meter["unit"]] += advance * int(meter["multiplier"])
        previous[name] = dial
    with (HERE / "usage.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["month", "unit", "kwh", "charge"])
        for (month, unit), kwh in sorted(usage.items()):
            writer.writerow([month, unit, kwh, (kwh * PRICE).quantize(Decimal("0.01"), ROUND_HALF_UP)])


if __name__ == "__main__":
    main()
