CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_at TEXT NOT NULL, status TEXT NOT NULL);
CREATE TABLE order_lines (
    order_id INTEGER NOT NULL REFERENCES orders,
    sku TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    unit_cents INTEGER NOT NULL
);
CREATE TABLE refunds (
    id INTEGER PRIMARY KEY,
    order_id INTEGER NOT NULL REFERENCES orders,
    refunded_at TEXT NOT NULL,
    cents INTEGER NOT NULL
);
