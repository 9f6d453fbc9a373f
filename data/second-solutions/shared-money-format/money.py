def format_money(cents, *, brackets=False):
    """Cents as "$1,234.50". Negatives read "-$5.00", or "($5.00)" with brackets."""
    whole, part = divmod(abs(cents), 100)
    text = f"${whole:,}.{part:02d}"
    if cents < 0:
        return f"({text})" if brackets else f"-{text}"
    return text
