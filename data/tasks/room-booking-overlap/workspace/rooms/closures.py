from rooms.spans import overlaps


class Closed(Exception):
    pass


def require_open(closures, start, end):
    """Each closure is its first and last closed day."""
    for first, last in closures:
        if overlaps(start.date(), end.date(), first, last):
            raise Closed(f"closed from {first} to {last}")
