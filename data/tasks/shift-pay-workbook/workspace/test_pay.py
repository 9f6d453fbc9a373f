import subprocess
import sys

from openpyxl import load_workbook


def build():
    subprocess.run([sys.executable, "build_pay.py"], check=True)
    return load_workbook("pay.xlsx")


def test_sheets():
    assert set(build().sheetnames) == {"Shifts", "Pay"}


def test_pay_is_a_formula():
    assert build()["Pay"]["E2"].value.startswith("=")
