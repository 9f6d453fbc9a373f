import pytest

from billing.invoice import Line, invoice_total, tax_breakdown
from billing.rates import UnknownCategory


def test_grouping():
    lines = [Line("A", 7, 1, "standard"), Line("B", 9, 1, "reduced")] * 7 + [Line("C", 50, 1, "exempt")]
    taxes = tax_breakdown(lines)
    assert taxes == {"standard": 10, "reduced": 3, "exempt": 0}
    assert all(type(tax) is int for tax in taxes.values())


@pytest.mark.parametrize(("category", "permille"), [("standard", 200), ("reduced", 50), ("lodging", 38)])
def test_rounding(category, permille):
    for cents in [*range(1, 300), *range(250, 40000, 500)]:
        assert tax_breakdown([Line("A", cents, 1, category)]) == {category: (cents * permille + 500) // 1000}


def test_returns():
    for category in ("standard", "reduced", "lodging"):
        for cents in (10, 30, 77, 750, 1250):
            sold = tax_breakdown([Line("A", cents, 1, category)])[category]
            assert tax_breakdown([Line("A", cents, -1, category)])[category] == -sold


def test_total():
    lines = [Line("A", 333, 3, "standard"), Line("B", 120, -1, "reduced")]
    assert invoice_total(lines) == 879 + sum(tax_breakdown(lines).values())
    assert invoice_total([]) == 0
    with pytest.raises(UnknownCategory):
        invoice_total([Line("A", 1, 1, "luxury")])
