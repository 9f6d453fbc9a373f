from preview import open_page


def test_parts_are_listed():
    with open_page() as page:
        assert page.locator("tbody tr").count() == page.evaluate("PARTS.length")
