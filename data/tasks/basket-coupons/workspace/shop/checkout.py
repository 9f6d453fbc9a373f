FREE_SHIPPING_FROM = 5000
SHIPPING = 495


def quote(items):
    """Prices `(unit_cents, quantity)` pairs."""
    subtotal = sum(cents * quantity for cents, quantity in items)
    shipping = 0 if subtotal >= FREE_SHIPPING_FROM else SHIPPING
    return {"subtotal": subtotal, "shipping": shipping, "total": subtotal + shipping}
