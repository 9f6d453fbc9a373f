from datetime import timedelta

from subscriptions import schedule

NOTICE = timedelta(days=7)


def reminder_due(start, months, today):
    renewal = today + NOTICE
    return schedule.next_renewal(start, months, renewal - timedelta(days=1)) == renewal
