import pytest

from payments.api import handle
from payments.errors import KeyReused
from payments.processor import Processor
from payments.service import Payments


def fresh():
    processor = Processor()
    return Payments(processor), processor.captured


def test_replay():
    payments, captured = fresh()
    first = payments.charge("a", {"cents": 70, "tags": {"x": 1, "y": [2]}}, key="r")
    assert payments.charge("a", {"tags": {"y": [2], "x": 1}, "cents": 70}, key="r") == first
    receipts = [handle(payments, {"account": "a", "payment": {"cents": 5}, "idempotency_key": "h"}) for _ in range(2)]
    assert receipts[0] == receipts[1]
    assert len(captured) == 2


def test_mismatch():
    payments, captured = fresh()
    payments.charge("a", {"cents": 70, "tags": {"cart": [1]}}, key="r")
    for other in ({"cents": 70, "tags": {"cart": [2]}}, {"cents": 70}, {"cents": 71, "tags": {"cart": [1]}}):
        with pytest.raises(KeyReused):
            payments.charge("a", other, key="r")
    assert len(captured) == 1


def test_scope():
    payments, captured = fresh()
    for account, key in [("a", "r"), ("b", "r"), ("a", None), ("a", None)]:
        payments.charge(account, {"cents": 70}, key=key)
    handle(payments, {"account": "a", "payment": {"cents": 70}})
    assert len(captured) == 5


def test_failures():
    class Flaky(Processor):
        down = True

        def capture(self, account, request):
            if self.down:
                self.down = False
                raise ConnectionError
            return super().capture(account, request)

    payments = Payments(Flaky())
    with pytest.raises(ConnectionError):
        payments.charge("a", {"cents": 70}, key="r")
    assert payments.charge("a", {"cents": 70}, key="r")["reference"] == "txn-1"
