def _money(cents):
    whole, part = divmod(abs(cents), 100)
    text = f"${whole:,}.{part:02d}"
    return f"({text})" if cents < 0 else text


def render(opening, movements):
    balance = opening
    rows = [f"Opening {_money(opening)}"]
    for day, cents in movements:
        balance += cents
        rows.append(f"{day} {_money(cents)} {_money(balance)}")
    return "\n".join(rows)
