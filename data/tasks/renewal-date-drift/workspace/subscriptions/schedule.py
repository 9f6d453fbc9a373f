from subscriptions.dates import add_months


def renewals(start, months, count):
    """The first `count` renewal dates."""
    dates, day = [], start
    for _ in range(count):
        day = add_months(day, months)
        dates.append(day)
    return dates


def next_renewal(start, months, today):
    day = add_months(start, months)
    while day <= today:
        day = add_months(day, months)
    return day
