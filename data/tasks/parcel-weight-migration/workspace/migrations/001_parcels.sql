CREATE TABLE parcels (
    id INTEGER PRIMARY KEY,
    code TEXT NOT NULL UNIQUE,
    depot TEXT NOT NULL,
    weight_kg REAL NOT NULL
);
CREATE INDEX parcels_by_depot ON parcels (depot);
