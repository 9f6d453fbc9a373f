def loading_order(parcels):
    return [parcel[1] for parcel in sorted(parcels)]


def route_weights(parcels):
    totals = {}
    for parcel in parcels:
        totals[parcel[0]] = totals.get(parcel[0], 0) + parcel[2]
    return totals
