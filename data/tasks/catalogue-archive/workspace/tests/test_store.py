from catalogue.store import Catalogue
from catalogue.views import search


def stocked():
    catalogue = Catalogue()
    catalogue.add("K1", "Steel kettle", "kitchen")
    catalogue.add("K2", "Glass kettle", "kitchen")
    return catalogue


def test_archive():
    catalogue = stocked()
    catalogue.archive("K1")
    assert search(catalogue, "kettle") == ["K2"]
    assert catalogue.get("K1").title == "Steel kettle"


def test_restore():
    catalogue = stocked()
    catalogue.archive("K2")
    catalogue.restore("K2")
    assert search(catalogue, "kettle") == ["K1", "K2"]
