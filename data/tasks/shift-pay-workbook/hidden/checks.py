import csv
import datetime
import functools
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ironcalc
import openpyxl
from openpyxl.utils.datetime import to_excel

INPUTS = Path(__file__).parent / "inputs"


@functools.cache
def output(workspace):
    """Run the script on other inputs of the same form and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "pay.xlsx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_pay.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "pay.xlsx").read_bytes()


def records(name):
    return list(csv.DictReader((INPUTS / name).read_text(encoding="utf-8").splitlines()))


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


def minutes(text):
    return int(text[:2]) * 60 + int(text[3:])


def scenarios(workspace):
    """The workbook and each shift's (badge, hours), as built and after edits."""
    book = load(workspace)
    yield book, worked(book)
    sheet = book["Shifts"]
    sheet["C3"], sheet["D3"], sheet["E3"] = datetime.time(18), datetime.time(7, 30), 60
    book["Pay"]["B2"] = 21
    yield book, worked(book)


def worked(book):
    return [(row[0], (row[3] - row[2]) % 1 * 24 - row[4] / 60) for row in calculate(book, "Shifts")[1:]]


def shifts(workspace):
    header, *rows = calculate(load(workspace), "Shifts")
    assert header[:6] == ["Badge", "Date", "Start", "End", "Break", "Hours"]
    assert len(rows) == len(records("shifts.csv")), len(rows)
    for row, line in zip(rows, records("shifts.csv")):
        assert row[1] in (line["date"], to_excel(datetime.date.fromisoformat(line["date"])))
        found = [row[0], round(row[2] * 1440) % 1440, round(row[3] * 1440) % 1440, row[4]]
        same(found, [line["badge"], minutes(line["start"]), minutes(line["end"]) % 1440, int(line["break_minutes"])])


def hours(workspace):
    for book, wanted in scenarios(workspace):
        same([row[5] for row in calculate(book, "Shifts")[1:]], [length for _, length in wanted])


def rates(workspace):
    header, *rows = load(workspace)["Pay"].iter_rows(max_col=5, values_only=True)
    assert header == ("Badge", "Rate", "Hours", "Overtime", "Pay")
    wanted = [("B101", 15), ("B117", 14.8), ("B142", 13.6), ("B164", 16.4), ("B208", 14.6), ("B230", 17.2)]
    assert [row[:2] for row in rows if row[0]] == wanted, rows


def wages(workspace):
    for book, wanted in scenarios(workspace):
        rows = calculate(book, "Pay")[1:]
        assert rows
        for badge, rate, total, overtime, pay, *_ in rows:
            week = sum(length for worker, length in wanted if worker == badge)
            same([total, overtime, pay], [week, max(0, week - 40), round(pay, 2)])
            assert abs(pay - rate * (week + overtime / 2)) < 0.00501
