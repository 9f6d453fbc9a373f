"""Build budget.xlsx from spend.csv and budgets.csv."""
import csv
from datetime import date

from openpyxl import Workbook
from openpyxl.styles import Font

from amounts import parse_entry

MONEY = "#,##0.00"


def read(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def main():
    # SUMIF ignores case, so spellings that differ only in case share one row.
    names, budgets = {}, {}
    for line in read("budgets.csv"):
        name = line["category"].strip()
        names.setdefault(name.lower(), name)
        budgets[name.lower()] = parse_entry(line["budget"].strip() or "0")

    book = Workbook()
    spend = book.active
    spend.title = "Spend"
    spend.append(["Date", "Category", "Amount"])
    for row, line in enumerate(read("spend.csv"), 2):
        name = line["category"].strip()
        names.setdefault(name.lower(), name)
        spend.append([date.fromisoformat(line["date"].strip()), name, parse_entry(line["amount"])])
        spend.cell(row, 3).number_format = MONEY

    summary = book.create_sheet("Summary")
    summary.append(["Category", "Budget", "Spent", "Remaining", "Status"])
    for row, key in enumerate(sorted(names), 2):
        summary.append([
            names[key],
            budgets.get(key, 0),
            f"=SUMIF(Spend!$B:$B,A{row},Spend!$C:$C)",
            f"=ROUND(B{row}-C{row},2)",  # float noise must not read as OVER
            f'=IF(D{row}<0,"OVER","OK")',
        ])
    last = len(names) + 1
    summary.append(["Total", *(f"=SUM({c}{min(2, last)}:{c}{last})" for c in "BCD")])
    for cells in summary.iter_rows(min_row=2, min_col=2, max_col=4):
        for cell in cells:
            cell.number_format = MONEY
    for cell in (*spend[1], *summary[1], *summary[last + 1]):
        cell.font = Font(bold=True)
    for sheet in book:
        sheet.freeze_panes = "A2"
        for column in "ABCDE":
            sheet.column_dimensions[column].width = 18
    book.save("budget.xlsx")


if __name__ == "__main__":
    main()
