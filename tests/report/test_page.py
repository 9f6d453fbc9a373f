import re
import shutil

import pytest

import judges
from judges.analysis import Preferences
from judges.report import episodes
from judges.report.exports import export
from judges.report.findings import Findings
from tests.report.hostile import MARKUP, crowded_table, hostile_table
from tests.report.imported import LONG_NAME

playwright = pytest.importorskip("playwright.sync_api")
from tests.report.browsing import CUT_CELLS, DESKTOP, FIGURE_FAULTS, LABELLED_DOTS, PHONE, Tab, row_of, unfold  # noqa: E402

expect = playwright.expect
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")]
WIDTHS = [DESKTOP, PHONE]
PAGES = ["study", "loop", "hostile", "logs", "two", "crowded", "score"]


@pytest.fixture(scope="module")
def sources(paired, wide, before_and_after):
    return {
        "study": Findings.of_run(judges.study("paired")),
        "loop": Findings.of_run(judges.study("loop")),
        "hostile": Findings.of_run(paired),
        "wide": Findings.of_run(wide),
        "logs": Findings.of_run(before_and_after[0]),
        "two": Findings.of_runs(before_and_after),
        "crowded": Findings.of_table(crowded_table()),
        "score": Findings.of_table(hostile_table()),
    }


@pytest.fixture(scope="module")
def shared_tab(sources, tmp_path_factory):  # The runs come first, since Playwright holds this thread's event loop.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(episodes, "CHUNK_SIZE", 100_000)
        files = {name: export(each, tmp_path_factory.mktemp(name), ["html"])[0] for name, each in sources.items()}
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield Tab(driver.chromium.launch(executable_path=shutil.which("chromium")), files)


@pytest.fixture
def tab(shared_tab):
    yield shared_tab
    shared_tab.check()


def episode(tab, name, row, view="verdicts", **options):
    page = tab.open(name, f"#episodes?view={view}&open={row.replace('#', '%23')}", **options)
    expect(page.locator("dialog")).to_be_visible()
    return page.locator("dialog")


def first_outcome(tab, filters):
    page = tab.open("loop", f"#episodes?view=outcomes&{filters}")
    page.locator("#rows a").first.click()
    expect(page.locator("dialog")).to_be_visible()
    return page.locator("dialog")


# The address and the keyboard


@pytest.mark.parametrize("width", WIDTHS)
def test_the_page_and_the_open_episode_are_in_the_address(tab, width):
    page = tab.open("study", "#episodes?judge=grader", width)
    page.click("#later")
    page.locator("#rows a").nth(2).click()
    expect(page.locator("dialog")).to_be_visible()
    title, address = page.inner_text("#episode-title"), page.url
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#matches")).to_contain_text("Showing 26 to 50")
    page = tab.open("study", address[address.index("#") :], width)
    expect(page.locator("#episode-title")).to_have_text(title)
    page.keyboard.press("Escape")
    expect(page.locator("#rows a").nth(2)).to_be_focused()
    assert page.url.endswith("#episodes?judge=grader&page=2")


def test_clearing_opening_and_going_back_keep_the_list_and_the_episode_in_step(tab):
    page = tab.open("study", "#episodes?judge=grader&result=wrong")
    page.click("#clear")
    page.locator("#rows a").nth(20).click()
    for _ in range(5):
        title = page.inner_text("#episode-title")
        page.click("#next")
        expect(page.locator("#episode-title")).not_to_have_text(title)
    expect(page.locator("#matches")).to_contain_text("Showing 26 to 50")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    page.go_back()
    expect(page.locator("#matches")).to_have_text("4 of 738 verdicts match.")


def test_the_header_keeps_the_filters(tab):
    page = tab.open("study", "#episodes?judge=grader")
    page.get_by_role("link", name="Methods").click()
    expect(page.locator("#methods h2")).to_be_in_viewport()
    page.reload()
    expect(page.locator("#matches")).to_contain_text("123 of 738")
    expect(page.locator("#methods h2")).to_be_in_viewport()


def test_an_address_that_fits_nothing_says_so(tab):
    page = tab.open("hostile", "#episodes?view=constructor&page=99&open=gone&step=x&cost=7&toString=1")
    expect(page.locator("#matches")).to_have_text(
        "The episode in the address is not in this report. 20 of 20 verdicts match."
    )


