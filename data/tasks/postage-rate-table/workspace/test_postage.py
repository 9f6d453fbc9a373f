import pytest

from checkout import options
from postage import price


@pytest.mark.parametrize(
    ("zone", "grams", "cents"),
    [("home", 500, 395), ("home", 2000, 549), ("europe", 900, 1390), ("europe", 2000, 2190), ("world", 501, 3675)],
)
def test_standard(zone, grams, cents):
    assert price(zone, grams) == cents


def test_express():
    assert options("europe", 100) == {"standard": 790, "express": 1185}


def test_too_heavy():
    assert options("world", 6000) == {}
