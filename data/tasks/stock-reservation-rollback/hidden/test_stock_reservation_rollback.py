import pytest

from stock.intake import place
from stock.inventory import Inventory, OutOfStock


def levels(inventory):
    return inventory.available("PEN"), inventory.available("INK")


def test_atomic():
    inventory = Inventory({"PEN": 8, "INK": 4})
    for last in [("INK", 5), ("PAD", 1)]:
        with pytest.raises(OutOfStock):
            inventory.reserve("a", [("PEN", 3), last])
        assert levels(inventory) == (8, 4)
    inventory.reserve("a", [("PEN", 8), ("INK", 4)])
    assert levels(inventory) == (0, 0)


def test_repeats():
    inventory = Inventory({"PEN": 8, "INK": 4})
    with pytest.raises(OutOfStock):
        inventory.reserve("a", [("PEN", 5), ("INK", 1), ("PEN", 4)])
    inventory.reserve("b", [("PEN", 2), ("PEN", 3)])
    assert levels(inventory) == (3, 4)


def test_release():
    inventory = Inventory({"PEN": 8, "INK": 4})
    inventory.reserve("a", [("PEN", 1), ("PEN", 2)])
    inventory.reserve("b", [("INK", 1)])
    for order_id in "aaz":
        inventory.release(order_id)
    assert levels(inventory) == (8, 3)


def test_intake():
    inventory = Inventory({"PEN": 8, "INK": 4})
    assert place(inventory, {"id": "a", "items": [{"sku": "pen", "quantity": "3"}, {"sku": "ink"}]}) == {
        "status": "reserved"
    }
    assert levels(inventory) == (5, 3)
    assert place(inventory, {"id": "b", "items": [{"sku": "ink", "quantity": 9}]}) == {
        "status": "rejected",
        "sku": "INK",
    }
