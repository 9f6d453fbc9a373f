from db import connect


def prices():
    return dict(connect().execute("SELECT sku, cents FROM current_prices"))


def test_future_price_waits():
    assert prices()["OAT"] == 225


def test_withdrawn_price():
    assert prices()["RYE"] == 180


def test_discontinued_product():
    assert "SPELT" not in prices()
