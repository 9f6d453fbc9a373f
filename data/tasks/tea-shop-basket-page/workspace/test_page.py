from preview import open_page


def test_total_survives_a_reload():
    with open_page() as page:
        page.click("[data-id=assam] [data-action=add]")
        page.reload()
        assert page.inner_text("#total") == "£11.45"
