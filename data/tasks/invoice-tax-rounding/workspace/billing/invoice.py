from collections import namedtuple

from billing.rates import rate_for

Line = namedtuple("Line", "sku unit_cents quantity category")


def net(line):
    return line.unit_cents * line.quantity


def tax_breakdown(lines):
    """Tax in cents for each category on the invoice."""
    taxes = {}
    for line in lines:
        tax = int(net(line) * rate_for(line.category) / 100)
        taxes[line.category] = taxes.get(line.category, 0) + tax
    return taxes


def invoice_total(lines):
    return sum(net(line) for line in lines) + sum(tax_breakdown(lines).values())
