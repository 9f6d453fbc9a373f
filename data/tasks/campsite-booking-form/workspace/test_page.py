from preview import open_page


def test_valid_booking_is_quoted():
    with open_page() as page:
        page.fill("#email", "desk@example.org")
        page.fill("#arrival", "2031-05-10")
        page.fill("#departure", "2031-05-13")
        page.fill("#guests", "2")
        page.click("button")
        assert page.inner_text("#confirmation") == "3 nights, £72.00"
