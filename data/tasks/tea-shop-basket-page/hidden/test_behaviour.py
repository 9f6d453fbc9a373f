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
    shutil.copyfile(Path(__file__).parent / "inputs" / "products.js", site / "products.js")
    page = browser.new_page()
    page.set_default_timeout(10_000)
    page.goto((site / "index.html").as_uri(), timeout=30_000)
    yield page
    page.close()


def press(page, product, action, times=1):
    for _ in range(times):
        page.click(f"[data-id={product}] [data-action={action}]")


def shows(page, quantities, *figures):
    expect(page.locator("#products output")).to_have_text([str(quantity) for quantity in quantities])
    expect(page.locator("#subtotal, #delivery, #total")).to_have_text([f"£{figure:.2f}" for figure in figures])


def reopen_with(page, stored):
    page.add_init_script(f"localStorage.setItem('basket', {stored!r})")
    page.reload()


def test_delivery(page):
    shows(page, [0, 0], 0, 0, 0)
    press(page, "oolong", "add")
    shows(page, [1, 0], 15, 3.95, 18.95)
    press(page, "oolong", "add")
    shows(page, [2, 0], 30, 0, 30)


def test_memory(page):
    press(page, "mint", "add", 2)
    press(page, "mint", "remove")
    page.reload()
    shows(page, [0, 1], 3.1, 3.95, 7.05)
    assert page.evaluate("JSON.parse(localStorage.getItem('basket')).mint") == 1
    page.click("#clear")
    page.reload()
    shows(page, [0, 0], 0, 0, 0)


@pytest.mark.parametrize(("stored", "mint"), [('{"mint": 9, "chai": 4}', 2), ('{"mint": ', 0)], ids=["old", "broken"])
def test_recovery(page, stored, mint):
    reopen_with(page, stored)
    expect(page.locator("#products output")).to_have_text(["0", str(mint)])
    press(page, "oolong", "add")
    shows(page, [1, mint], 15 + mint * 3.1, 3.95, 18.95 + mint * 3.1)


def test_controls(page):
    for product, action, times in (("oolong", "remove", 1), ("mint", "add", 3)):
        for _ in range(times):
            page.dispatch_event(f"[data-id={product}] [data-action={action}]", "click")
    shows(page, [0, 2], 6.2, 3.95, 10.15)
    page.click("#clear")
    shows(page, [0, 0], 0, 0, 0)
