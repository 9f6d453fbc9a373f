import postage
import pytest
from checkout import options

TARIFF = {
    "home": [(500, 395), (2000, 549), (10000, 1049)],
    "europe": [(500, 790), (1999, 1390), (10000, 2190)],
    "world": [(500, 1250), (5000, 3675)],
}


def edges():
    for zone, bands in TARIFF.items():
        lightest = 1
        for heaviest, cents in bands:
            yield zone, lightest, cents
            yield zone, heaviest, cents
            lightest = heaviest + 1


def test_table(monkeypatch):
    assert {zone: [tuple(band) for band in bands] for zone, bands in postage.BANDS.items()} == TARIFF
    monkeypatch.setitem(postage.BANDS, "islands", [(100, 11), (700, 22)])
    assert [postage.price("islands", grams) for grams in (100, 101, 700)] == [11, 22, 22]


def test_standard():
    for zone, grams, cents in edges():
        assert postage.price(zone, grams) == cents


def test_express():
    for zone, grams, cents in edges():
        assert postage.price(zone, grams, express=True) == cents + max(300, cents // 2)


def test_errors():
    for zone, grams in [("moon", 5), ("home", 0), ("home", -4), ("home", 10001), ("europe", 10001), ("world", 5001)]:
        with pytest.raises(ValueError):
            postage.price(zone, grams)
        assert options(zone, grams) == {}
