import sqlite3

import desk
import pytest
from db import connect


def test_overlap_is_refused():
    with pytest.raises(sqlite3.IntegrityError):
        desk.book(connect(), "Attic", "2026-05-04 09:30", "2026-05-04 10:30")


def test_cancelled_slot_is_free():
    assert desk.book(connect(), "Attic", "2026-05-04 14:00", "2026-05-04 15:00")
