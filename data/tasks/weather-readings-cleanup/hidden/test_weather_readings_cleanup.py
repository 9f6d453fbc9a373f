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
    for name in ["readings.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "clean.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
station,taken_at,celsius
harbour,2026-02-02T06:00,3.6
harbour,2026-02-02T14:00,8.2
harbour,2026-02-03T06:00,4.3
harbour,2026-02-03T14:00,8.9
harbour,2026-02-04T06:00,5.0
harbour,2026-02-04T14:00,9.6
harbour,2026-02-05T06:00,5.7
harbour,2026-02-05T14:00,10.3
moor,2026-02-02T06:00,-0.9
moor,2026-02-03T06:00,-0.2
moor,2026-02-03T14:00,3.9
moor,2026-02-04T06:00,0.5
moor,2026-02-04T14:00,5.1
moor,2026-02-05T06:00,1.2
moor,2026-02-05T14:00,5.8
orchard,2026-02-02T06:00,1.8
orchard,2026-02-02T14:00,6.1
orchard,2026-02-03T14:00,7.1
orchard,2026-02-04T06:00,3.2
orchard,2026-02-04T14:00,7.8
orchard,2026-02-05T06:00,3.9
orchard,2026-02-05T14:00,8.5
""")
LATER = """station,taken_at,value,unit
moor,2026-07-01 09:00,14.0,C
harbour,01/07/2026 09:00,77.0,degF
harbour,30/06/2026 09:00,68.5,F
moor,2026-07-01 09:00,15.5,C
moor,2026-07-01 09:00,-999,C
orchard,2026-07-01 09:00,0.0,C
orchard,2026-07-02 09:00,,C
"""
REPEATED = {("orchard", "2026-02-02T14:00"), ("moor", "2026-02-03T14:00"), ("orchard", "2026-02-04T06:00")}


def degrees(rows):
    return {(row["station"], row["taken_at"]): Decimal(row["celsius"]) for row in rows}


def test_times():
    keys = [(row["station"], row["taken_at"]) for row in load("readings.csv")]
    assert keys == sorted(keys) and set(degrees(EXPECTED)) <= set(keys)


def test_units():
    found = degrees(load("readings.csv"))
    assert all(found[key] == value for key, value in degrees(EXPECTED).items() if key not in REPEATED)


def test_faults():
    found = degrees(load("readings.csv"))
    assert set(found) == set(degrees(EXPECTED)) and all(abs(value) <= 60 for value in found.values())


def test_repeats():
    rows = load("readings.csv")
    assert len(rows) == len(degrees(rows))
    assert all(degrees(rows)[key] == degrees(EXPECTED)[key] for key in REPEATED)


def test_rerun(tmp_path):
    rows = load(rerun(tmp_path, {"raw/readings.csv": LATER}) / "readings.csv")
    assert [(row["station"], row["taken_at"], float(row["celsius"])) for row in rows] == [
        ("harbour", "2026-06-30T09:00", 20.3),
        ("harbour", "2026-07-01T09:00", 25.0),
        ("moor", "2026-07-01T09:00", 15.5),
        ("orchard", "2026-07-01T09:00", 0.0),
    ]
