from itertools import permutations

from access.check import can
from access.policy import load_roles


def test_depth():
    roles = {f"r{n}": {"inherits": [f"r{n + 1}"]} for n in range(12)} | {"r12": {"allow": ["pay.*"]}}
    assert can(roles, ["r0"], "pay.send")
    assert not can(roles, ["r0"], "ship.send")
    assert not can(roles, [], "pay.send")


def test_denies():
    roles = {
        "root": {"deny": ["pay.v*"]},
        "mid": {"inherits": ["root"]},
        "temp": {"inherits": ["mid"]},
        "clerk": {"allow": ["pay.*"]},
    }
    for held in permutations(["clerk", "temp"]):
        assert not can(roles, list(held), "pay.void")
        assert can(roles, list(held), "pay.send")
        assert not can(roles | {"both": {"inherits": list(held)}}, ["both"], "pay.void")


def test_loops():
    roles = {"a": {"inherits": ["b"]}, "b": {"inherits": ["a"], "allow": ["x"]}}
    assert can(roles, ["a"], "x")
    assert not can(roles, ["a"], "y")


def test_policy():
    assert load_roles() == {
        "viewer": {"allow": ["orders.read", "stock.read"]},
        "support": {"inherits": ["viewer"], "allow": ["orders.note", "tickets.*"]},
        "supervisor": {"inherits": ["support"], "allow": ["orders.*", "stock.adjust"]},
        "contractor": {"inherits": ["viewer"], "deny": ["orders.refund", "orders.export"]},
    }