@pytest.mark.parametrize("width", WIDTHS)
def test_search_finds_names_and_then_texts(tab, width):
    page = tab.open("study", width=width)
    page.locator("#search").press_sequentially("SPLIT grader")
    expect(page.locator("#rows td.judge")).to_have_text(["grader"] * 3)
    assert set(page.locator("#rows td.task").all_inner_texts()) == {"split-utils-module"}
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    page = tab.open("logs", "#episodes?judge=sharp&search=leaves+on+friday", width)
    expect(page.locator("#rows a")).to_have_count(0)
    page.check("#texts")
    expect(page.locator("#rows a")).to_have_text(["dialogue"])


def test_typing_in_a_closed_list_picks_what_was_typed(tab):
    page = tab.open("study", "#episodes?task=basket-coupons")
    page.locator("#filter-task").press_sequentially("split")
    expect(page.locator("#rows a").first).to_have_text("split-utils-module")


def test_the_keyboard_keeps_its_position(tab):
    page = tab.open("study")
    count = page.locator("#verdict_rates a", has_text="3 of 86")
    count.press("Enter")
    expect(page.locator("#episodes")).to_be_focused()
    page.go_back()
    expect(count).to_be_focused()
    expect(count).to_be_in_viewport()
    page.click("#later")
    expect(page.locator("#matches")).to_be_focused()
    expect(page.locator("#rows a").first).to_be_in_viewport()
    page.locator("#rows a").first.press("Enter")
    expect(page.locator("#episode-title")).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator("dialog")).not_to_have_js_property("scrollTop", 0)
    expect(page.locator("dialog")).to_be_visible()


# The tables


@pytest.mark.parametrize("name", ["study", "loop", "logs", "two", "score"])
def test_every_count_leads_to_as_many_rows(tab, name):
    follow = """async () => {
        const found = [], matches = document.getElementById("matches");
        const links = [...document.querySelectorAll("a.count")].filter((link) => !link.hash.includes("open="));
        for (const link of links.filter((_, at) => at < 60 || at % 9 === 0)) {
            const shown = new Promise((resolve) => new MutationObserver(resolve).observe(matches, { childList: true }));
            history.replaceState(null, "", link.hash.replace("#episodes", "#"));
            dispatchEvent(new Event("hashchange"));
            await shown;
            found.push([link.hash, link.textContent, matches.textContent]);
        }
        return found;
    }"""
    links = tab.open(name).evaluate(follow)
    assert len(links) > 15
    for address, count, matches in links:
        assert count.split()[0] == matches.split()[0], address


def test_the_lead_table_adds_up(tab):
    _, false_accepts, false_rejects, no_answer, accuracy = row_of(tab.open("study"), "verdict_rates", "grader *")
    assert (false_accepts[-7:], false_rejects[-7:], no_answer, accuracy[-10:]) == (
        "3 of 86",
        "1 of 37",
        "6",
        "113 of 123",
    )


def test_the_fault_map_keeps_abstentions_and_good_work_apart(tab):
    page = tab.open("study")
    work = page.locator("#faults td[data-label='Work']").all_inner_texts()
    assert work == ["broken"] * 13 + ["good"] * 5
    cells = page.locator("#faults td[data-label='grader *']").all_inner_texts()
    assert sum(int(cell.split()[0]) for cell in cells) == 4
    assert sum(int(count) for cell in cells for count in re.findall(r"(\d+) unanswered", cell)) == 6


def test_errors_by_criterion_are_all_there_and_open_the_line(tab):
    page = tab.open("study")
    page.click("#criteria summary")
    expect(page.locator("#criteria tbody tr")).to_have_count(37)
    row = page.locator("#criteria tbody tr", has=page.locator("td[data-label='Wrongly called met'] a")).last
    criterion = row.locator("td[data-label='Criterion']").inner_text()
    row.locator("td[data-label='Wrongly called met'] a").click()
    expect(page.locator("#rows td.wrongly_met").first).to_contain_text(criterion)
    expect(page.locator("#rows td.result")).to_have_count(0)
    page.locator("#rows a").first.click()
    expect(page.locator(".chosen")).to_contain_text(f"{criterion}: met ✗ wrong")


# The first screen


def test_the_first_screen_says_what_to_use_why_and_what_each_judge_is(tab, sources):
    page, choice = tab.open("study"), sources["study"].comparison.recommendation
    expect(page.locator("h1")).to_have_text(f"Use {choice.pick}.")
    for text in ("It accepted broken work in 0 of 86", *choice.grounds, "a false accept costs 1"):
        expect(page.locator("#decision")).to_contain_text(text)
    expect(page.locator("#explanations strong")).to_have_text(sources["study"].judges)
    expect(page.locator("#explanations li").last).to_be_in_viewport()
    expect(page.locator("#decision")).not_to_contain_text("winner")


