import json
from pathlib import Path

import pytest

from shop.checkout import quote
from shop.coupons import CouponError


def test_amounts():
    assert quote([(2999, 1)], "SPRING10")["discount"] == 299
    assert quote([(160, 2)], "WELCOME")["discount"] == 320
    assert quote([(3000, 4)], "BULK")["discount"] == 1500
    assert quote([(700, 1)])["discount"] == 0


def test_refusals():
    assert quote([(1000, 2)], "Spring10")["discount"] == 200
    for code in ("NOPE", "SPRING10", "bulk"):
        with pytest.raises(CouponError):
            quote([(1999, 1)], code)


def test_shipping():
    for cents, shipping, total in [(5499, 495, 5494), (5500, 0, 5000)]:
        result = quote([(cents, 1)], "WELCOME")
        assert (result["subtotal"], result["shipping"], result["total"]) == (cents, shipping, total)


def test_catalogue():
    assert json.loads(Path("shop/coupons.json").read_text()) == {
        "WELCOME": {"cents": 500},
        "BULK": {"cents": 1500, "minimum": 10000},
        "SPRING10": {"minimum": 2000, "percent": 10},
        "HARVEST15": {"minimum": 2000, "percent": 15},
    }
