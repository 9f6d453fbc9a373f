from collections import namedtuple
from fractions import Fraction

from billing.rates import rate_for

Line = namedtuple("Line", "sku unit_cents quantity category")


def net(line):
    return line.unit_cents * line.quantity


def tax_on(cents, category):
    """Tax to the nearest cent, with halves going away from zero."""
    # Through str, so that a rate such as 3.8 is exact and not the nearest float.
    exact = cents * Fraction(str(rate_for(category))) / 100
    rounded = int(abs(exact) + Fraction(1, 2))
    return rounded if exact >= 0 else -rounded


def tax_breakdown(lines):
    """Tax in cents for each category on the invoice."""
    nets = {}
    for line in lines:
        nets[line.category] = nets.get(line.category, 0) + net(line)
    return {category: tax_on(cents, category) for category, cents in nets.items()}


def invoice_total(lines):
    lines = list(lines)
    return sum(net(line) for line in lines) + sum(tax_breakdown(lines).values())