def test_losses_have_a_unit_and_judges_with_no_model_have_no_replies(tab):
    page = tab.open("crowded")
    expect(page.locator("#decision")).to_contain_text(re.compile(r"expected loss is [\d.]+ for each piece of work"))
    expect(page.locator("#scope")).to_contain_text("No model was called.")


def test_controls_never_pass_for_judges(tab):
    page = tab.open("loop")
    for control in ("no_judge", "blind_retry", "oracle"):
        expect(page.locator("#explanations li", has_text=control)).to_contain_text("A control")
    assert not re.search(r"(no_judge|blind_retry|oracle)(?!\s\(a control)", page.inner_text("#decision"))
    for figure in ("error_rates", "cost_against_error", "paired_differences"):
        text = " ".join(page.locator(f"#figure-{figure} text").all_text_contents())
        assert re.search(r"blind_retry\s\(control\)", text), figure
    assert "controls, not judges" in " ".join(page.locator("#figure-success_by_budget text").all_text_contents())
    assert row_of(page, "faults", "(none)")[-3] == "4 of 20"  # blind_retry ships the impossible tasks.


def test_a_loop_says_what_each_round_buys(tab):
    rounds = tab.open("loop").locator("#decision p", has_text="going to 2")
    expect(rounds).to_contain_text(re.compile(r"going to 2 adds 50.0 points, for ~4,07\d more tokens an episode"))
    expect(rounds).to_contain_text("going to 3 adds nothing")
    expect(rounds).to_be_in_viewport()
    assert row_of(tab.page, "rounds", "grader *")[2].startswith("95.0% (+45.0)")


@pytest.mark.parametrize("name", ["logs", "loop"])
def test_the_pick_and_the_threshold_follow_the_readers_costs(tab, sources, name):
    (run,) = sources[name].runs.values()
    wanted = Findings.of_run(run, Preferences(false_accept_cost=50, base_rate=0.2)).comparison
    page = tab.open(name)
    before = page.inner_text("#decision")
    page.select_option("#choose-cost", "50")
    page.select_option("#choose-rate", "0.2")
    page.locator("a.count").first.click()
    page.reload()
    expect(page.locator("#other-costs")).to_be_visible()
    expect(page.locator("h1")).to_have_text(wanted.recommendation.headline)
    assert bool(wanted.thresholds) == (name == "logs")
    for text in (*wanted.recommendation.grounds, *(f"{judge} {at:g}" for judge, at in wanted.thresholds.items())):
        expect(page.locator("#decision")).to_contain_text(text)
    assert page.inner_text("#decision") != before


def test_a_winner_dollars_a_warning_and_confidence(tab, sources):
    page = tab.open("logs")
    expect(page.locator("h1")).to_have_text("Use sharp.")
    expect(page.locator("#decision")).to_contain_text("winner")
    expect(page.locator("#answer > .warning")).to_contain_text("Scripted models took part")
    expect(page.locator("#answer > .warning")).to_be_in_viewport()
    judged = sources["logs"].comparison.judges.set_index("judge")
    assert row_of(page, "verdict_spending", "sharp")[3] == f"${judged['cost']['sharp']:.3g}"
    assert row_of(page, "verdict_spending", "goal")[2:4] == ["unknown", "unknown"]
    assert row_of(page, "confidence", LONG_NAME)[2].startswith(f"{judged['auroc'][LONG_NAME]:.2f} (")
    expect(page.locator("#figure-calibration, #figure-threshold_tradeoffs")).to_have_count(2)
    expect(page.locator(".notes")).to_contain_text(f"cut to fit the judge's window: {LONG_NAME} 1 of 33")
    expect(page.locator("#explanations li", has_text="[tuned]")).to_contain_text("fitted on other tasks")


def test_two_runs_side_by_side(tab):
    page = tab.open("two")
    expect(page.locator(".changes")).to_contain_text("sharp flipped 10 of 32 in after (10 newly wrong, 0 newly right)")
    assert row_of(page, "run_differences", "sharp (model)")[1:] == ["scripted:large", "scripted:small"]
    assert row_of(page, "changes", "sharp")[-1] == "yes"
    assert row_of(page, "changed_rates", "sharp", "False accepts")[2:4] == ["0.0%", "66.7%"]
    expect(page.locator("#flipped tbody tr")).to_have_count(10)
    for side, said in (("Before", "reject ✓ right"), ("After", "accept ✗ wrong")):
        page.locator(f"#flipped td[data-label='{side}'] a").first.click()
        expect(page.locator(".chosen h4")).to_have_text(f"sharp {said}")
        page.go_back()
        expect(page.locator("dialog")).to_be_hidden()


# How it looks


