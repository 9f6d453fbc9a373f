from slug import slugify


def test_accents():
    assert slugify("Crème brûlée") == "creme-brulee"
    assert slugify("ÅNGSTRÖM señal") == "angstrom-senal"
