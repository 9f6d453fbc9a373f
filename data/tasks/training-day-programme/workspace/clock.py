DAY_START = 9 * 60
LUNCH_START = 12 * 60 + 30
LUNCH_END = 13 * 60 + 30
DAY_END = 17 * 60


def clock(minutes):
    return f"{minutes // 60:02}:{minutes % 60:02}"
