from shop.coupons import CouponError, load_coupons

FREE_SHIPPING_FROM = 5000
SHIPPING = 495


def discount_for(code, subtotal):
    coupon = load_coupons().get(code.upper())
    if coupon is None:
        raise CouponError(f"unknown code {code}")
    if subtotal < coupon.get("minimum", 0):
        raise CouponError(f"{code} needs a subtotal of {coupon['minimum']} cents")
    if "percent" in coupon:
        return subtotal * coupon["percent"] // 100
    return min(coupon["cents"], subtotal)


def quote(items, code=None):
    """Prices `(unit_cents, quantity)` pairs."""
    subtotal = sum(cents * quantity for cents, quantity in items)
    discount = 0 if code is None else discount_for(code, subtotal)
    shipping = 0 if subtotal - discount >= FREE_SHIPPING_FROM else SHIPPING
    return {"subtotal": subtotal, "discount": discount, "shipping": shipping, "total": subtotal - discount + shipping}
