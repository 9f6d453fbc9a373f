# Capacity, and tokens regained each second.
PLANS = {"free": (10, 0.5), "team": (40, 4)}

ROUTE_COSTS = {"/search": 3, "/export": 10}
