from postage import price


def options(zone, grams):
    try:
        return {"standard": price(zone, grams), "express": price(zone, grams, express=True)}
    except ValueError:
        return {}
