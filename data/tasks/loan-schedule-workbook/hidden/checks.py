import functools
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ironcalc
import openpyxl

INPUTS = Path(__file__).parent / "inputs"


@functools.cache
def output(workspace):
    """Run the script on other inputs of the same form and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "loan.xlsx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_loan.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "loan.xlsx").read_bytes()


def load(workspace):
    return openpyxl.load_workbook(io.BytesIO(output(workspace)))


def calculate(book, name):
    """The calculated values of one sheet's non-empty rows."""
    with tempfile.TemporaryDirectory() as scratch:
        book.save(f"{scratch}/book.xlsx")
        model = ironcalc.load_from_xlsx(f"{scratch}/book.xlsx", "en", "UTC")
    model.evaluate()
    index = book.sheetnames.index(name)
    rows = [[model.get_cell_value(index, cell.row, cell.column) for cell in row] for row in book[name].iter_rows()]
    return [row for row in rows if any(value not in (None, "") for value in row)]


def same(actual, expected):
    assert len(actual) == len(expected), (actual, expected)
    for got, wanted in zip(actual, expected):
        assert got == wanted if isinstance(wanted, str) else abs(got - wanted) < 1e-4, (actual, expected)


MONTHS = 42


def scenarios(workspace, edits=((9100, 0.113), (10000, 0))):
    book = load(workspace)
    sheet = book["Inputs"]
    for principal, rate in ((sheet["B1"].value, sheet["B2"].value), *edits):
        sheet["B1"], sheet["B2"] = principal, rate
        yield book, principal, rate / 12


def inputs(workspace):
    sheet = load(workspace)["Inputs"]
    assert (sheet["B1"].value, sheet["B3"].value) == (42750, MONTHS)
    assert abs(sheet["B2"].value - 0.04125) < 1e-12, sheet["B2"].value


def payment(workspace):
    for book, principal, rate in scenarios(workspace):
        level = principal * rate / (1 - (1 + rate) ** -MONTHS) if rate else principal / MONTHS
        same([calculate(book, "Inputs")[3][1]], [round(level, 2)])


def schedule(workspace):
    for book, balance, rate in scenarios(workspace):
        header, *rows = calculate(book, "Schedule")
        assert header[:5] == ["Month", "Opening", "Interest", "Payment", "Closing"]
        same([row[0] for row in rows], range(1, MONTHS + 1))
        for _, opening, interest, paid, closing, *_ in rows:
            assert abs(interest - opening * rate) < 0.00501
            same([opening, interest, closing], [balance, round(interest, 2), opening + interest - paid])
            balance = closing


def ending(workspace):
    for book, _, _ in scenarios(workspace):
        rows = calculate(book, "Schedule")[1:]
        same([row[3] for row in rows[:-1]], [calculate(book, "Inputs")[3][1]] * (MONTHS - 1))
        same(rows[-1][3:5], [rows[-1][1] + rows[-1][2], 0])
