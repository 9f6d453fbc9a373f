from datetime import date, datetime

import pytest

from rooms.closures import Closed
from rooms.diary import Conflict, Diary


def at(hour, minute=0, day=5):
    return datetime(2026, 8, day, hour, minute)


def test_adjacent():
    diary = Diary()
    diary.book("loft", at(13), at(14, 30))
    for start, end in [(at(14, 29), at(16)), (at(12), at(13, 1)), (at(8), at(18)), (at(13), at(14, 30))]:
        with pytest.raises(Conflict):
            diary.book("loft", start, end)
    diary.book("loft", at(14, 30), at(15))
    diary.book("loft", at(12, 15), at(13))


def test_moves():
    diary = Diary()
    number = diary.book("loft", at(8), at(9))
    diary.book("loft", at(16), at(17))
    with pytest.raises(Conflict):
        diary.move(number, at(15), at(16, 10))
    with pytest.raises(Conflict):
        diary.book("loft", at(8), at(9))
    diary.book("loft", at(15), at(15, 30))


def test_shifts():
    diary = Diary()
    number = diary.book("loft", at(8), at(10))
    diary.book("cellar", at(10), at(12))
    diary.move(number, at(9), at(11))
    diary.book("loft", at(8), at(8, 30))
    with pytest.raises(Conflict):
        diary.book("loft", at(10, 15), at(10, 45))


def test_closures():
    diary = Diary([(date(2026, 8, 10), date(2026, 8, 12)), (date(2026, 8, 20), date(2026, 8, 20))])
    for day in (10, 11, 12, 20):
        with pytest.raises(Closed):
            diary.book("loft", at(9, day=day), at(10, day=day))
    for day in (9, 13, 21):
        diary.book("loft", at(9, day=day), at(10, day=day))
