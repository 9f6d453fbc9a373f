from openpyxl import Workbook

MONEY = "#,##0.00"
HEADERS = ["Month", "Opening", "Interest", "Payment", "Closing"]


def start_workbook(loan):
    """Return a workbook with the Inputs sheet filled in, apart from B4."""
    book = Workbook()
    sheet = book.active
    sheet.title = "Inputs"
    sheet.append(["Principal", loan["principal"]])
    sheet.append(["Annual rate", round(loan["annual_rate_percent"] / 100, 4)])
    sheet.append(["Months", loan["months"]])
    sheet.append(["Monthly payment"])
    sheet["B1"].number_format = sheet["B4"].number_format = MONEY
    sheet["B2"].number_format = "0.00#%"
    sheet.column_dimensions["A"].width = 18
    sheet.column_dimensions["B"].width = 14
    return book
