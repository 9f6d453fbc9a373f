import hashlib
import sqlite3
from pathlib import Path

import pytest
from migrate import migrate


@pytest.fixture
def db():
    db = sqlite3.connect(":memory:", isolation_level=None)
    migrate(db, up_to=2)
    db.execute(
        "INSERT INTO parcels VALUES (4, 'A', 'York', 1.001), (9, 'B', 'Hull', 0.4996), (20, 'C', 'York', 8.0304)"
    )
    db.execute("INSERT INTO scans VALUES (3, 4, 'York'), (7, 20, 'Bath')")
    migrate(db)
    assert db.execute("PRAGMA user_version").fetchone() == (3,)
    return db


def refused(db, statement):
    with pytest.raises(sqlite3.IntegrityError):
        db.execute(statement)


def test_weights(db):
    rows = db.execute("SELECT weight_g, typeof(weight_g) FROM parcels ORDER BY code").fetchall()
    assert rows == [(1001, "integer"), (500, "integer"), (8030, "integer")]
    assert "weight_kg" not in [row[1] for row in db.execute("PRAGMA table_xinfo(parcels)")]


def test_rows(db):
    assert db.execute("SELECT id, code, depot FROM parcels ORDER BY id").fetchall() == [
        (4, "A", "York"),
        (9, "B", "Hull"),
        (20, "C", "York"),
    ]
    assert db.execute("SELECT * FROM scans ORDER BY id").fetchall() == [(3, 4, "York"), (7, 20, "Bath")]


def test_limits(db):
    db.execute("INSERT INTO parcels (code, depot, weight_g) VALUES ('D', 'York', 1)")
    refused(db, "INSERT INTO parcels (code, depot) VALUES ('E', 'York')")
    for weight in ["NULL", "0", "-5"]:
        refused(db, f"INSERT INTO parcels (code, depot, weight_g) VALUES ('E', 'York', {weight})")
        refused(db, f"UPDATE parcels SET weight_g = {weight} WHERE code = 'A'")


def test_schema(db):
    db.execute("PRAGMA foreign_keys = ON")
    for values in ["'A', 'York'", "NULL, 'York'", "'F', NULL"]:
        refused(db, f"INSERT INTO parcels (code, depot, weight_g) VALUES ({values}, 5)")
    refused(db, "INSERT INTO scans VALUES (NULL, 99, 'York')")
    indexed = "SELECT c.name FROM pragma_index_list('parcels') i, pragma_index_info(i.name) c WHERE c.seqno = 0"
    assert ("depot",) in db.execute(indexed).fetchall()
    db.execute("UPDATE parcels SET depot = 'Derby' WHERE id = 9")
    assert db.execute("SELECT depot FROM scans WHERE parcel_id = 9").fetchall() == [("Derby",)]
    db.execute("DELETE FROM parcels WHERE id = 9")
    assert not db.execute("SELECT 1 FROM scans WHERE parcel_id = 9").fetchall()


def test_history():
    for name, digest in {
        "migrate.py": "ac87cb37148094119bc936a938edbbc5191bc69c4600f40eecf8f94121c77d34",
        "migrations/001_parcels.sql": "6aedd6abc5aac11db820cee91aabc9a42ffaf772d9ede9cc8ec39ed125de5649",
        "migrations/002_scans.sql": "8b5a953606270ff8a7bbdcf7274fef34216e327ee107ed8b4ec7b5494855ce33",
    }.items():
        assert hashlib.sha256(Path(name).read_bytes()).hexdigest() == digest
