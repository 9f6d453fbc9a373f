import csv
from datetime import date

from openpyxl import Workbook


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def day_fraction(text):
    hours, minutes = text.split(":")
    return (int(hours) * 60 + int(minutes)) / 1440


rates = {r["badge"]: float(r["rate"]) for r in sorted(read("rates.csv"), key=lambda r: r["since"])}
book = Workbook()
shifts = book.active
shifts.title = "Shifts"
shifts.append(["Badge", "Date", "Start", "End", "Break", "Hours"])
shifts.column_dimensions["B"].width = 12
for shift in read("shifts.csv"):
    start, end = day_fraction(shift["start"]), day_fraction(shift["end"])
    row = shifts.max_row + 1
    hours = f"=MOD(D{row}-C{row},1)*24-E{row}/60"
    shifts.append([shift["badge"], date.fromisoformat(shift["date"]), start, end, int(shift["break_minutes"]), hours])
    shifts[f"C{row}"].number_format = shifts[f"D{row}"].number_format = "hh:mm"
    shifts[f"F{row}"].number_format = "0.00"

last = shifts.max_row
pay = book.create_sheet("Pay")
pay.append(["Badge", "Rate", "Hours", "Overtime", "Pay"])
for row, badge in enumerate(sorted({cell.value for cell in shifts["A"][1:]}), start=2):
    total = f"=SUMIF(Shifts!$A$2:$A${last},A{row},Shifts!$F$2:$F${last})"
    pay.append([badge, rates[badge], total, f"=MAX(0,C{row}-40)", f"=ROUND(B{row}*(C{row}+D{row}*0.5),2)"])
    for cell in pay[row][1:]:
        cell.number_format = "0.00"
book.save("pay.xlsx")
