-- Loaded by db.connect() after the schema and the sample rows.
-- desk.py writes 'YYYY-MM-DD HH:MM' and weekly.py writes ISO 'YYYY-MM-DDTHH:MM:SS', so times are
-- normalised before comparing: local wall-clock time, to the second. Unreadable times are refused.

CREATE TRIGGER bookings_guard_insert AFTER INSERT ON bookings
BEGIN
    SELECT RAISE(ABORT, 'a booking must end after it starts')
    WHERE (datetime(substr(NEW.ends_at, 1, 19)) > datetime(substr(NEW.starts_at, 1, 19))) IS NOT 1;
    SELECT RAISE(ABORT, 'the room is already booked')
    WHERE NOT NEW.cancelled AND EXISTS (
        SELECT 1 FROM bookings AS other
        WHERE other.id <> NEW.id AND other.room = NEW.room AND NOT other.cancelled
          AND datetime(substr(other.starts_at, 1, 19)) < datetime(substr(NEW.ends_at, 1, 19))
          AND datetime(substr(NEW.starts_at, 1, 19)) < datetime(substr(other.ends_at, 1, 19))
    );
END;

CREATE TRIGGER bookings_guard_update AFTER UPDATE ON bookings
BEGIN
    SELECT RAISE(ABORT, 'a booking must end after it starts')
    WHERE (datetime(substr(NEW.ends_at, 1, 19)) > datetime(substr(NEW.starts_at, 1, 19))) IS NOT 1;
    SELECT RAISE(ABORT, 'the room is already booked')
    WHERE NOT NEW.cancelled AND EXISTS (
        SELECT 1 FROM bookings AS other
        WHERE other.id <> NEW.id AND other.room = NEW.room AND NOT other.cancelled
          AND datetime(substr(other.starts_at, 1, 19)) < datetime(substr(NEW.ends_at, 1, 19))
          AND datetime(substr(NEW.starts_at, 1, 19)) < datetime(substr(other.ends_at, 1, 19))
    );
END;
