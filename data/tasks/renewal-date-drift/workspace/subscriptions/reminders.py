from datetime import timedelta

from subscriptions import dates, schedule

NOTICE = timedelta(days=7)


def reminder_due(start, months, today):
    (day,) = schedule.renewals(start, months, 1)
    while day < today + NOTICE:
        day = dates.add_months(day, months)
    return day == today + NOTICE
