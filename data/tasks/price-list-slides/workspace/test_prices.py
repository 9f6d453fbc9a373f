import subprocess
import sys

from pptx import Presentation


def build():
    subprocess.run([sys.executable, "build_prices.py"], check=True)
    return Presentation("prices.pptx")


def test_tables_are_short():
    tables = [shape.table for slide in build().slides for shape in slide.shapes if shape.has_table]
    assert tables and all(len(table.rows) <= 9 for table in tables)
