import pytest

from stock.inventory import Inventory, OutOfStock


def test_failure_changes_nothing():
    inventory = Inventory({"MUG": 5, "TEA": 1})
    with pytest.raises(OutOfStock):
        inventory.reserve("o1", [("MUG", 2), ("TEA", 3)])
    assert inventory.available("MUG") == 5


def test_reserve():
    inventory = Inventory({"MUG": 5})
    inventory.reserve("o1", [("MUG", 2)])
    assert inventory.available("MUG") == 3


def test_release_twice():
    inventory = Inventory({"MUG": 5})
    inventory.reserve("o1", [("MUG", 2)])
    inventory.release("o1")
    inventory.release("o1")
    assert inventory.available("MUG") == 5
