from access.check import can
from access.policy import load_roles


def test_two_levels_up():
    assert can(load_roles(), ["supervisor"], "stock.read")


def test_inherited_deny_wins():
    roles = {"base": {"deny": ["a.delete"]}, "editor": {"inherits": ["base"], "allow": ["a.*"]}}
    assert not can(roles, ["editor"], "a.delete")


def test_refunds():
    assert not can(load_roles(), ["support"], "orders.refund")
    assert can(load_roles(), ["supervisor"], "orders.refund")
