def loading_order(parcels):
    return [parcel.code for parcel in sorted(parcels)]


def route_weights(parcels):
    totals = {}
    for parcel in parcels:
        totals[parcel.route] = totals.get(parcel.route, 0) + parcel.grams
    return totals
