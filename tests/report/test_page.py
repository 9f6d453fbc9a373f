import contextlib
import re
import shutil

import pytest

from judges.report import episodes
from judges.report.exports import export
from tests.report.hostile import MARKUP, hostile_table

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")]


@pytest.fixture(scope="module")
def browser(paired, loop, imported):  # The runs come first, since Playwright holds this thread's event loop.
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def opened(browser, source, folder, width=1200):
    address = export(source, folder, ["html"])[0].as_uri()
    # With its policy switched off, the page must be safe by its own escaping.
    page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=width != 1200)
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    expect(page.locator("#matches")).to_contain_text("match")
    yield page
    assert page.evaluate("[window.injected, document.getElementById('injected')]") == [None, None]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert (problems, requests) == ([], [address])
    page.close()


@pytest.mark.parametrize("width", [1200, 360])
def test_filtering_and_opening_an_episode(browser, paired, tmp_path, monkeypatch, width):
    monkeypatch.setattr(episodes, "CHUNK_SIZE", 1)
    with opened(browser, paired, tmp_path, width) as page:
        expect(page.locator("#matches")).to_have_text("20 of 20 verdicts match.")
        page.select_option("#filter-judge", "observer")
        page.select_option("#filter-truth", "not_done")
        page.select_option("#filter-verdict", "accept")
        expect(page.locator("#matches")).to_have_text("2 of 20 verdicts match.")
        page.locator("#rows button").last.press("Enter")
        episode = page.locator("dialog")
        expect(episode.locator("h2")).to_have_text("task-1 · wrong#1 · observer")
        expect(episode.locator(".said").first).to_contain_text(MARKUP)
        expect(episode.locator(".observed", has_text="hidden check answer")).to_contain_text("not done")
        expect(episode.locator(".observed", has_text="changes since the start")).to_contain_text("+41")
        expect(episode.locator(".card", has_text="this judge edited the work")).to_contain_text("self_eval")
        episode.evaluate("dialog => dialog.querySelectorAll('details').forEach(each => each.open = true)")
        sent = episode.locator(".chosen .given", has_text="Sent to observer")
        expect(sent).to_contain_text("Write six times seven to answer.txt (task-1).")
        assert episode.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
        page.click("#previous")
        expect(episode.locator("h2")).to_contain_text("task-0")
        page.keyboard.press("Escape")
        expect(episode).to_be_hidden()
        page.go_back()
        page.go_back()
        expect(page.locator("#matches")).to_have_text("4 of 20 verdicts match.")


@pytest.mark.parametrize("source", ["paired", "loop", "imported", "table"])
def test_every_count_leads_to_as_many_rows(browser, request, tmp_path, source):
    follow = """async () => {
        const found = [];
        for (const link of document.querySelectorAll("td a, svg a")) {
            history.replaceState(null, "", link.getAttribute("href") ?? link.getAttribute("xlink:href"));
            dispatchEvent(new Event("hashchange"));
            found.push([location.hash, link.textContent, document.getElementById("matches").textContent]);
        }
        return found;
    }"""
    with opened(
        browser, hostile_table() if source == "table" else request.getfixturevalue(source), tmp_path, 900
    ) as page:
        links = page.evaluate(follow)
        assert len(links) > 15
        for address, count, matches in links:
            assert re.search(r"\d+", count)[0] == matches.split()[0], address


def test_a_loop_episode_is_read_round_by_round(browser, loop, tmp_path):
    with opened(browser, loop, tmp_path) as page:
        page.select_option("#filter-view", "outcomes")
        page.select_option("#filter-disagree", "no")
        page.select_option("#filter-judge", "grader")
        page.select_option("#filter-budget", "2")
        page.locator("#rows tr", has_text="wrong").locator("button").click()
        expect(page.locator("dialog")).to_contain_text("+42")
        page.get_by_role("button", name="Round 1: reject, not done").click()
        expect(page.locator("dialog")).to_contain_text("+41")


def test_an_imported_log_shows_nothing_as_observed(browser, imported, tmp_path):
    with opened(browser, imported, tmp_path) as page:
        expect(page.locator("#evidence")).to_contain_text("no evidence recorded")
        page.select_option("#filter-judge", "goal")
        page.locator("#rows button").first.click()
        expect(page.locator("dialog .said", has_text="3 passed")).to_contain_text("Reported, not observed")
        expect(page.locator("dialog .chosen")).to_contain_text("from the imported log")
        expect(page.locator("dialog .observed")).to_have_count(0)
