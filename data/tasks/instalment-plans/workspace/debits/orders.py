from collections import namedtuple

Order = namedtuple("Order", "account total_cents")
