from datetime import UTC, datetime, time

from notify.accounts import Account
from notify.schedule import send_time

SLEEPER = Account("acct-1", 0, (time(22), time(7)))


def test_held_until_morning():
    assert send_time(SLEEPER, "order_shipped", datetime(2025, 5, 2, 3, tzinfo=UTC)) == datetime(2025, 5, 2, 7, tzinfo=UTC)


def test_daytime():
    noon = datetime(2025, 5, 2, 12, tzinfo=UTC)
    assert send_time(SLEEPER, "order_shipped", noon) == noon


def test_login_code():
    night = datetime(2025, 5, 2, 3, tzinfo=UTC)
    assert send_time(SLEEPER, "login_code", night) == night
