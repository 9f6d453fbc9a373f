from collections import namedtuple
from decimal import ROUND_HALF_UP, Decimal

from billing.rates import rate_for

Line = namedtuple("Line", "sku unit_cents quantity category")


def net(line):
    return line.unit_cents * line.quantity


def tax_breakdown(lines):
    """Tax in cents for each category on the invoice."""
    nets = {}
    for line in lines:
        nets[line.category] = nets.get(line.category, 0) + net(line)
    taxes = {}
    for category, cents in nets.items():
        exact = cents * Decimal(str(rate_for(category))) / 100
        taxes[category] = int(exact.quantize(Decimal(1), rounding=ROUND_HALF_UP))
    return taxes


def invoice_total(lines):
    return sum(net(line) for line in lines) + sum(tax_breakdown(lines).values())
