import csv

from openpyxl import Workbook

HEADERS = ["SKU", "Item", "On hand", "Minimum", "Pack", "Unit cost", "Value", "Order"]


def add_stock(book, items):
    sheet = book.active
    sheet.title = "Stock"
    sheet.append(HEADERS)
    for row, item in enumerate(items, start=2):
        values = [
            item["sku"],
            item["item"],
            int(item["on_hand"]),
            int(item["minimum"]),
            int(item["pack"]),
            float(item["unit_cost"]),
            f"=C{row}*F{row}",
            f"=IF(C{row}<D{row},ROUNDUP((2*D{row}-C{row})/E{row},0)*E{row},0)",
        ]
        sheet.append(values)
    sheet.column_dimensions["B"].width = 26
    sheet.freeze_panes = "A2"


def add_overview(book, items):
    last = len(items) + 1
    sheet = book.create_sheet("Overview")
    sheet.append(["Lines", f"=COUNTA(Stock!A2:A{last})"])
    sheet.append(["Stock value", f"=SUM(Stock!G2:G{last})"])
    sheet.append(["Out of stock", f"=COUNTIF(Stock!C2:C{last},0)"])
    sheet.append(["Order cost", f"=SUMPRODUCT(Stock!F2:F{last},Stock!H2:H{last})"])
    sheet.column_dimensions["A"].width = 16


with open("stock.csv", newline="", encoding="utf-8") as file:
    items = list(csv.DictReader(file))
book = Workbook()
add_stock(book, items)
add_overview(book, items)
book.save("stock.xlsx")
