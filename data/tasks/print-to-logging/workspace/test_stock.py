from stock import load, reorder


def test_read():
    assert load.read(["MUG,4", "oops"]) == {"MUG": 4}


def test_plan():
    assert reorder.plan({"MUG": 4, "BOWL": 31}) == {"MUG": 16}
