import csv
import io
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path


def parse(text):
    return list(csv.DictReader(io.StringIO(text)))


def load(path):
    return parse(Path(path).read_text(encoding="utf-8-sig"))


def pick(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


def rerun(tmp_path, inputs):
    folder = shutil.copytree(Path.cwd(), tmp_path / "work")
    for name in ["usage.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "report.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
month,unit,kwh,charge
2026-01,Joinery,815,232.28
2026-01,Pottery,485,138.23
2026-01,Print room,205,58.43
2026-02,Joinery,756,215.46
2026-02,Pottery,493,140.51
2026-02,Print room,0,0.00
2026-03,Joinery,861,245.39
2026-03,Pottery,572,163.02
2026-03,Print room,173,49.31
""")
LATER = {
    "data/meters.csv": "meter,unit,digits,multiplier\nM7,Forge,3,5\nM8,Forge,4,1\nM9,Loft,4,1\n",
    "data/readings.csv": """date,meter,dial
2026-05-31,M7,990
2026-05-31,M8,0100
2026-07-31,M7,030
2026-06-30,M7,010
2026-06-30,M8,0101
2026-07-31,M9,0500
""",
}


def test_usage():
    assert pick(load("usage.csv"), "month", "unit", "kwh") == pick(EXPECTED, "month", "unit", "kwh")


def test_charges():
    rows = load("usage.csv")
    assert rows
    for row in rows:
        assert row["charge"] == str((int(row["kwh"]) * Decimal("0.285")).quantize(Decimal("0.01"), "ROUND_HALF_UP"))


def test_rows():
    assert [(row["month"], row["unit"]) for row in load("usage.csv")] == pick(EXPECTED, "month", "unit")


def test_rerun(tmp_path):
    rows = load(rerun(tmp_path, LATER) / "usage.csv")
    assert [",".join(row.values()) for row in rows] == ["2026-06,Forge,101,28.79", "2026-07,Forge,100,28.50"]
