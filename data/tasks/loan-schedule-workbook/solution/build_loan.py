import json
from pathlib import Path

from layout import HEADERS, MONEY, start_workbook

loan = json.loads(Path("loan.json").read_text(encoding="utf-8"))
book = start_workbook(loan)
inputs = book["Inputs"]
inputs["B2"] = loan["annual_rate_percent"] / 100
inputs["B4"] = "=ROUND(-PMT(B2/12,B3,B1),2)"

sheet = book.create_sheet("Schedule")
sheet.append(HEADERS)
for month in range(1, loan["months"] + 1):
    row = month + 1
    opening = "=Inputs!$B$1" if month == 1 else f"=E{row - 1}"
    interest = f"=ROUND(B{row}*Inputs!$B$2/12,2)"
    payment = f"=B{row}+C{row}" if month == loan["months"] else "=Inputs!$B$4"
    sheet.append([month, opening, interest, payment, f"=ROUND(B{row}+C{row}-D{row},2)"])
    for cell in sheet[row][1:]:
        cell.number_format = MONEY
for column in "BCDE":
    sheet.column_dimensions[column].width = 14
sheet.freeze_panes = "A2"
book.save("loan.xlsx")
