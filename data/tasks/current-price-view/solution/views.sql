CREATE VIEW current_prices AS
WITH today AS (SELECT value AS day FROM settings WHERE name = 'business_date'),
ranked AS (
    SELECT sku, cents, ROW_NUMBER() OVER (PARTITION BY sku ORDER BY valid_from DESC, id DESC) AS position
    FROM prices, today
    WHERE withdrawn = 0 AND valid_from <= today.day
)
SELECT p.sku, p.name, r.cents
FROM products p
LEFT JOIN ranked r ON r.sku = p.sku AND r.position = 1
WHERE p.discontinued = 0;
