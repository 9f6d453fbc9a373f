def _money(cents):
    sign = "-" if cents < 0 else ""
    return f"{sign}${abs(cents) // 100:,}.{abs(cents) % 100:02d}"


def render(due, paid):
    return f"Due {_money(due)}\nPaid {_money(paid)}\nChange {_money(paid - due)}"
