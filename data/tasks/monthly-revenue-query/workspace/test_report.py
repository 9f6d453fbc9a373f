from db import HERE, connect


def report():
    return connect().execute((HERE / "monthly_revenue.sql").read_text())


def test_columns():
    assert [c[0] for c in report().description] == ["month", "orders", "gross_cents", "refunded_cents", "net_cents"]


def test_january():
    assert report().fetchone() == ("2026-01", 2, 8900, 0, 8900)


def test_months_are_in_order():
    assert [row[0] for row in report()] == ["2026-01", "2026-02", "2026-03"]
