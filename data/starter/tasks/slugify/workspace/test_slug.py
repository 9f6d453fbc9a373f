from slug import slugify


def test_words():
    assert slugify("Opening Hours!") == "opening-hours"


def test_accent():
    assert slugify("Café menu") == "cafe-menu"
