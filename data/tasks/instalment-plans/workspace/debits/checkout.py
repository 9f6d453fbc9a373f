def pay_in_full(bank, order):
    number = bank.open_mandate(order.account, order.total_cents, 1)
    return {"mandate": number, "schedule": [order.total_cents]}
