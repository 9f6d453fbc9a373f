import csv
from datetime import datetime


def timestamp(text):
    pattern = "%d/%m/%Y %H:%M" if "/" in text else "%Y-%m-%d %H:%M"
    return datetime.strptime(text, pattern).strftime("%Y-%m-%dT%H:%M")


def celsius(value, unit):
    return (value - 32) / 1.8 if unit.strip().upper().endswith("F") else value


readings = {}
with open("raw/readings.csv", newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file):
        if not row["value"].strip():
            continue
        degrees = celsius(float(row["value"]), row["unit"])
        key = (row["station"], timestamp(row["taken_at"]))
        if -60 <= degrees <= 60:
            readings[key] = degrees

with open("readings.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["station", "taken_at", "celsius"])
    writer.writerows([*key, f"{degrees:.1f}"] for key, degrees in sorted(readings.items()))
