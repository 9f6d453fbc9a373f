def price(zone, grams, express=False):
    if grams <= 0:
        raise ValueError("weight must be positive")
    if zone == "home":
        if grams <= 500:
            cents = 395
        elif grams <= 2000:
            cents = 549
        elif grams <= 10000:
            cents = 1049
        else:
            raise ValueError("too heavy")
    elif zone == "europe":
        if grams <= 500:
            cents = 790
        elif grams < 2000:
            cents = 1390
        elif grams <= 10000:
            cents = 2190
        else:
            raise ValueError("too heavy")
    elif zone == "world":
        if grams <= 500:
            cents = 1250
        elif grams <= 5000:
            cents = 3675
        else:
            raise ValueError("too heavy")
    else:
        raise ValueError(f"unknown zone: {zone}")
    if express:
        cents += max(300, cents // 2)
    return cents
