from datetime import date, timedelta

from subscriptions.reminders import reminder_due
from subscriptions.schedule import next_renewal, renewals


def test_anchor():
    assert [day.day for day in renewals(date(2025, 12, 30), 1, 5)] == [30, 28, 30, 30, 30]
    assert renewals(date(2025, 8, 31), 3, 3) == [date(2025, 11, 30), date(2026, 2, 28), date(2026, 5, 31)]
    assert renewals(date(2026, 2, 28), 1, 1) == [date(2026, 3, 28)]


def test_short():
    assert renewals(date(2024, 2, 29), 12, 4) == [date(year, 2, 28) for year in (2025, 2026, 2027)] + [
        date(2028, 2, 29)
    ]
    assert [day.day for day in renewals(date(2027, 12, 31), 1, 4)] == [31, 29, 31, 30]


def test_upcoming():
    start = date(2025, 8, 31)
    assert next_renewal(start, 1, start) == date(2025, 9, 30)
    assert next_renewal(start, 3, date(2026, 2, 28)) == date(2026, 5, 31)
    assert next_renewal(start, 3, date(2026, 5, 30)) == date(2026, 5, 31)


def test_reminders():
    start = date(2025, 12, 31)
    days = [start + timedelta(days=n) for n in range(125)]
    assert [day for day in days if reminder_due(start, 1, day)] == [
        date(2026, 1, 24),
        date(2026, 2, 21),
        date(2026, 3, 24),
        date(2026, 4, 23),
    ]
