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
    for name in ["stockists.csv", "towns.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "clean.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
phone,shop,town,postcode,website
+441632960101,The Corner Larder,Norwich,NR2 1AA,larder.example
+441632960214,Quay Stores,Great Yarmouth,NR30 2QX,quay.example
+441632960350,Abbey Deli,Bury St Edmunds,IP33 1LS,abbeydeli.example
+441632960477,Fen Wholefoods,King's Lynn,PE30 1DT,fenfoods.example
+441632960508,Bridge Pantry,St Ives,PE27 5EH,
+441632960632,Market Cheese Co,Norwich,NR2 4SF,marketcheese.example
+441632960745,Harbour Fruit,King's Lynn,PE30 5DJ,
+441632960866,Mill Bakery,St Ives,PE27 5BW,mill.example
""")
LATER = """phone,shop,town,postcode,website,updated
+44 (0)1632 960900,Hill Farm Shop,Ely Town,,,2026-03-01
01632 960900,Hill Farm,Ely Town,cb74aa,old.example,2024-01-01
0044 1632 960900,Hill Shop,Ely Town,,hill.example,2025-01-01
01632 960044,Dock Cafe,Norwich,NR1 1AA,,2025-01-01
"""


def test_phones():
    assert [row["phone"] for row in load("stockists.csv")] == [row["phone"] for row in EXPECTED]


def test_details():
    assert pick(load("stockists.csv"), "shop", "postcode", "website") == pick(EXPECTED, "shop", "postcode", "website")


def test_towns():
    assert pick(load("stockists.csv"), "phone", "town") == pick(EXPECTED, "phone", "town")
    spellings = list(csv.reader(Path("towns.csv").read_text().splitlines()))
    assert ["Bury St Eds", "Bury St Edmunds"] in spellings and ["Norwich City", "Norwich"] in spellings


def test_rerun(tmp_path):
    towns = Path("towns.csv").read_text().rstrip() + "\nEly Town,Ely\n"
    rows = load(rerun(tmp_path, {"raw/stockists.csv": LATER, "towns.csv": towns}) / "stockists.csv")
    assert [list(row.values()) for row in rows] == [
        ["+441632960044", "Dock Cafe", "Norwich", "NR1 1AA", ""],
        ["+441632960900", "Hill Farm Shop", "Ely", "CB7 4AA", "hill.example"],
    ]
