"""What the front desk can do. Times are local, as YYYY-MM-DD HH:MM."""


def book(db, room, starts_at, ends_at):
    query = "INSERT INTO bookings (room, starts_at, ends_at) VALUES (?, ?, ?)"
    return db.execute(query, (room, starts_at, ends_at)).lastrowid


def move(db, booking_id, room, starts_at, ends_at):
    query = "UPDATE bookings SET room = ?, starts_at = ?, ends_at = ? WHERE id = ?"
    db.execute(query, (room, starts_at, ends_at, booking_id))


def set_cancelled(db, booking_id, cancelled):
    db.execute("UPDATE bookings SET cancelled = ? WHERE id = ?", (cancelled, booking_id))
