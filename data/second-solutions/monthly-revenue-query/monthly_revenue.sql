WITH entries (month, orders, gross_cents, refunded_cents) AS (
    SELECT substr(placed_at, 1, 7), 1,
           (SELECT COALESCE(SUM(quantity * unit_cents), 0) FROM order_lines WHERE order_id = orders.id), 0
    FROM orders
    WHERE status IN ('paid', 'shipped', 'collected')
    UNION ALL
    -- Only orders that were paid for have refunds.
    SELECT substr(refunded_at, 1, 7), 0, 0, cents FROM refunds
)
SELECT month,
       SUM(orders) AS orders,
       SUM(gross_cents) AS gross_cents,
       SUM(refunded_cents) AS refunded_cents,
       SUM(gross_cents) - SUM(refunded_cents) AS net_cents
FROM entries
GROUP BY month
ORDER BY month;
