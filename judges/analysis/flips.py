"""How the leader changes with the user's costs."""

import math

import numpy as np
import pandas as pd

from judges.analysis.intervals import divide
from judges.analysis.losses import PRICES
from judges.analysis.standings import Standings

FLIP_COLUMNS = ("preference", "low", "high", "judge", "budget")


def flip_table(standings: Standings) -> pd.DataFrame:
    """The arm with the lowest estimated loss as one preference runs from 0 upwards and the others stay.

    A tuned variant keeps the threshold that it has at the given costs.
    """
    losses = standings.losses
    arms = [
        arm for arm in sorted(standings.among("contender", "beaten", "unmeasured")) if standings.within_ceiling[arm]
    ]
    quantities = {price: np.array([losses.quantity(standings.codes[arm], price) for arm in arms]) for price in PRICES}
    rows = []
    for varied in ("false_accept_cost", "money_weight"):
        slopes, levels = quantities[varied], np.zeros(len(arms))
        for name in PRICES:
            if name != varied and (price := getattr(losses.preferences, name)):
                levels += price * quantities[name]
        if not arms or np.isnan(slopes + levels).any():
            continue
        low, current = 0.0, np.lexsort((slopes, levels.round(12)))[0]
        while low < math.inf:
            # Each loss is a straight line in the preference, and only a flatter line can take over.
            saving = (slopes[current] - slopes).round(12)
            crossings = np.nan_to_num(divide(levels - levels[current], saving), nan=np.inf, posinf=np.inf)
            following = np.lexsort((slopes, crossings.round(9)))[0]
            high, option = float(crossings[following]), standings.options[arms[current]]
            rows.append((varied, low, high, option.name, option.budget))
            low, current = high, following
    return pd.DataFrame(rows, columns=FLIP_COLUMNS)
