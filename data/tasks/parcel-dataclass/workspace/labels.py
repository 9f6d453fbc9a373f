def label(parcel):
    heavy = " HEAVY" if parcel[2] > 20000 else ""
    return f"{parcel[1]} > {parcel[0]}{heavy}"
