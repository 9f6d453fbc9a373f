from feed.cursor import decode, encode


def page(events, limit, cursor=None):
    """One page of events, and the cursor of the next page."""
    rows = sorted(events, key=lambda event: (event["ts"], event["id"]))
    if cursor is not None:
        after = decode(cursor)
        rows = [event for event in rows if (event["ts"], event["id"]) > after]
    items = rows[:limit]
    return items, encode(items[-1]) if len(rows) > limit else None
