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
    for name in ["ageing.csv"]:
        (folder / name).unlink(missing_ok=True)
    for name, text in inputs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    subprocess.run([sys.executable, "report.py"], cwd=folder, check=True)
    return folder


EXPECTED = parse("""\
customer,current,days_1_30,days_31_60,over_60,total
Dune Hotel,990.00,0.00,560.00,0.00,1550.00
Grove Gym,260.00,300.00,0.00,0.00,560.00
Elm School,0.00,300.00,0.00,200.00,500.00
Canal Cafe,0.00,100.00,220.00,100.00,420.00
TOTAL,1250.00,700.00,780.00,300.00,3030.00
""")
BUCKETS = ["current", "days_1_30", "days_31_60", "over_60"]
LATER = {
    "data/as_of.txt": "2026-06-30\n",
    "data/invoices.csv": """invoice,customer,issued,due,amount
INV-301,Inn,2026-04-01,2026-05-01,100.00
INV-302,Pier,2026-06-30,2026-07-30,500.00
INV-303,Pier,2026-07-01,2026-07-31,70.00
INV-304,Zoo,2026-03-01,2026-03-31,40.00
""",
    "data/payments.csv": """received,invoice,amount
2026-05-01,INV-304,40.00
2026-06-30,inv-301,25.50
2026-07-01,INV-302,500.00
""",
}


def test_balances():
    assert pick(load("ageing.csv"), "customer", "total") == pick(EXPECTED, "customer", "total")


def test_buckets():
    assert pick(load("ageing.csv"), "customer", *BUCKETS) == pick(EXPECTED, "customer", *BUCKETS)


def test_rows():
    *customers, last = load("ageing.csv")
    assert pick(customers, "customer") == pick(EXPECTED[:-1], "customer") and last["customer"] == "TOTAL"
    totals = [Decimal(row["total"]) for row in customers]
    assert totals == sorted(totals, reverse=True)
    for column in [*BUCKETS, "total"]:
        assert Decimal(last[column]) == sum(Decimal(row[column]) for row in customers)


def test_rerun(tmp_path):
    assert [",".join(row.values()) for row in load(rerun(tmp_path, LATER) / "ageing.csv")] == [
        "Pier,500.00,0.00,0.00,0.00,500.00",
        "Inn,0.00,0.00,74.50,0.00,74.50",
        "TOTAL,500.00,0.00,74.50,0.00,574.50",
    ]
