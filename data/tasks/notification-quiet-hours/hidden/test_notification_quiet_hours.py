from datetime import UTC, datetime, time, timedelta

from notify.accounts import Account
from notify.kinds import KINDS
from notify.schedule import send_time

NIGHT = (time(21, 30), time(6, 15))


def at(day, hour, minute=0):
    return datetime(2026, 1, day, hour, minute, tzinfo=UTC)


def sent(quiet, now, offset=0, kind="weekly_offers"):
    return send_time(Account("a", offset, quiet), kind, now)


def test_window():
    lunch = (time(12), time(14, 30))
    for now in (at(9, 12), at(9, 14, 29).replace(second=41, microsecond=7)):
        assert sent(lunch, now) == at(9, 14, 30)
    for now in (at(9, 11, 59), at(9, 14, 30), at(9, 23)):
        assert sent(lunch, now) == sent(None, now) == now


def test_overnight():
    assert sent(NIGHT, at(9, 21, 30)) == sent(NIGHT, at(10, 0)) == at(10, 6, 15)
    assert sent(NIGHT, at(31, 23)) == at(31, 6, 15) + timedelta(days=1)
    assert sent(NIGHT, at(9, 6, 15)) == at(9, 6, 15)


def test_zones():
    assert sent(NIGHT, at(9, 20), 330) == at(10, 0, 45)
    assert sent(NIGHT, at(9, 6), -480) == at(9, 14, 15)
    assert sent(NIGHT, at(9, 23), -480) == at(9, 23)
    assert sent(NIGHT, at(9, 20), 330).utcoffset() == timedelta(0)


def test_urgent():
    assert {kind for kind in KINDS if KINDS[kind]["urgent"]} == {"fraud_alert", "login_code"}
    assert {kind for kind in KINDS if sent(NIGHT, at(9, 2), kind=kind) == at(9, 2)} == {"fraud_alert", "login_code"}
