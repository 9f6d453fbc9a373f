CREATE TABLE scans (
    id INTEGER PRIMARY KEY,
    parcel_id INTEGER NOT NULL REFERENCES parcels (id) ON DELETE CASCADE,
    depot TEXT NOT NULL
);
CREATE TRIGGER parcels_log_move AFTER UPDATE OF depot ON parcels
BEGIN
    INSERT INTO scans (parcel_id, depot) VALUES (NEW.id, NEW.depot);
END;
