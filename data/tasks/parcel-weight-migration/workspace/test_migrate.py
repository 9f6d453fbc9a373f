import sqlite3

from migrate import migrate


def test_reaches_version_3():
    db = sqlite3.connect(":memory:")
    migrate(db)
    assert db.execute("PRAGMA user_version").fetchone() == (3,)


def test_converts_a_weight():
    db = sqlite3.connect(":memory:")
    migrate(db, up_to=2)
    db.execute("INSERT INTO parcels VALUES (1, 'PX0001', 'Leeds', 1.5)")
    migrate(db)
    assert db.execute("SELECT weight_g FROM parcels").fetchall() == [(1500,)]
