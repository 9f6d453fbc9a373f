def format_money(cents, *, brackets=False):
    """Format cents as dollars."""
    whole, part = divmod(abs(cents), 100)
    text = f"${whole:,}.{part:02d}"
    if cents >= 0:
        return text
    return f"({text})" if brackets else f"-{text}"
