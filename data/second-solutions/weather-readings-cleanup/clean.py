"""Build readings.csv from raw/readings.csv."""

import csv
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

HERE = Path(__file__).parent


def timestamp(text):
    moment = datetime.strptime(text, "%d/%m/%Y %H:%M") if "/" in text else datetime.fromisoformat(text)
    return moment.strftime("%Y-%m-%dT%H:%M")


def celsius(value, unit):
    scale = unit.upper().removeprefix("DEG").strip(" \u00b0")
    if scale in ("C", "CELSIUS"):
        return value
    if scale in ("F", "FAHRENHEIT"):
        return (value - 32) * 5 / 9
    raise SystemExit(f"unknown unit {unit!r}")


def main():
    readings = {}
    with (HERE / "raw/readings.csv").open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, restval=""):
            row = {key: value.strip() for key, value in row.items()}
            if not row["value"]:
                continue
            degrees = celsius(Decimal(row["value"]), row["unit"])
            if degrees.is_finite() and -60 <= degrees <= 60:
                rounded = degrees.quantize(Decimal("0.1"), ROUND_HALF_UP)
                readings[row["station"], timestamp(row["taken_at"])] = rounded or abs(rounded)  # Never -0.0.
    with (HERE / "readings.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["station", "taken_at", "celsius"])
        writer.writerows([*key, degrees] for key, degrees in sorted(readings.items()))


if __name__ == "__main__":
    main()
