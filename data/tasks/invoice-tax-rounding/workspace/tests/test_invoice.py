from billing.invoice import Line, invoice_total, tax_breakdown


def test_two_categories():
    lines = [Line("LAMP", 1000, 2, "standard"), Line("TEA", 400, 1, "reduced")]
    assert tax_breakdown(lines) == {"standard": 400, "reduced": 20}
    assert invoice_total(lines) == 2820


def test_small_lines_are_summed_first():
    assert tax_breakdown([Line("CLIP", 4, 1, "standard")] * 5) == {"standard": 4}


def test_half_cent():
    assert tax_breakdown([Line("TEA", 250, 1, "reduced")]) == {"reduced": 13}
