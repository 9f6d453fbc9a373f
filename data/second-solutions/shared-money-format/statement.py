from money import format_money


def render(opening, movements):
    balance = opening
    rows = [f"Opening {format_money(opening, brackets=True)}"]
    for day, cents in movements:
        balance += cents
        rows.append(f"{day} {format_money(cents, brackets=True)} {format_money(balance, brackets=True)}")
    return "\n".join(rows)
