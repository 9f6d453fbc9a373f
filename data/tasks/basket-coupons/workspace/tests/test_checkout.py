from shop.checkout import quote


def test_no_coupon():
    assert quote([(1200, 2)])["total"] == 2895


def test_fixed_coupon():
    assert quote([(1200, 2)], "WELCOME")["total"] == 2395


def test_new_coupon():
    assert quote([(4000, 2)], "HARVEST15")["discount"] == 1200
