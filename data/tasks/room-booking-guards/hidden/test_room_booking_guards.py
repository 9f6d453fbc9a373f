import sqlite3
from datetime import datetime
from pathlib import Path

import desk
import pytest
import weekly

SCHEMA = """\
CREATE TABLE bookings (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL,
    starts_at TEXT NOT NULL,
    ends_at TEXT NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0
);
"""


def at(time):
    return f"2026-09-08 {time}"


def refused(action, *arguments):
    with pytest.raises(sqlite3.IntegrityError):
        action(*arguments)


@pytest.fixture
def db():
    db = sqlite3.connect(":memory:")
    db.executescript(SCHEMA + Path("guards.sql").read_text())
    desk.book(db, "Loft", at("10:00"), at("12:00"))
    return db


def test_overlap(db):
    for start, end in [
        ("09:00", "10:01"),
        ("11:59", "13:00"),
        ("10:30", "11:00"),
        ("08:00", "14:00"),
        ("10:00", "12:00"),
    ]:
        refused(desk.book, db, "Loft", at(start), at(end))
    refused(weekly.book_series, db, "Loft", datetime(2026, 9, 8, 11), 30, 1)
    weekly.book_series(db, "Loft", datetime(2026, 9, 1, 15), 60, 2)
    refused(desk.book, db, "Loft", at("15:30"), at("17:00"))


def test_allowed(db):
    desk.book(db, "Loft", at("09:00"), at("10:00"))
    weekly.book_series(db, "Loft", datetime(2026, 9, 8, 12), 60, 1)
    desk.book(db, "Loft", at("13:00"), at("14:00"))
    desk.book(db, "Porch", at("10:00"), at("12:00"))
    db.execute("INSERT INTO bookings VALUES (NULL, 'Loft', ?, ?, 1)", (at("10:00"), at("11:00")))
    desk.set_cancelled(db, 1, True)
    desk.book(db, "Loft", at("10:00"), at("12:00"))
    desk.move(db, 1, "Loft", at("10:30"), at("12:00"))
    assert db.execute("SELECT COUNT(*) FROM bookings").fetchone() == (7,)


def test_changes(db):
    other = desk.book(db, "Porch", at("11:00"), at("13:00"))
    refused(db.execute, "UPDATE bookings SET room = 'Loft' WHERE id = ?", (other,))
    desk.move(db, other, "Loft", at("12:00"), at("13:00"))
    desk.move(db, 1, "Loft", at("09:30"), at("12:00"))
    refused(desk.move, db, 1, "Loft", at("09:30"), at("12:30"))
    desk.set_cancelled(db, 1, True)
    desk.book(db, "Loft", at("10:00"), at("11:00"))
    refused(desk.set_cancelled, db, 1, False)


def test_duration(db):
    for end in ["16:00", "15:00"]:
        refused(desk.book, db, "Porch", at("16:00"), at(end))
        refused(desk.move, db, 1, "Loft", at("16:00"), at(end))
