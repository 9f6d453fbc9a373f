CREATE TABLE products (sku TEXT PRIMARY KEY, on_hand INTEGER NOT NULL DEFAULT 0);
CREATE TABLE movements (
    id INTEGER PRIMARY KEY,
    sku TEXT NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL,  -- negative when stock leaves
    reason TEXT NOT NULL
);
