import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=2000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, tmp_path):
    site = shutil.copytree(Path.cwd(), tmp_path / "site", copy_function=shutil.copyfile)
    shutil.copyfile(Path(__file__).parent / "inputs" / "parts.js", site / "parts.js")
    page = browser.new_page()
    page.set_default_timeout(10_000)
    page.goto((site / "index.html").as_uri(), timeout=30_000)
    yield page
    page.close()


def column(page, number):
    return expect(page.locator(f"tbody tr:visible > :nth-child({number})"))


def search(page, query):
    page.fill("#search", query)
    page.press("#search", "End")


def test_listing(page):
    column(page, 1).to_have_text(["PV-20", "EL-15", "TK-90", "BP-01"])
    column(page, 2).to_have_text(["Pipe valve (brass)", "Elbow <copper> & clip", "Tank valve", "Blanking plug"])
    column(page, 3).to_have_text(["£21.00", "£4.50", "£110.25", "£9.00"])


def test_search(page):
    for query, codes in {" VALVE ": ["PV-20", "TK-90"], "bp-": ["BP-01"], "(b": ["PV-20"], "110": []}.items():
        search(page, query)
        column(page, 1).to_have_text(codes)


def test_sorting(page):
    page.click("[data-sort=price]")
    column(page, 1).to_have_text(["EL-15", "BP-01", "PV-20", "TK-90"])
    page.click("[data-sort=price]")
    column(page, 1).to_have_text(["TK-90", "PV-20", "BP-01", "EL-15"])
    search(page, "valve")
    column(page, 1).to_have_text(["TK-90", "PV-20"])
    search(page, "")
    page.click("[data-sort=name]")
    column(page, 1).to_have_text(["BP-01", "EL-15", "PV-20", "TK-90"])


def test_feedback(page):
    for query, count in (("", 4), ("gasket", 0), ("valve", 2)):
        search(page, query)
        expect(page.locator("#count")).to_have_text(f"{count} of 4 parts")
        expect(page.locator("#empty")).to_be_visible(visible=count == 0)
