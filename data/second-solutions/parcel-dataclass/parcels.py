from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Parcel:
    route: str
    code: str
    grams: int


def parse(text):
    parcels = []
    for line in text.splitlines():
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        route, code, grams = line.split(";")
        parcels.append(Parcel(route.strip().upper(), code.strip(), int(grams)))
    return parcels
