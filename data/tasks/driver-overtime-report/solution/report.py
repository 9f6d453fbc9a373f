import csv
from collections import Counter
from datetime import date, datetime, timedelta


def load(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def worked(shift):
    start, end = (datetime.strptime(shift[field], "%H:%M") for field in ("start", "end"))
    return (end - start).seconds // 60 - int(shift["break_minutes"])


contracts = {row["driver"]: float(row["contract_hours"]) for row in load("data/drivers.csv")}
minutes = Counter()
for shift in load("data/shifts.csv"):
    day = date.fromisoformat(shift["date"])
    minutes[day - timedelta(days=day.weekday()), shift["driver"]] += worked(shift)

keys = {(week, driver) for week, _ in minutes for driver in contracts}
with open("overtime.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["week", "driver", "hours", "overtime"])
    for week, driver in sorted(keys):
        hours = minutes[week, driver] / 60
        writer.writerow([week, driver, f"{hours:.2f}", f"{max(0, hours - contracts[driver]):.2f}"])
