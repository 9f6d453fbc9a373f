import pytest

from payments.errors import KeyReused
from payments.processor import Processor
from payments.service import Payments


def test_retry():
    payments = Payments(Processor())
    receipts = [payments.charge("acct-1", {"cents": 900, "currency": "GBP"}, key="k1") for _ in range(2)]
    assert receipts == [{"reference": "txn-1", "cents": 900}] * 2


def test_other_amount():
    payments = Payments(Processor())
    payments.charge("acct-1", {"cents": 900, "currency": "GBP"}, key="k1")
    with pytest.raises(KeyReused):
        payments.charge("acct-1", {"cents": 950, "currency": "GBP"}, key="k1")