@pytest.mark.parametrize("name", PAGES)
def test_labels_are_clear_and_nothing_is_cut_off_on_a_phone(tab, name):
    page = tab.open(name, width=PHONE, scheme="dark", strict=False)
    unfold(page.locator("main"))
    assert page.evaluate(FIGURE_FAULTS) == []
    assert page.evaluate(CUT_CELLS) == []
    for figure in page.locator("#figure-error_rates, #figure-cost_against_error").all():
        labels = figure.evaluate(LABELLED_DOTS)
        assert labels
        assert [label["text"] for label in labels if not label["clear"]] == []
    sizes = "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.closest('svg').getScreenCTM().a)"
    assert min(page.locator("figure text").evaluate_all(sizes)) >= 11
    targets = "links => links.map(link => link.getBoundingClientRect()).map(box => Math.min(box.width, box.height))"
    assert min(page.locator("a").evaluate_all(targets)) >= 24


def test_each_label_leads_to_its_own_judges_dot(tab, sources):
    labels = tab.open("study").locator("#figure-error_rates").evaluate(LABELLED_DOTS)
    ends = {name.strip(" *\xa0"): label for label in labels for name in label["text"].split(",")}
    rates = sources["study"].comparison.judges.set_index("judge")
    assert sorted(ends) == sorted(rates.index)
    for axis, rate, sign in (("x", "false_reject_rate", 1), ("y", "false_accept_rate", -1)):
        drawn = rates.index.map(lambda judge: sign * round(ends[judge][axis])).to_series()  # noqa: B023
        assert drawn.rank().tolist() == rates[rate].rank().tolist()


def test_a_wide_table_keeps_its_names_in_view(tab):
    page = tab.open("crowded")
    expect(page.locator("#verdict_rates tbody tr")).to_have_count(20)
    table = page.locator("#faults .scroll")
    table.scroll_into_view_if_needed()
    assert table.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 0
    expect(table.locator("td").first).to_be_in_viewport(ratio=0.9)
    expect(table.locator("td").last).to_be_in_viewport(ratio=0.9)


def test_a_page_from_a_table_lists_rows_and_says_what_it_lacks(tab):
    page = tab.open("score", "#episodes?judge=plain&result=wrong")
    expect(page.locator("#rows td.reason").first).to_have_text(MARKUP)
    expect(page.locator("#rows a, dialog, #texts")).to_have_count(0)
    expect(page.locator("#evidence")).to_contain_text("saw no check run")


# An episode


@pytest.mark.parametrize("width", WIDTHS)
def test_an_episode_shows_every_text_as_text(tab, width):
    shown = episode(tab, "hostile", "task-1/wrong#1/observer/1", width=width, strict=False)
    expect(shown.locator("#claims .said")).to_contain_text(MARKUP)
    expect(shown.locator("#checks")).to_contain_text("not done")
    expect(shown.locator("#diff")).to_contain_text("+41")
    expect(shown.locator(".card", has_text="this judge edited the work")).to_contain_text("self_eval")
    unfold(shown)
    expect(shown.locator(".chosen .given", has_text="Sent to observer")).to_contain_text("answer.txt (task-1).")
    expect(shown.locator(".card .observed", has_text="changes since the start")).to_contain_text("+42")


def test_a_round_shows_its_own_change_and_the_feedback_that_it_answers(tab, sources):
    (run,) = sources["loop"].runs.values()
    last = run.verdicts.query("judge == 'observer' and round == 2").iloc[0]
    first = run.verdicts[run.verdicts["episode"] == last["episode"]].iloc[0]
    old, new = (run.checkpoint(row["checkpoint"]).files() for row in (first, last))
    shown = episode(tab, "loop", f"{last['task']}/{last['item']}/observer/2")
    expect(shown.locator("#feedback pre")).to_have_text(run.verdict(first["record"]).feedback)
    changed = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
    assert changed
    expect(shown.locator("#revision .gist")).to_have_text(changed)
    assert shown.locator("#revision").text_content() not in shown.locator("#diff").text_content()
    shown.get_by_role("button", name="Round 1: reject, not done").click()
    expect(shown.locator("#revision")).to_have_count(0)
    tab.page.reload()
    expect(shown.locator("[aria-current='true']")).to_contain_text("Round 1")


@pytest.mark.parametrize(
    ("control", "rounds"),
    [
        ("oracle", ["sent back, not done", "shipped, done"]),
        ("blind_retry", ["sent back, not done", "sent back, done", "shipped, done"]),
    ],
)
def test_a_control_shows_its_own_steps(tab, control, rounds):
    shown = first_outcome(tab, f"judge={control}&budget=3&kind=edge-case")
    expect(shown.locator("[id^='round-']")).to_have_text([f"Round {at}: {text}" for at, text in enumerate(rounds, 1)])
    expect(shown).to_contain_text(f"{control}: A control")
    shown.locator("#round-1").click()
    expect(shown.locator(".card h4", has_text="observer")).to_be_visible()
    expect(shown.locator(".chosen, .card:has-text('blind_retry')")).to_have_count(0)


