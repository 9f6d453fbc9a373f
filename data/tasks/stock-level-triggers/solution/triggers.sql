CREATE TRIGGER movements_insert AFTER INSERT ON movements
BEGIN
    UPDATE products SET on_hand = on_hand + NEW.quantity WHERE sku = NEW.sku;
END;

CREATE TRIGGER movements_delete AFTER DELETE ON movements
BEGIN
    UPDATE products SET on_hand = on_hand - OLD.quantity WHERE sku = OLD.sku;
END;

-- One statement, so that the floor only ever sees the final level.
CREATE TRIGGER movements_update AFTER UPDATE OF sku, quantity ON movements
BEGIN
    UPDATE products
    SET on_hand = on_hand - IIF(sku = OLD.sku, OLD.quantity, 0) + IIF(sku = NEW.sku, NEW.quantity, 0)
    WHERE sku IN (OLD.sku, NEW.sku);
END;

CREATE TRIGGER products_floor BEFORE UPDATE OF on_hand ON products WHEN NEW.on_hand < 0
BEGIN
    SELECT RAISE(ABORT, 'not enough stock');
END;
