from feed.paging import page


def orders(*stamps):
    return [{"id": f"order-{n}", "ts": ts} for n, ts in enumerate(stamps)]


def test_first_page():
    events = orders(30, 10, 20)
    assert page(events, 2)[0] == events[1:]


def test_tied_timestamps():
    events = orders(10, 10, 10)
    assert page(events, 2, page(events, 2)[1]) == (events[2:], None)


def test_last_page():
    events = orders(10, 20, 30, 40)
    assert page(events, 2, page(events, 2)[1]) == (events[2:], None)
