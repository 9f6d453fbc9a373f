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
def page(browser):
    site = Path.cwd()
    page = browser.new_page()
    page.set_default_timeout(10_000)
    page.goto((site / "index.html").as_uri(), timeout=30_000)
    yield page
    page.close()


VALID = {"email": "pitch@example.co.uk", "arrival": "2032-02-27", "departure": "2032-03-02", "guests": "5"}


def submit(page, **changes):
    for name, value in (VALID | changes).items():
        page.fill(f"#{name}", value)
    page.press("#guests", "Enter")


def invalid(page):
    return page.eval_on_selector_all("input[aria-invalid=true]", "fields => fields.map(field => field.id)")


def test_rules(page):
    wrong = {"email": ["pitch@example"], "departure": ["", "2032-02-27", "2032-03-13"], "guests": ["0", "7", "2.5"]}
    for name, values in wrong.items():
        for value in values:
            submit(page, **{name: value})
            assert invalid(page) == [name], value
    submit(page, arrival="")
    assert "arrival" in invalid(page)
    submit(page, departure="2032-03-12", guests="6")
    assert invalid(page) == []


def test_messages(page):
    submit(page, email="", guests="9")
    assert invalid(page) == ["email", "guests"]
    for name in ("email", "guests"):
        expect(page.locator(f"#{name}-error")).to_be_visible()
        assert page.inner_text(f"#{name}-error").strip()
    submit(page, guests="9")
    assert invalid(page) == ["guests"]
    assert not (page.is_visible("#email-error") and page.inner_text("#email-error").strip())


def test_focus(page):
    submit(page, departure="", guests="")
    expect(page.locator("#departure")).to_be_focused()


def test_quote(page):
    for changes, text in (({}, "4 nights, £240.00"), ({"departure": "2032-02-28", "guests": "1"}, "1 night, £12.00")):
        submit(page, **changes)
        expect(page.locator("#confirmation")).to_be_visible()
        expect(page.locator("#confirmation")).to_have_text(text)
    submit(page, guests="0")
    expect(page.locator("#confirmation")).to_be_hidden()
