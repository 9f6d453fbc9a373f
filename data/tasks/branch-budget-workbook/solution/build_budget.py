import csv
from datetime import date

from openpyxl import Workbook
from openpyxl.styles import Font

from amounts import parse_entry


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


entries = [(date.fromisoformat(r["date"]), r["category"], parse_entry(r["amount"])) for r in read("spend.csv")]
budgets = {r["category"]: parse_entry(r["budget"]) for r in read("budgets.csv")}

book = Workbook()
spend = book.active
spend.title = "Spend"
spend.append(["Date", "Category", "Amount"])
for entry in entries:
    spend.append(entry)
last = spend.max_row

summary = book.create_sheet("Summary")
summary.append(["Category", "Budget", "Spent", "Remaining", "Status"])
for row, name in enumerate(sorted({*budgets, *(e[1] for e in entries)}, key=str.casefold), start=2):
    budget = budgets.get(name, 0)
    spent = f"=SUMIF(Spend!$B$2:$B${last},A{row},Spend!$C$2:$C${last})"
    status = f'=IF(D{row}<0,"OVER","OK")'
    summary.append([name, budget, spent, f"=ROUND(B{row}-C{row},2)", status])
summary.append(["Total", *(f"=SUM({column}2:{column}{row})" for column in "BCD")])

for sheet in book:
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = 14
book.save("budget.xlsx")
