"""Build overtime.csv from data/."""

import csv
from collections import Counter
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from rota import minute_of_day

HERE = Path(__file__).parent


def read(name):
    with (HERE / "data" / name).open(newline="", encoding="utf-8-sig") as file:
        return [{key: value.strip() for key, value in row.items()} for row in csv.DictReader(file)]


def hours(minutes):
    return (Decimal(minutes) / 60).quantize(Decimal("0.01"), ROUND_HALF_UP)


def main():
    contracts = {row["driver"]: Decimal(row["contract_hours"]) * 60 for row in read("drivers.csv")}
    worked = Counter()
    for shift in read("shifts.csv"):
        if shift["driver"] not in contracts:
            raise SystemExit(f"{shift['driver']} has shifts but is not in drivers.csv")
        day = date.fromisoformat(shift["date"])
        # Not rota.paid_minutes, which gives 0 for a shift that runs past midnight.
        length = minute_of_day(shift["end"]) - minute_of_day(shift["start"])
        if length < 0:
            length += 24 * 60
        monday = day - timedelta(days=day.weekday())
        worked[monday, shift["driver"]] += max(0, length - int(shift["break_minutes"] or 0))
    with (HERE / "overtime.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["week", "driver", "hours", "overtime"])
        for week in sorted({week for week, _ in worked}):
            for driver in sorted(contracts):
                minutes = worked[week, driver]
                writer.writerow([week, driver, hours(minutes), hours(max(0, minutes - contracts[driver]))])


if __name__ == "__main__":
    main()
