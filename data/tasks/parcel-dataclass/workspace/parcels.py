def parse(text):
    parcels = []
    for line in text.splitlines():
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        route, code, grams = line.split(";")
        parcels.append((route.strip().upper(), code.strip(), int(grams)))
    return parcels
