import sqlite3
from pathlib import Path

SCHEMA = """\
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE products (sku TEXT PRIMARY KEY, name TEXT NOT NULL, discontinued INTEGER NOT NULL DEFAULT 0);
CREATE TABLE prices (
    id INTEGER PRIMARY KEY,
    sku TEXT NOT NULL REFERENCES products,
    cents INTEGER NOT NULL,
    valid_from TEXT NOT NULL,  -- YYYY-MM-DD
    withdrawn INTEGER NOT NULL DEFAULT 0
);
"""


def database(*prices):
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA)
    db.execute("INSERT INTO settings VALUES ('area', 'north'), ('business_date', '2025-06-10')")
    db.executescript(Path("views.sql").read_text())
    db.execute("INSERT INTO products VALUES ('A', 'Barley', 0), ('B', 'Millet', 0), ('C', 'Teff', 1), ('D', 'Rice', 0)")
    db.executemany("INSERT INTO prices VALUES (NULL, ?, ?, ?, ?)", prices)
    return db


def barley(db):
    return [row[0] for row in db.execute("SELECT cents FROM current_prices WHERE sku = 'A'")]


def test_products():
    db = database(
        ("A", 5, "2025-01-01", 0), ("A", 6, "2025-02-01", 0), ("C", 7, "2025-01-01", 0), ("D", 8, "2031-01-01", 0)
    )
    rows = db.execute("SELECT sku, name, cents FROM current_prices ORDER BY sku").fetchall()
    assert rows == [("A", "Barley", 6), ("B", "Millet", None), ("D", "Rice", None)]


def test_dates():
    db = database(("A", 30, "2025-06-11", 0), ("A", 20, "2025-06-10", 0), ("A", 40, "2025-01-01", 0))
    assert barley(db) == [20]
    db.execute("UPDATE settings SET value = '2025-06-11' WHERE name = 'business_date'")
    assert barley(db) == [30]


def test_ties():
    assert barley(database(("A", 30, "2025-05-01", 0), ("A", 10, "2025-05-01", 0), ("A", 20, "2025-05-01", 0))) == [20]


def test_withdrawals():
    assert barley(database(("A", 30, "2025-04-01", 0), ("A", 10, "2025-04-01", 1), ("A", 20, "2025-05-01", 1))) == [30]
