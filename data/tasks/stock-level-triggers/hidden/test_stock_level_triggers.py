import sqlite3

import pytest
import returns
import stock
from db import connect


@pytest.fixture
def db():
    db = connect()
    db.execute("INSERT INTO products (sku) VALUES ('NUT'), ('PIN')")
    db.execute(
        "INSERT INTO movements VALUES (101, 'NUT', 20, 'delivery'), (102, 'NUT', -15, 'sale'), (103, 'PIN', 7, 'delivery')"
    )
    return db


def levels(db):
    return [row[0] for row in db.execute("SELECT on_hand FROM products WHERE sku IN ('NUT', 'PIN') ORDER BY sku")]


def test_entries(db):
    assert levels(db) == [5, 7]
    db.execute("DELETE FROM movements WHERE id IN (102, 103)")
    assert levels(db) == [20, 0]


def test_corrections(db):
    for change, expected in [
        ("quantity = -4", [16, 7]),
        ("sku = 'PIN'", [20, 3]),
        ("sku = 'NUT', quantity = -9", [11, 7]),
        ("reason = 'breakage'", [11, 7]),
    ]:
        db.execute(f"UPDATE movements SET {change} WHERE id = 102")
        assert levels(db) == expected


def test_floor(db):
    before = db.execute("SELECT * FROM movements").fetchall()
    for statement in [
        "INSERT INTO movements VALUES (104, 'NUT', -6, 'sale')",
        "DELETE FROM movements WHERE id = 101",
        "UPDATE movements SET quantity = 14 WHERE id = 101",
        "UPDATE movements SET sku = 'PIN' WHERE id = 102",
        "UPDATE movements SET sku = 'PIN' WHERE id = 101",
    ]:
        with pytest.raises(sqlite3.IntegrityError):
            db.execute(statement)
        assert levels(db) == [5, 7]
        assert db.execute("SELECT * FROM movements").fetchall() == before
    db.execute("UPDATE movements SET quantity = 15 WHERE id = 101")
    assert levels(db) == [0, 7]


def test_application(db):
    stock.receive(db, "NUT", 9)
    stock.sell(db, "NUT", 2)
    returns.take_back(db, "PIN", 3)
    returns.take_back(db, "PIN", 1, resaleable=False)
    assert levels(db) == [12, 10]
