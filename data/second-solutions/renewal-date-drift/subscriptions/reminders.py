from datetime import timedelta

from subscriptions import schedule

NOTICE = timedelta(days=7)


def reminder_due(start, months, today):
    day = today + NOTICE
    return schedule.next_renewal(start, months, day - timedelta(days=1)) == day
