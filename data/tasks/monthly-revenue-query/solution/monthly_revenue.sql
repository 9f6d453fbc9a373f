WITH sales AS (
    SELECT strftime('%Y-%m', o.placed_at) AS month,
           COUNT(DISTINCT o.id) AS orders,
           SUM(l.quantity * l.unit_cents) AS cents
    FROM orders o
    JOIN order_lines l ON l.order_id = o.id
    WHERE o.status IN ('paid', 'shipped', 'collected')
    GROUP BY 1
),
returned AS (
    SELECT strftime('%Y-%m', refunded_at) AS month, SUM(cents) AS cents
    FROM refunds
    GROUP BY 1
),
months AS (SELECT month FROM sales UNION SELECT month FROM returned)
SELECT m.month AS month,
       COALESCE(s.orders, 0) AS orders,
       COALESCE(s.cents, 0) AS gross_cents,
       COALESCE(r.cents, 0) AS refunded_cents,
       COALESCE(s.cents, 0) - COALESCE(r.cents, 0) AS net_cents
FROM months m
LEFT JOIN sales s ON s.month = m.month
LEFT JOIN returned r ON r.month = m.month
ORDER BY m.month;
