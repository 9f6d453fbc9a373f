from money import format_money


def render(due, paid):
    return f"Due {format_money(due)}\nPaid {format_money(paid)}\nChange {format_money(paid - due)}"
