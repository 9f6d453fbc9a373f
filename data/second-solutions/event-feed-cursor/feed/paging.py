from feed.cursor import decode, encode


def position(event):
    return event["ts"], event["id"]


def page(events, limit, cursor=None):
    """One page of events, and the cursor of the next page."""
    rows = sorted(events, key=position)
    if cursor is not None:
        after = decode(cursor)
        rows = [event for event in rows if position(event) > after]
    items = rows[:limit]
    return items, encode(items[-1]) if len(rows) > limit else None
