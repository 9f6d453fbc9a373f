-- Altered in place: dropping parcels would cascade into scans and lose its index and trigger.
BEGIN;

ALTER TABLE parcels ADD COLUMN weight_g INTEGER NOT NULL DEFAULT 0;
-- The inner ROUND removes floating-point noise, so that half grams always go up.
UPDATE parcels SET weight_g = CAST(ROUND(ROUND(weight_kg * 1000, 6)) AS INTEGER);
ALTER TABLE parcels DROP COLUMN weight_kg;

-- Triggers rather than a CHECK, because version 2 allowed weights that round to zero or less,
-- and those parcels must be kept. An omitted weight defaults to 0, and so is refused too.
CREATE TRIGGER parcels_weight_on_insert BEFORE INSERT ON parcels
WHEN typeof(NEW.weight_g) <> 'integer' OR NEW.weight_g <= 0
BEGIN
    SELECT RAISE(ABORT, 'weight_g must be a positive whole number');
END;

CREATE TRIGGER parcels_weight_on_update BEFORE UPDATE ON parcels
WHEN typeof(NEW.weight_g) <> 'integer' OR NEW.weight_g <= 0
BEGIN
    SELECT RAISE(ABORT, 'weight_g must be a positive whole number');
END;

COMMIT;
