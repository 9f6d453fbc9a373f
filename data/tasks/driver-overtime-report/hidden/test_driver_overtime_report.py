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
    for name in ["overtime.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "report.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
week,driver,hours,overtime
2026-03-02,D01,42.00,2.00
2026-03-02,D02,22.00,2.00
2026-03-02,D03,7.50,0.00
2026-03-09,D01,25.75,0.00
2026-03-09,D02,0.00,0.00
2026-03-09,D03,35.50,3.00
""")
LATER = {
    "data/drivers.csv": "driver,contract_hours\nD08,10\nD07,7.5\n",
    "data/shifts.csv": """driver,date,start,end,break_minutes
D07,2027-01-04,09:00,12:20,0
D07,2027-01-03,20:00,02:00,30
D07,2026-12-28,08:00,12:00,15
""",
}


def agrees(column):
    found = {(week, driver): value for week, driver, value in pick(load("overtime.csv"), "week", "driver", column)}
    for row in EXPECTED:
        assert found.get((row["week"], row["driver"]), "0.00") == row[column]


def test_weeks():
    assert {row["week"] for row in load("overtime.csv")} == {"2026-03-02", "2026-03-09"}


def test_hours():
    agrees("hours")


def test_overtime():
    agrees("overtime")


def test_rows():
    assert [(row["week"], row["driver"]) for row in load("overtime.csv")] == pick(EXPECTED, "week", "driver")


def test_rerun(tmp_path):
    assert [",".join(row.values()) for row in load(rerun(tmp_path, LATER) / "overtime.csv")] == [
        "2026-12-28,D07,9.25,1.75",
        "2026-12-28,D08,0.00,0.00",
        "2027-01-04,D07,3.33,0.00",
        "2027-01-04,D08,0.00,0.00",
    ]
