# zone -> [(heaviest grams in the band, price in cents), ...], lightest band first
BANDS = {
    "home": [(500, 395), (2000, 549), (10000, 1049)],
    "europe": [(500, 790), (1999, 1390), (10000, 2190)],
    "world": [(500, 1250), (5000, 3675)],
}


def price(zone, grams, express=False):
    if grams <= 0:
        raise ValueError("weight must be positive")
    if zone not in BANDS:
        raise ValueError(f"unknown zone: {zone}")
    for heaviest, cents in BANDS[zone]:
        if grams <= heaviest:
            return cents + max(300, cents // 2) if express else cents
    raise ValueError("too heavy")
