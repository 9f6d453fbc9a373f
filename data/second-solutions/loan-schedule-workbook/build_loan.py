"""Build loan.xlsx from loan.json."""
import json
from decimal import Decimal
from pathlib import Path

from layout import HEADERS, MONEY, start_workbook


def main():
    loan = json.loads(Path("loan.json").read_text(encoding="utf-8"))
    book = start_workbook(loan)
    inputs = book["Inputs"]
    # start_workbook rounds the rate to four places, which would alter 6.875%.
    inputs["B2"] = float(Decimal(str(loan["annual_rate_percent"])) / 100)
    inputs["B4"] = "=ROUND(IF(B2=0,B1/B3,-PMT(B2/12,B3,B1)),2)"

    sheet = book.create_sheet("Schedule")
    sheet.append(HEADERS)
    for month in range(1, loan["months"] + 1):
        row = month + 1
        sheet.append([
            month,
            "=Inputs!$B$1" if month == 1 else f"=E{row - 1}",
            f"=ROUND(B{row}*Inputs!$B$2/12,2)",
            f"=ROUND(B{row}+C{row},2)" if month == loan["months"] else "=Inputs!$B$4",
            f"=ROUND(B{row}+C{row}-D{row},2)",
        ])
        for column in "BCDE":
            sheet[f"{column}{row}"].number_format = MONEY
    for column in "BCDE":
        sheet.column_dimensions[column].width = 14
    sheet.freeze_panes = "A2"
    book.save("loan.xlsx")


if __name__ == "__main__":
    main()
