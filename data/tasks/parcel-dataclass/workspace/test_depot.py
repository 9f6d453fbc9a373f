from labels import label
from manifest import loading_order, route_weights
from parcels import parse

SCAN = "# morning\nde2;P100;1200\nch1;P200;25000\n\nde2;P300;800\n"


def test_order():
    assert loading_order(parse(SCAN)) == ["P200", "P100", "P300"]


def test_weights():
    assert route_weights(parse(SCAN)) == {"DE2": 2000, "CH1": 25000}


def test_label():
    assert label(parse(SCAN)[1]) == "P200 > CH1 HEAVY"
