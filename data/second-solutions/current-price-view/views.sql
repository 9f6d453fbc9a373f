-- Loaded by db.connect() after the schema and the sample rows.
CREATE VIEW current_prices (sku, name, cents) AS
SELECT products.sku, products.name, (
    SELECT prices.cents
    FROM prices
    WHERE prices.sku = products.sku
      AND NOT prices.withdrawn
      AND prices.valid_from <= (SELECT value FROM settings WHERE settings.name = 'business_date')
    ORDER BY prices.valid_from DESC, prices.id DESC
    LIMIT 1
)
FROM products
WHERE NOT products.discontinued;
