from catalog import pages
from importer import clean


def test_pages():
    assert pages(["Café Table", "Oak Stool", "Rug"]) == [["cafe-table", "oak-stool"], ["rug"]]


def test_shop_title():
    assert clean("shop", {"title": " Oak   Stool", "sku": "a 1"}) == {"title": "Oak Stool", "sku": "a 1"}


def test_shop_date():
    assert clean("shop", {"added": "03/02/2024"}) == {"added": "2024-02-03"}
