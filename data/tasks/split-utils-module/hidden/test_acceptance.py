import pytest


def test_layout():
    import datetools
    import texttools
    import utils

    for module, names in ((texttools, ("slug", "squeeze")), (datetools, ("iso_date", "quarter"))):
        for name in names:
            assert getattr(module, name).__module__ == module.__name__
            assert not hasattr(utils, name)
    assert utils.chunked([1, 2, 3], 2) == [[1, 2], [3]]


def test_text():
    from texttools import slug, squeeze

    assert slug(" Crème brûlée, 2 pots! ") == "creme-brulee-2-pots"
    assert squeeze("\ta \n b ") == "a b"


def test_dates():
    from datetools import iso_date, quarter

    assert [iso_date(t) for t in (" 5  Mar 2021 ", "05/03/2021", "2021-03-05")] == ["2021-03-05"] * 3
    assert [quarter(t) for t in ("31/03/2020", "2020-10-01")] == ["2020-Q1", "2020-Q4"]
    with pytest.raises(ValueError):
        iso_date("soon")


def test_users():
    from catalog import pages
    from importer import clean

    assert pages(["A b", "Ç"], 1) == [["a-b"], ["c"]]
    assert clean("shop", {"title": "a  b", "added": "1 Jan 2020"}) == {"title": "a b", "added": "2020-01-01"}
    assert clean("wholesale", {"handle": "Big Box", "period": "2022-05-09"}) == {"handle": "big-box", "period": "2022-Q2"}
