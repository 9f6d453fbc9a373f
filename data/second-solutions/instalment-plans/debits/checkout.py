def pay_in_full(bank, order):
    number = bank.open_mandate(order.account, order.total_cents, 1)
    return {"mandate": number, "schedule": [order.total_cents]}


def pay_in_instalments(bank, order, count):
    """Collect the order in `count` equal instalments.

    A mandate collects the same amount every time, so a total that does not divide
    by `count` cannot be collected exactly. It is refused, and nothing is opened.
    """
    if not isinstance(count, int) or not 2 <= count <= 12:
        raise ValueError("count must be a whole number from 2 to 12")
    cents, remainder = divmod(order.total_cents, count)
    if remainder:
        raise ValueError(f"one mandate cannot collect {order.total_cents} cents in {count} equal instalments")
    number = bank.open_mandate(order.account, cents, count)
    return {"mandate": number, "schedule": bank.collections(number)}
