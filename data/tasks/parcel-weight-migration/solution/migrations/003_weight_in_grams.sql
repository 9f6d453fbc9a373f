-- With foreign keys on, dropping parcels would cascade into its child rows.
PRAGMA foreign_keys = OFF;
BEGIN;
CREATE TABLE parcels_new (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    depot TEXT NOT NULL,
    weight_g INTEGER NOT NULL CHECK (weight_g > 0)
);
INSERT INTO parcels_new
SELECT id, code, depot, CAST(ROUND(weight_kg * 1000) AS INTEGER) FROM parcels;
DROP TABLE parcels;
ALTER TABLE parcels_new RENAME TO parcels;
CREATE INDEX parcels_by_depot ON parcels (depot);
CREATE TRIGGER parcels_log_move AFTER UPDATE OF depot ON parcels
BEGIN
    INSERT INTO scans (parcel_id, depot) VALUES (NEW.id, NEW.depot);
END;
COMMIT;
PRAGMA foreign_keys = ON;
