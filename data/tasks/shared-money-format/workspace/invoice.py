def _money(cents):
    whole, part = divmod(abs(cents), 100)
    text = f"${whole:,}.{part:02d}"
    return f"-{text}" if cents < 0 else text


def render(number, lines):
    rows = [f"Invoice {number}"]
    rows += [f"{name:<16}{_money(cents):>14}" for name, cents in lines]
    rows.append(f"{'Total':<16}{_money(sum(cents for _, cents in lines)):>14}")
    return "\n".join(rows)
