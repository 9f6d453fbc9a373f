def take_back(db, sku, quantity, resaleable=True):
    """Record a customer's return. Damaged goods do not go back on the shelf."""
    if not resaleable:
        return
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES (?, ?, 'return')", (sku, quantity))
