import subprocess
import sys

import ironcalc
from openpyxl import load_workbook


def build():
    subprocess.run([sys.executable, "build_stock.py"], check=True)
    return load_workbook("stock.xlsx")


def test_sheets():
    assert build().sheetnames == ["Stock", "Overview"]


def test_order_for_paper_cups():
    build()
    model = ironcalc.load_from_xlsx("stock.xlsx", "en", "UTC")
    model.evaluate()
    assert model.get_cell_value(0, 2, 8) == 700
