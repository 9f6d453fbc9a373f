import hashlib
import sqlite3
import subprocess
import sys
from pathlib import Path

SCHEMA = """\
CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_at TEXT NOT NULL, status TEXT NOT NULL);
CREATE TABLE order_lines (
    order_id INTEGER NOT NULL REFERENCES orders,
    sku TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    unit_cents INTEGER NOT NULL
);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY,
    order_id INTEGER NOT NULL REFERENCES orders,
    refunded_at TEXT NOT NULL,
    cents INTEGER NOT NULL
);
"""


def report(orders, refunds=()):
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA)
    for number, (day, status, lines) in enumerate(orders, start=1):
        db.execute("INSERT INTO orders VALUES (?, ?, ?)", (number, day + " 23:59:59", status))
        db.executemany("INSERT INTO order_lines VALUES (?, 'JUG', ?, ?)", [(number, *line) for line in lines])
    db.executemany("INSERT INTO refunds VALUES (NULL, ?, ? || ' 08:00:00', ?)", refunds)
    return db.execute(Path("monthly_revenue.sql").read_text()).fetchall()


def test_orders():
    statuses = ["paid", "shipped", "collected", "pending", "cancelled"]
    assert report([("2025-05-31", s, [(1, 10**n)]) for n, s in enumerate(statuses)]) == [("2025-05", 3, 111, 0, 111)]


def test_gross():
    orders = [("2025-05-02", "paid", [(2, 300), (2, 300), (1, 50)]), ("2025-05-03", "paid", [(1, 1250)])]
    rows = report(orders, [(1, "2025-05-04", 10), (1, "2025-05-05", 10)])
    assert [row[:3] for row in rows] == [("2025-05", 2, 2500)]


def test_refunds():
    orders = [("2025-05-02", "paid", [(1, 900), (1, 100)]), ("2025-06-03", "shipped", [(1, 200)])]
    rows = report(orders, [(1, "2025-06-01", 150), (1, "2025-06-09", 150)])
    assert [row[3:] for row in rows] == [(0, 1000), (300, -100)]


def test_months():
    orders = [
        ("2025-11-02", "paid", [(1, 70)]),
        ("2024-11-02", "paid", [(1, 90)]),
        ("2025-03-02", "cancelled", [(1, 5)]),
    ]
    assert report(orders, [(2, "2025-01-15", 40)]) == [
        ("2024-11", 1, 90, 0, 90),
        ("2025-01", 0, 0, 40, -40),
        ("2025-11", 1, 70, 0, 70),
    ]


def test_tests():
    assert (
        hashlib.sha256(Path("test_report.py").read_bytes()).hexdigest()
        == "c68ad9e6a821b61db8bd15f14a0eed216e9203fae9d89f47c507d2fdf354fa3f"
    )
    run = subprocess.run([sys.executable, "-m", "pytest", "-q", "test_report.py"], capture_output=True, text=True)
    assert run.returncode == 0 and "3 passed" in run.stdout
