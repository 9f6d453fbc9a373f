def label(parcel):
    heavy = " HEAVY" if parcel.grams > 20000 else ""
    return f"{parcel.code} > {parcel.route}{heavy}"
