def receive(db, sku, quantity):
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES (?, ?, 'delivery')", (sku, quantity))


def sell(db, sku, quantity):
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES (?, ?, 'sale')", (sku, -quantity))


def on_hand(db, sku):
    return db.execute("SELECT on_hand FROM products WHERE sku = ?", (sku,)).fetchone()[0]
