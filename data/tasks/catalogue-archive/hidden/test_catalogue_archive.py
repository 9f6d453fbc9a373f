import pytest

from catalogue.store import Catalogue, DuplicateSku
from catalogue.views import department_counts, newest, search


def stocked():
    catalogue = Catalogue()
    for row in [("T9", "Oak table", "home"), ("S4", "Oak spade", "garden"), ("B2", "Oak bench", "garden")]:
        catalogue.add(*row)
    return catalogue


def skus(catalogue):
    return [product.sku for product in catalogue.listing()]


def test_listing():
    catalogue = stocked()
    catalogue.archive("B2")
    assert skus(catalogue) == search(catalogue, "oak") == ["T9", "S4"]
    assert newest(catalogue, 2) == ["S4", "T9"]
    assert department_counts(catalogue) == {"home": 1, "garden": 1}


def test_lookup():
    catalogue = stocked()
    catalogue.archive("S4")
    with pytest.raises(DuplicateSku):
        catalogue.add("S4", "Rake", "garden")
    assert catalogue.get("S4").title == "Oak spade"


def test_restore():
    catalogue = stocked()
    catalogue.archive("S4")
    catalogue.restore("S4")
    assert skus(catalogue) == search(catalogue, "oak") == ["T9", "S4", "B2"]
    assert department_counts(catalogue) == {"home": 1, "garden": 2}


def test_repeats():
    catalogue = stocked()
    for change, count in [(catalogue.archive, 2), (catalogue.restore, 3)]:
        change("T9")
        change("T9")
        assert len(skus(catalogue)) == count
        with pytest.raises(KeyError):
            change("Z0")
