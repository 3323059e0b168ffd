"""The report in a real browser."""

import shutil
from urllib.parse import urldefrag

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from result_factory import (
    create_empty,
    create_opinion,
    create_request,
    create_results,
    create_target,
)

from spacy_tbsa.analysis.report import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

JANUARY, MARCH = "2026-01-05", "2026-03-05"
NORTH = {"shop": "North", "day": JANUARY}
SOUTH = {"shop": "South", "day": MARCH}
RESULTS = create_results(
    *[create_target("sound", opinion="clear", stars=5, **NORTH)] * 150,
    create_target("sonido", opinion="claro", language="es", stars=5, **SOUTH),
    *[create_target("Sounds", "negative", "tinny", stars=1, **SOUTH)] * 20,
    *[create_target("battery", "negative", "drains", stars=4, **NORTH)] * 30,
    *[create_opinion("Awful", stars=5, **NORTH)] * 40,
    *[create_request("send a refund", stars=5, **SOUTH)] * 2,
    create_target("strap", shop="", day="", stars=5),
)
OPTIONS = {"by": "shop", "date": "day", "rating": "stars"}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a report, which must then raise no error and request no other file."""
    page = browser.new_page(offline=True)
    path = tmp_path / "report.html"
    events = set()
    for name in ("pageerror", "console", "request"):
        page.on(name, lambda event: events.add(urldefrag(getattr(event, "url", str(event))).url))

    def open_report(results=RESULTS, fragment="", **options):
        write_report(results, path, **options)
        page.goto(f"{path.as_uri()}#{fragment}")
        page.wait_for_selector('main[aria-busy="false"]')
        return page

    yield open_report
    page.close()
    assert events == {path.as_uri()}


def expect_texts(page, selector, expected):
    expect(page.locator(selector)).to_have_text(expected, use_inner_text=True)


def test_it_opens_on_the_answer(open_report):
    page = open_report(**OPTIONS)
    expect_texts(page, "#totals", "244 reviews · 244 findings · mean rating 4.55 ★")
    expect_texts(page, "#fix .name", ["sound", "battery"])
    expect_texts(page, "#fix .figure", ["−0.33 ★", "−0.12 ★"])
    expect(page.locator("#fix li").first).to_contain_text("20 reviews (8.2%), each −4.00 ★")
    expect_texts(page, "#love .name", ["sound", "strap"])
    expect_texts(page, "#requests .name", ["send a refund"])
    expect(page.locator("#changes li").first).to_contain_text("87% of reviews since 2026-03")


def test_without_ratings_complaints_rank_by_reviews_and_never_by_overall(open_report):
    expect_texts(open_report(), "#fix .name", ["battery", "sound"])


def test_every_count_leads_to_that_many_reviews(open_report):
    page = open_report(**OPTIONS)
    links = page.locator("#topics td:not(:last-child) a, .entry .chip:has(b)")
    targets = links.evaluate_all("links => links.map((a) => [a.hash, a.textContent])")
    assert len(targets) > 10
    for fragment, text in targets:
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        expected = "".join(filter(str.isdigit, text))
        expect(page.locator("#sentences h2")).to_contain_text(f" in {expected} review")


def test_an_entry_under_fix_first_opens_on_its_complaints(open_report):
    page = open_report()
    page.click("#fix .name:has-text('sound')")
    page.click("#sentences .more")
    expect_texts(page, "#sentences .target", ["Sounds"] * 20)
    expect_texts(page, "#sentences .opinion", ["tinny"] * 20)
    expect_texts(page, "#targets tbody th", ["sound", "sonido"])
    page.click("#targets a:has-text('sonido')")
    expect_texts(page, "#wordings .name", ["clear"])


def test_filters_survive_reload_and_back_and_the_totals_follow(open_report):
    page = open_report(**OPTIONS)
    page.select_option("#group1", "South")
    expect(page.locator("#totals")).to_contain_text("23 of 244 reviews · 23 findings")
    page.click("#topics a:has-text('sound')")
    page.reload()
    expect_texts(page, "#sentences h2 small", "21 findings in 21 reviews")
    page.select_option("#language", "es")
    expect_texts(page, "#sentences blockquote", ["The sonido is claro."])
    page.go_back()
    expect_texts(page, "#sentences h2 small", "21 findings in 21 reviews")
    expect(page.locator("#language")).to_have_value("")
    expect(page.locator("#group1")).to_have_value("South")


def test_the_trend_and_the_changes_lead_to_their_sentences(open_report):
    page = open_report(**OPTIONS)
    page.click("#trend svg a[aria-label^='2026-03: Complaints']")
    expect_texts(page, "#sentences h2 small", "20 findings in 20 reviews")
    expect(page.locator("#period")).to_have_value("2026-03")
    page.go_back()
    page.click("#changes li:has-text('falling'):has-text('sound') .note a:last-of-type")
    expect_texts(page, "#sentences h2 small", "150 findings in 150 reviews")
    expect_texts(page, "#active a", ["before 2026-03"])


def test_search_finds_sentences_and_works_by_keyboard(open_report):
    page = open_report()
    page.keyboard.type("/A REFUND")
    expect_texts(page, "#sentences .match", ["a refund"] * 2)
    page.keyboard.press("Escape")
    expect(page.locator("#search")).to_have_value("")
    page.focus("#fix .name")
    page.keyboard.press("Enter")
    expect_texts(page, "#selection:focus", "battery")
    page.keyboard.press("Escape")
    expect_texts(page, "#fix :focus", "battery")


def test_ten_groups_are_compared_in_order_and_two_columns_are_both_used(open_report):
    rows = [create_target(stars=str(stars), shop="a") for stars in range(10, 0, -1)]
    page = open_report(create_results(*rows), by=["stars", "shop"])
    expect_texts(page, "#compare-group1 thead bdi", [*map(str, range(1, 11))])
    expect_texts(page, "#compare-group2 thead bdi", ["a"])


def test_a_phone_shows_whole_figures_and_a_link_back(open_report):
    page = open_report(**OPTIONS)
    page.set_viewport_size({"width": 360, "height": 640})
    page.click("#topics a:has-text('strap')")
    expect(page.locator(".breadcrumbs a")).to_be_in_viewport()
    page.click(".breadcrumbs a")
    page.locator("#topics a:has-text('+100')").first.scroll_into_view_if_needed()
    expect(page.locator("#topics a:has-text('+100')")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#topics .scroll").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_the_print_layout_names_the_filters_and_hides_the_controls(open_report):
    page = open_report(fragment="group1=South", **OPTIONS)
    page.emulate_media(media="print")
    expect(page.locator("#search")).to_be_hidden()
    expect_texts(page, "#active a", ["shop: South"])


def download_view(page):
    with page.expect_download() as download:
        page.click("#export")
    return pd.read_csv(download.value.path(), encoding="utf-8-sig", keep_default_na=False)


def test_the_export_holds_the_view_and_no_formula(open_report):
    sentences = ['=SUM(1), "sound" is\ngreat', "\ufeffTwo  spaces, 😀 sound 音 great"]
    sentences += [f"Sound {number}: sound great" for number in range(200)]
    rows = [create_target(sentence=sentence, email="ann@example.org") for sentence in sentences]
    page = open_report(create_results(*rows))
    assert download_view(page)[["topic", "praise_reviews"]].to_numpy().tolist() == [["sound", 202]]
    page.click("#totals a")
    expect(page.locator("#sentences")).to_be_visible()
    exported = download_view(page)
    assert " ".join(exported) == "row topic target label wording sentence"
    assert exported["sentence"].tolist() == [f"'{sentences[0]}", *sentences[1:]]
    assert exported["row"].tolist() == [*range(1, 203)]


def test_every_kind_of_text_stays_text(open_report):
    markup = "</script><!--<script><img src=x onerror=alert(1)>&amp;{{7*7}}\"'"
    row = create_target(markup, opinion="<i>", day=JANUARY, **{markup: markup})
    options = {"by": markup, "date": "day", "title": markup, "topics": {markup: markup}}
    page = open_report(create_results(row), **options)
    page.click("#topics a")
    for selector in ("h1", "#selection", "#sentences .target", "#by-group1 tbody th"):
        expect_texts(page, selector, [markup])
    expect_texts(page, "#sentences .opinion", ["<i>"])
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("dropped", [[], ["review"]])
def test_the_right_occurrences_are_highlighted(open_report, dropped):
    start = "😀 Not happy: the badge," if dropped else "😀 Not happy: the badge, my old app,"
    row = create_target("app", "negative", "bad", f"{start} and this app is bad.")
    page = open_report(create_results(row).drop(columns=dropped), "view=sentences")
    assert page.inner_html("#sentences blockquote") == (
        f'{start} and this <span class="target">app</span> is <span class="opinion">bad</span>.'
    )


def test_results_without_findings_make_a_working_page(open_report):
    page = open_report(create_results(create_empty(stars=3, **NORTH)), **OPTIONS)
    expect_texts(page, "#totals", "1 review · 0 findings · mean rating 3.00 ★")
    page.click("#totals a")
    expect_texts(page, "#sentences h2 small", "0 findings in 0 reviews")
