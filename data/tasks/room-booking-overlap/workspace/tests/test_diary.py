from datetime import date, datetime

import pytest

from rooms.closures import Closed
from rooms.diary import Conflict, Diary


def at(hour):
    return datetime(2025, 3, 12, hour)


def test_back_to_back():
    diary = Diary()
    diary.book("atrium", at(9), at(10))
    assert diary.book("atrium", at(10), at(11)) == 2


def test_move_onto_another():
    diary = Diary()
    diary.book("atrium", at(9), at(11))
    number = diary.book("atrium", at(14), at(15))
    with pytest.raises(Conflict):
        diary.move(number, at(10), at(12))


def test_closed_week():
    with pytest.raises(Closed):
        Diary([(date(2025, 3, 10), date(2025, 3, 14))]).book("atrium", at(9), at(10))
