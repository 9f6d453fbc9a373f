def receive(db, sku, quantity):
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES (?, ?, 'delivery')", (sku, quantity))
    db.execute("UPDATE products SET on_hand = on_hand + ? WHERE sku = ?", (quantity, sku))


def sell(db, sku, quantity):
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES (?, ?, 'sale')", (sku, -quantity))
    db.execute("UPDATE products SET on_hand = on_hand - ? WHERE sku = ?", (quantity, sku))


def on_hand(db, sku):
    return db.execute("SELECT on_hand FROM products WHERE sku = ?", (sku,)).fetchone()[0]
