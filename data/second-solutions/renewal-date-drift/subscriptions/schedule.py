from subscriptions.dates import add_months


def renewals(start, months, count):
    """The first `count` renewal dates, each counted from the start so that none drifts."""
    return [add_months(start, months * number) for number in range(1, count + 1)]


def next_renewal(start, months, today):
    """The first renewal strictly after `today`."""
    number = 1
    while (day := add_months(start, months * number)) <= today:
        number += 1
    return day
