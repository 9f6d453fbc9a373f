import subprocess
import sys

from openpyxl import load_workbook


def build():
    subprocess.run([sys.executable, "build_budget.py"], check=True)
    return load_workbook("budget.xlsx")


def test_sheets():
    assert set(build().sheetnames) == {"Spend", "Summary"}


def test_spent_is_a_formula():
    assert build()["Summary"]["C2"].value.startswith("=")
