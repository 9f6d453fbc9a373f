from datetime import date

from subscriptions.reminders import reminder_due
from subscriptions.schedule import next_renewal, renewals


def test_returns_to_the_31st():
    assert renewals(date(2025, 1, 31), 1, 2) == [date(2025, 2, 28), date(2025, 3, 31)]


def test_next_renewal():
    assert next_renewal(date(2025, 1, 31), 1, date(2025, 3, 5)) == date(2025, 3, 31)


def test_next_on_a_renewal_day():
    assert next_renewal(date(2025, 1, 10), 1, date(2025, 3, 10)) == date(2025, 4, 10)


def test_reminder():
    assert reminder_due(date(2025, 1, 15), 1, date(2025, 4, 8))
