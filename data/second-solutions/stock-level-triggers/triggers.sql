-- Loaded by db.connect() after the schema and the sample rows.

-- Without this per-connection setting, REPLACE removes a movement without firing the delete trigger.
PRAGMA recursive_triggers = ON;

CREATE TRIGGER movements_insert AFTER INSERT ON movements
BEGIN
    UPDATE products SET on_hand = on_hand + NEW.quantity WHERE sku = NEW.sku;
    SELECT RAISE(ABORT, 'stock would be below zero') FROM products WHERE sku = NEW.sku AND on_hand < 0;
END;

CREATE TRIGGER movements_delete AFTER DELETE ON movements
BEGIN
    UPDATE products SET on_hand = on_hand - OLD.quantity WHERE sku = OLD.sku;
    SELECT RAISE(ABORT, 'stock would be below zero') FROM products WHERE sku = OLD.sku AND on_hand < 0;
END;

-- Checked after both steps, since only the final level matters.
CREATE TRIGGER movements_update AFTER UPDATE OF sku, quantity ON movements
BEGIN
    UPDATE products SET on_hand = on_hand - OLD.quantity WHERE sku = OLD.sku;
    UPDATE products SET on_hand = on_hand + NEW.quantity WHERE sku = NEW.sku;
    SELECT RAISE(ABORT, 'stock would be below zero') FROM products WHERE sku IN (OLD.sku, NEW.sku) AND on_hand < 0;
END;
