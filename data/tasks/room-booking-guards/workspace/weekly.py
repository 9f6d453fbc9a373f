from datetime import timedelta


def book_series(db, room, first, minutes, weeks):
    """Book the same slot every week, starting at the local datetime `first`."""
    for week in range(weeks):
        start = first + timedelta(weeks=week)
        slot = (room, start.isoformat(), (start + timedelta(minutes=minutes)).isoformat())
        db.execute("INSERT INTO bookings (room, starts_at, ends_at) VALUES (?, ?, ?)", slot)
