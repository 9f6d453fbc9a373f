import csv
import io
import shutil
import subprocess
import sys
from pathlib import Path


def parse(text):
    return list(csv.DictReader(io.StringIO(text)))


def load(path):
    return parse(Path(path).read_text(encoding="utf-8-sig"))


def pick(rows, *columns):
    return sorted(tuple(row[column] for column in columns) for row in rows)


def rerun(tmp_path, inputs):
    folder = shutil.copytree(Path.cwd(), tmp_path / "work")
    for name in ["ledger.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "clean.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
date,reference,description,amount
2026-01-02,TX7301,CARD TAKINGS,412.60
2026-01-05,TX7302,Flour mill,-187.75
2026-01-08,TX7303,CARD TAKINGS,390.85
2026-01-11,TX7304,Dairy co-op,-78.30
2026-01-14,TX7305,Packaging depot,-57.40
2026-01-17,TX7306,CARD TAKINGS,419.35
2026-01-20,TX7307,Oven repair,-1140.00
2026-01-23,TX7308,CARD TAKINGS,397.60
2026-01-26,TX7309,Dairy co-op,-85.05
2026-02-02,TX7310,Packaging depot,-64.15
2026-02-05,TX7311,CARD TAKINGS,426.10
2026-02-08,TX7312,Flour mill,-201.25
2026-02-11,TX7313,CARD TAKINGS,404.35
2026-02-14,TX7314,Dairy co-op,-91.80
2026-02-17,TX7315,Bank fee,-5.00
2026-02-17,TX7316,Bank fee,-5.00
2026-02-23,TX7317,Flour mill,-208.00
2026-02-26,TX7318,CARD TAKINGS,411.10
2026-03-02,TX7319,Dairy co-op,-98.55
2026-03-05,TX7320,Packaging depot,-77.65
2026-03-08,TX7321,CARD TAKINGS,439.60
2026-03-11,TX7322,Flour mill,-214.75
2026-03-14,TX7323,CARD TAKINGS,417.85
2026-03-17,TX7324,Dairy co-op,-105.30
2026-03-20,TX7325,Packaging depot,-84.40
2026-03-23,TX7326,CARD TAKINGS,446.35
""")
APRIL = """Date,Reference,Description,Paid out,Paid in
03/04/2026,TX7402,Wedding  order,,"2,050.00"
03/04/2026,TX7401,Rent,900.00,
,,Closing balance,,4740.45
"""


def agrees(column):
    expected = dict(pick(EXPECTED, "reference", column))
    found = [pair for pair in pick(load("ledger.csv"), "reference", column) if pair[0] in expected]
    assert found and all(expected[reference] == value for reference, value in found)


def test_transactions():
    assert pick(load("ledger.csv"), "reference") == pick(EXPECTED, "reference")


def test_amounts():
    agrees("amount")


def test_dates():
    agrees("date")
    keys = [(row["date"], row["reference"]) for row in load("ledger.csv")]
    assert keys == sorted(keys)


def test_descriptions():
    agrees("description")


def test_rerun(tmp_path):
    rows = load(rerun(tmp_path, {"exports/2026-04.csv": APRIL}) / "ledger.csv")
    assert rows[:-2] == load("ledger.csv")
    assert [",".join(row.values()) for row in rows[-2:]] == [
        "2026-04-03,TX7401,Rent,-900.00",
        "2026-04-03,TX7402,Wedding order,2050.00",
    ]
