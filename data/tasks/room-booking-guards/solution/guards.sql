CREATE TRIGGER bookings_insert BEFORE INSERT ON bookings
BEGIN
    SELECT RAISE(ABORT, 'a booking must end after it starts')
    WHERE datetime(NEW.ends_at) <= datetime(NEW.starts_at);
    SELECT RAISE(ABORT, 'the room is taken')
    FROM bookings b
    WHERE b.room = NEW.room AND NOT b.cancelled AND NOT NEW.cancelled
      AND datetime(b.starts_at) < datetime(NEW.ends_at) AND datetime(NEW.starts_at) < datetime(b.ends_at);
END;

CREATE TRIGGER bookings_update BEFORE UPDATE ON bookings
BEGIN
    SELECT RAISE(ABORT, 'a booking must end after it starts')
    WHERE datetime(NEW.ends_at) <= datetime(NEW.starts_at);
    SELECT RAISE(ABORT, 'the room is taken')
    FROM bookings b
    WHERE b.room = NEW.room AND b.id <> OLD.id AND NOT b.cancelled AND NOT NEW.cancelled
      AND datetime(b.starts_at) < datetime(NEW.ends_at) AND datetime(NEW.starts_at) < datetime(b.ends_at);
END;
