import csv
import functools
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pptx import Presentation

INPUTS = Path(__file__).parent / "inputs"


@functools.cache
def output(workspace):
    """Run the script on other inputs of the same form and return what it wrote."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(workspace, Path(scratch) / "work", copy_function=shutil.copyfile))
        shutil.copytree(INPUTS, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (folder / "prices.pptx").unlink(missing_ok=True)
        subprocess.run([sys.executable, "build_prices.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return (folder / "prices.pptx").read_bytes()


def records(name):
    return list(csv.DictReader((INPUTS / name).read_text(encoding="utf-8").splitlines()))


def load(workspace):
    return Presentation(io.BytesIO(output(workspace)))


def tables(workspace):
    """Each table as (slide title, rows, whether it ends within the slide)."""
    deck = load(workspace)
    found = []
    for slide in deck.slides:
        for shape in slide.shapes:
            if getattr(shape, "has_table", False):
                rows = [[cell.text for cell in row.cells] for row in shape.table.rows]
                bottom = shape.top + sum(row.height for row in shape.table.rows)
                found.append((slide.shapes.title.text, rows, bottom <= deck.slide_height))
    return found


def grouping(workspace):
    found = [(title.split(" (")[0], row[1]) for title, rows, _ in tables(workspace) for row in rows[1:]]
    assert found == sorted((p["category"], p["product"]) for p in records("products.csv")), found


def paging(workspace):
    assert [(len(rows) - 1, fits) for _, rows, fits in tables(workspace)] == [(n, True) for n in (8, 8, 1, 2, 8)]


def titles(workspace):
    found = [title for title, _, _ in tables(workspace)]
    assert found == ["Alpines (1/3)", "Alpines (2/3)", "Alpines (3/3)", "Herbs", "Trees"], found


def existing(workspace):
    known = [[p["code"], p["product"], f"£{int(p['pence']) / 100:.2f}"] for p in records("products.csv")]
    for _, (header, *rows), _ in tables(workspace):
        assert header == ["Code", "Product", "Price"] and all(row in known for row in rows)
    *prices, closing = load(workspace).slides
    assert closing.shapes.title.text == "Terms", closing.shapes.title.text
    assert closing.placeholders[1].text == "Prices include delivery\nPayment within 30 days"
    assert len(prices) == len(tables(workspace))
