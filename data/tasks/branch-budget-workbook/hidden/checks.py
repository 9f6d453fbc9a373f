import csv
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
        (folder / "budget.xlsx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_budget.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "budget.xlsx").read_bytes()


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


def number(text):
    return float(text.replace(",", "").replace("(", "-").replace(")", ""))


BUDGETS = {row["category"]: number(row["budget"]) for row in records("budgets.csv")}
NAMES = sorted({*BUDGETS, *(row["category"] for row in records("spend.csv"))})


def scenarios(workspace):
    """The calculated summary and the (budget, spent) it should rest on, as built and after edits."""
    book = load(workspace)
    for edited in (False, True):
        if edited:
            book["Spend"]["C2"] = 1800
            book["Spend"].cell(len(records("spend.csv")) + 1, 3).value = 40
            book["Summary"].cell(NAMES.index("Utilities") + 2, 2).value = 900
        lines = list(book["Spend"].iter_rows(min_row=2, values_only=True))
        rows = calculate(book, "Summary")[1:]
        yield rows, [(row[1], sum(line[2] for line in lines if line[1] == row[0])) for row in rows[: len(NAMES)]]


def entries(workspace):
    rows = list(load(workspace)["Spend"].iter_rows(max_col=3, values_only=True))
    assert rows[0] == ("Date", "Category", "Amount")
    found = [(f"{day:%Y-%m-%d}", name, amount) for day, name, amount in rows[1:] if day]
    assert found == [(row["date"], row["category"], number(row["amount"])) for row in records("spend.csv")], found


def categories(workspace):
    rows = list(load(workspace)["Summary"].iter_rows(max_col=5, values_only=True))
    assert rows[0] == ("Category", "Budget", "Spent", "Remaining", "Status")
    assert [row[:2] for row in rows[1 : len(NAMES) + 1]] == [(name, BUDGETS.get(name, 0)) for name in NAMES]


def figures(workspace):
    for rows, wanted in scenarios(workspace):
        for row, (budget, spent) in zip(rows, wanted):
            same(row[2:4], [spent, budget - spent])


def status(workspace):
    for rows, wanted in scenarios(workspace):
        same([row[4] for row in rows[: len(NAMES)]], ["OVER" if spent > budget else "OK" for budget, spent in wanted])


def totals(workspace):
    for rows, wanted in scenarios(workspace):
        budget, spent = map(sum, zip(*wanted))
        same(rows[len(NAMES)][:4], ["Total", budget, spent, budget - spent])
