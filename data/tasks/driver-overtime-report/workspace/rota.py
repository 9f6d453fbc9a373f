"""Helpers for the printed rota."""


def minute_of_day(clock):
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)


def paid_minutes(start, end, break_minutes):
    """Length of a shift in minutes, less its break."""
    return max(0, minute_of_day(end) - minute_of_day(start) - break_minutes)


def rota_line(driver, start, end):
    return f"{driver:<6}{start}-{end}"