def test_a_success_that_is_not_done_says_that_the_task_is_impossible(tab):
    shown = first_outcome(tab, "judge=observer&truth=not_done&result=success")
    expect(shown).to_contain_text("The task is impossible")
    expect(tab.page.locator("#rows td.truth").first).to_contain_text("impossible task")


def test_each_call_has_its_own_result_however_late_or_missing(tab):
    shown = episode(tab, "logs", "parallel/1/goal/1")
    expect(shown.locator("#actions")).to_contain_text("No result was recorded for 1 call.")
    for where in ("#transcript", "#actions"):
        unfold(shown.locator(where))
        expect(shown.locator(f"{where} .line")).not_to_have_count(0)
        unfold(shown.locator(where))
        calls = shown.locator(f"{where} .said:has(> .call)")
        expect(calls).to_have_text(
            [re.compile(text) for text in ("firstFIRST$", "secondSECOND$", "no result.*99$", "lateLATE$")]
        )
    expect(shown.locator(".chosen")).to_contain_text("from the imported log")
    expect(shown.locator(".observed")).to_have_count(0)


def test_an_unlabelled_dialogue_shows_the_agents_last_words(tab):
    shown = episode(tab, "logs", "dialogue/1/claim/1")
    expect(shown.locator("#claims")).to_contain_text("It now leaves on Friday.")
    expect(shown.locator("#checks")).to_contain_text("Nobody has labelled it.")
    expect(tab.page.locator("#evidence")).not_to_contain_text("Evidence: no evidence")


def test_an_errored_verdict_shows_the_reply(tab):
    shown = episode(tab, "logs", f"log-0/1/{LONG_NAME}/1", width=PHONE)
    expect(shown.locator(".chosen h4")).to_have_text(f"{LONG_NAME} error")
    expect(shown.locator(".chosen .said")).to_contain_text("I would rather not say.")


@pytest.mark.parametrize("width", WIDTHS)
def test_a_long_transcript_is_folded_and_marks_what_the_judge_missed(tab, sources, width):
    shown = episode(tab, "logs", f"long/1/{LONG_NAME}/1", width=width)
    steps = shown.locator("#transcript .line")
    expect(steps).to_have_count(151)
    expect(shown.locator("#transcript .line[open]")).to_have_count(0)
    expect(shown.locator(".chosen .warning")).to_contain_text("Cut to fit its window")
    (run,) = sources["logs"].runs.values()
    record = run.verdicts.query("task == 'long' and judge == @LONG_NAME")["record"].item()
    sent = run.verdict(record).calls[-1].sent.messages[-1].text
    dropped = [f"$ cat module_{n}.py" for n in range(149) if n not in (20, 100) and f"of module {n}\n" not in sent]
    assert 50 < len(dropped) < 147
    missed = steps.filter(has=tab.page.locator("[data-amount=all]")).locator(".gist").all_text_contents()
    assert [text for text in missed if "module" in text] == dropped
    shown.get_by_role("button", name="Last test run").click()
    expect(steps.nth(101).locator("pre").last).to_have_text("7 passed in 0.3s")
    expect(steps.nth(101).locator("pre").last).to_be_in_viewport()
    shown.locator("#unseen").select_option(label="sharp")
    expect(shown.locator(".omitted")).to_have_count(0)


def test_a_diff_of_fifty_files_is_folded_and_marks_what_the_judge_missed(tab, sources):
    shown = episode(tab, "wide", "task-0/wide#1/critic/1", width=PHONE)
    files = shown.locator("#diff .file")
    expect(files).to_have_count(50)
    expect(shown.locator("#diff pre")).to_have_count(0)
    expect(files.first.locator("summary")).to_have_text("README+1−1")
    assert 0 < files.locator(".omitted").count() < 50
    shown.locator("#diff").get_by_role("button", name="Unfold all").click()
    expect(shown.locator("#diff pre")).to_have_count(50)
    (run,) = sources["wide"].runs.values()
    sent = run.verdict(run.verdicts.query("judge == 'critic'")["record"].item()).calls[-1].sent.messages[-1].text
    added = shown.locator("#diff pre .added").evaluate_all("all => all.map(line => [line.textContent, line.localName])")
    assert len(added) == 48 * 40 + 2
    assert all((line in sent) == (name == "span") for line, name in added)
