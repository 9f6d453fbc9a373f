from subscriptions.dates import add_months


def renewals(start, months, count):
    """The first `count` renewal dates."""
    return [add_months(start, months * period) for period in range(1, count + 1)]


def next_renewal(start, months, today):
    period = 1
    while add_months(start, months * period) <= today:
        period += 1
    return add_months(start, months * period)
