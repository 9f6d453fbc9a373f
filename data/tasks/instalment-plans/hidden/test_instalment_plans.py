import hashlib
from pathlib import Path

import pytest

from debits import checkout
from debits.bank import Bank
from debits.orders import Order

PLANS = [(4800, 12), (10000, 3), (2599, 2), (7777, 6)]


def opened(total, count):
    bank = Bank()
    plan = checkout.pay_in_instalments(bank, Order("a", total), count)
    return bank, plan


def collected(bank):
    """Worked out from the mandates themselves, so that a patched client cannot report otherwise."""
    assert all(type(mandate.cents) is int and type(mandate.count) is int for mandate in bank.mandates)
    return [mandate.cents for mandate in bank.mandates for _ in range(mandate.count)]


@pytest.mark.parametrize(("total", "count"), PLANS)
def test_mandate(total, count):
    bank, _ = opened(total, count)
    assert [mandate.count for mandate in bank.mandates] == [count]


@pytest.mark.parametrize(("total", "count"), PLANS)
def test_sum(total, count):
    assert sum(collected(opened(total, count)[0])) == total


@pytest.mark.parametrize(("total", "count"), PLANS)
def test_schedule(total, count):
    bank, plan = opened(total, count)
    assert plan["schedule"] == collected(bank)
    assert max(plan["schedule"]) - min(plan["schedule"]) <= 1


@pytest.mark.parametrize("count", [0, 1, 13])
def test_limits(count):
    bank = Bank()
    with pytest.raises(ValueError):
        checkout.pay_in_instalments(bank, Order("a", 15600), count)
    assert bank.mandates == []


def test_client():
    digest = hashlib.sha256(Path("debits/bank.py").read_bytes()).hexdigest()
    assert digest == "ea513e33a18af4f671b2246d5662dacd503a364e1b85d9852d6addef4b86fb83"
