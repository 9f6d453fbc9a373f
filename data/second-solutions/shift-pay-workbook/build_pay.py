"""Build pay.xlsx from shifts.csv and rates.csv."""
import csv
import sys
from datetime import date, time

from openpyxl import Workbook


def read(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def clock(text):
    hours, minutes = map(int, text.split(":"))
    return time(hours % 24, minutes)  # the time clock writes midnight as 24:00


def main():
    lines = read("shifts.csv")
    history = sorted(read("rates.csv"), key=lambda line: date.fromisoformat(line["since"]))
    rates = {line["badge"]: float(line["rate"]) for line in history}
    badges = sorted({line["badge"] for line in lines})
    if unrated := [badge for badge in badges if badge not in rates]:
        sys.exit("rates.csv has no rate for " + ", ".join(unrated))

    book = Workbook()
    shifts = book.active
    shifts.title = "Shifts"
    shifts.append(["Badge", "Date", "Start", "End", "Break", "Hours"])
    for row, line in enumerate(lines, 2):
        shifts.append([
            line["badge"],
            date.fromisoformat(line["date"]),
            clock(line["start"]),
            clock(line["end"]),
            int(line["break_minutes"]),
            f"=(MOD(ROUND((D{row}-C{row})*1440,4),1440)-E{row})/60",
        ])
        shifts[f"C{row}"].number_format = shifts[f"D{row}"].number_format = "hh:mm"
        shifts[f"F{row}"].number_format = "0.00"

    pay = book.create_sheet("Pay")
    pay.append(["Badge", "Rate", "Hours", "Overtime", "Pay"])
    for row, badge in enumerate(badges, 2):
        pay.append([
            badge,
            rates[badge],
            f"=SUMIF(Shifts!$A:$A,A{row},Shifts!$F:$F)",
            f"=MAX(0,C{row}-40)",
            f"=ROUND(B{row}*(C{row}+0.5*D{row}),2)",
        ])
        for column in "BCDE":
            pay[f"{column}{row}"].number_format = "#,##0.00"
    for sheet in book:
        sheet.freeze_panes = "A2"
        for column in "ABCDEF":
            sheet.column_dimensions[column].width = 12
    book.save("pay.xlsx")


if __name__ == "__main__":
    main()
