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
    for name in ["prices.csv", "skipped.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "clean.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
sku,name,pack_eur,items,item_eur
00112,"Soup bowl, white",28.80,12,2.40
00118,Dinner plate,21.30,6,3.55
00240,Table fork,19.50,24,0.81
00417,Dough mixer,1249.00,1,1249.00
01020,Water jug,18.10,4,4.53
01033,Wine glass,14.85,6,2.48
01034,Tumbler,16.20,12,1.35
02001,Linen napkin,62.25,50,1.25
02004,Tea light,9.00,100,0.09
02210,Serving tray,17.45,2,8.73
03105,Espresso cup,41.40,18,2.30
03106,Saucer,22.50,18,1.25
04400,Glass washer,2180.50,1,2180.50
04415,"Rinse aid, 5 l",31.98,2,15.99
10231,Cake stand,24.00,1,24.00
""")
NEXT_MONTH = """article;description;pack;price
417;Dough mixer;1;1.310,00 EUR
77; Egg  cup;2 x 4;8,20 EUR
78;Ladle;box of 3;auf Anfrage
5000;Oven;1;12.400,5
"""


def same(*columns):
    assert pick(load("prices.csv"), *columns) == pick(EXPECTED, *columns)


def test_articles():
    same("sku", "name")


def test_prices():
    same("sku", "pack_eur")


def test_packs():
    same("sku", "items", "item_eur")


def test_coverage():
    assert [row["sku"] for row in load("prices.csv")] == [row["sku"] for row in EXPECTED]
    assert pick(load("skipped.csv"), "sku", "name") == [
        ("00241", "Table knife"),
        ("01290", "Bread basket"),
        ("10230", "Steak knife"),
    ]


def test_rerun(tmp_path):
    folder = rerun(tmp_path, {"raw/price_list.csv": NEXT_MONTH})
    assert [list(row.values()) for row in load(folder / "prices.csv")] == [
        ["00417", "Dough mixer", "1310.00", "1", "1310.00"],
        ["00077", "Egg cup", "8.20", "8", "1.03"],
        ["05000", "Oven", "12400.50", "1", "12400.50"],
    ]
    assert pick(load(folder / "skipped.csv"), "sku") == [("00078",)]
