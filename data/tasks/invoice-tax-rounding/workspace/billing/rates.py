"""Tax rates, in percent."""

RATES = {"standard": 20, "reduced": 5, "lodging": 3.8, "exempt": 0}


class UnknownCategory(Exception):
    pass


def rate_for(category):
    if category not in RATES:
        raise UnknownCategory(category)
    return RATES[category]
