import stock
from db import connect


def test_receive_and_sell():
    db = connect()
    stock.receive(db, "BOLT", 5)
    stock.sell(db, "BOLT", 3)
    assert stock.on_hand(db, "BOLT") == 12


def test_movement_entered_by_hand():
    db = connect()
    db.execute("INSERT INTO movements (sku, quantity, reason) VALUES ('HINGE', 2, 'count')")
    assert stock.on_hand(db, "HINGE") == 6
