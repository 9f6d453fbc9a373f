from debits import checkout
from debits.bank import Bank
from debits.orders import Order


def test_in_full():
    assert checkout.pay_in_full(Bank(), Order("acct-1", 4500)) == {"mandate": 0, "schedule": [4500]}


def test_three_instalments():
    bank = Bank()
    plan = checkout.pay_in_instalments(bank, Order("acct-1", 9000), 3)
    assert plan["schedule"] == bank.collections(plan["mandate"]) == [3000] * 3
