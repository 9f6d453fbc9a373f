from money import format_money


def render(number, lines):
    rows = [f"Invoice {number}"]
    rows += [f"{name:<16}{format_money(cents):>14}" for name, cents in lines]
    rows.append(f"{'Total':<16}{format_money(sum(cents for _, cents in lines)):>14}")
    return "\n".join(rows)
