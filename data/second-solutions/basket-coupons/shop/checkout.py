from shop.coupons import CouponError, load_coupons

FREE_SHIPPING_FROM = 5000
SHIPPING = 495


def discount_for(subtotal, code):
    if code is None:
        return 0
    coupon = load_coupons().get(code.upper())
    if coupon is None:
        raise CouponError(f"unknown coupon {code!r}")
    if subtotal < coupon.get("minimum", 0):
        raise CouponError(f"{code} needs a subtotal of at least {coupon['minimum']} cents")
    if "percent" in coupon:
        return subtotal * coupon["percent"] // 100
    return min(coupon["cents"], subtotal)


def quote(items, code=None):
    """Prices `(unit_cents, quantity)` pairs, with an optional coupon code."""
    subtotal = sum(cents * quantity for cents, quantity in items)
    discount = discount_for(subtotal, code)
    shipping = 0 if subtotal - discount >= FREE_SHIPPING_FROM else SHIPPING
    return {"subtotal": subtotal, "discount": discount, "shipping": shipping, "total": subtotal - discount + shipping}
