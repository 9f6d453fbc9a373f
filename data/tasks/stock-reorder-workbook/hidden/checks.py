import csv
import functools
import io
import math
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
        (folder / "stock.xlsx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_stock.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "stock.xlsx").read_bytes()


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


def scenarios(workspace):
    """The workbook and each line's (on hand, minimum, pack, unit cost), as built and after edits."""
    book = load(workspace)
    lines = [[float(row[key]) for key in ("on_hand", "minimum", "pack", "unit_cost")] for row in records("stock.csv")]
    yield book, lines
    for index, counts in ((0, [20, 8, 4]), (3, [0, 70, 30])):
        lines[index][:3] = counts
        for column, count in enumerate(counts, start=3):
            book["Stock"].cell(index + 2, column).value = count
    yield book, lines


def units(on_hand, minimum, pack, _):
    return math.ceil((2 * minimum - on_hand) / pack) * pack if on_hand < minimum else 0


def columns(workspace):
    book, lines = next(scenarios(workspace))
    header, *rows = calculate(book, "Stock")
    assert header == ["SKU", "Item", "On hand", "Minimum", "Pack", "Unit cost", "Value", "Order"]
    assert [row[:6] for row in rows] == [[r["sku"], r["item"], *line] for r, line in zip(records("stock.csv"), lines)]


def order(workspace):
    for book, lines in scenarios(workspace):
        same([row[7] for row in calculate(book, "Stock")[1:]], [units(*line) for line in lines])


def cost(workspace):
    for book, lines in scenarios(workspace):
        same(calculate(book, "Overview")[3][:2], ["Order cost", sum(units(*line) * line[3] for line in lines)])


def existing(workspace):
    for book, lines in scenarios(workspace):
        values = [line[0] * line[3] for line in lines]
        header, *rows = calculate(book, "Stock")
        same([row[header.index("Value")] for row in rows], values)
        found = [value for row in calculate(book, "Overview")[:3] for value in row[:2]]
        empty = sum(line[0] == 0 for line in lines)
        same(found, ["Lines", len(lines), "Stock value", sum(values), "Out of stock", empty])
