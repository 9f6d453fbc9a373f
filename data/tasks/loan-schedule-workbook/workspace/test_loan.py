import subprocess
import sys

from openpyxl import load_workbook


def build():
    subprocess.run([sys.executable, "build_loan.py"], check=True)
    return load_workbook("loan.xlsx")


def test_one_row_per_month():
    book = build()
    assert book["Schedule"].max_row == book["Inputs"]["B3"].value + 1


def test_payment_is_a_formula():
    assert build()["Inputs"]["B4"].value.startswith("=")
