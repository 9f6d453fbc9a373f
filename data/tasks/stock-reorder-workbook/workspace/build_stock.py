import csv

from openpyxl import Workbook

HEADERS = ["SKU", "Item", "On hand", "Unit cost", "Value"]


def add_stock(book, items):
    sheet = book.active
    sheet.title = "Stock"
    sheet.append(HEADERS)
    for row, item in enumerate(items, start=2):
        values = [item["sku"], item["item"], int(item["on_hand"]), float(item["unit_cost"]), f"=C{row}*D{row}"]
        sheet.append(values)
    sheet.column_dimensions["B"].width = 26
    sheet.freeze_panes = "A2"


def add_overview(book, items):
    last = len(items) + 1
    sheet = book.create_sheet("Overview")
    sheet.append(["Lines", f"=COUNTA(Stock!A2:A{last})"])
    sheet.append(["Stock value", f"=SUM(Stock!E2:E{last})"])
    sheet.append(["Out of stock", f"=COUNTIF(Stock!C2:C{last},0)"])
    sheet.column_dimensions["A"].width = 16


with open("stock.csv", newline="", encoding="utf-8") as file:
    items = list(csv.DictReader(file))
book = Workbook()
add_stock(book, items)
add_overview(book, items)
book.save("stock.xlsx")
