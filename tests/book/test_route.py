"""The one-hour route and the one-page summary, in the real book."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import ROOT

from booksite import route

STOPS = route.stops(ROOT)
OFF_THE_LINE = "details, .cell, div.math, nav, #things-to-change, #exercises"


def article(site, name):
    return BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser").article


def test_the_route_goes_from_the_front_page_through_both_rules_to_xor():
    assert [stop.removeprefix("chapters/") for stop in STOPS] == [
        "index",
        "network",
        "xavier",
        "he",
        "xor",
    ]


def test_the_route_can_be_read_in_forty_minutes_at_150_words_a_minute(site):
    words = 0
    for stop in STOPS:
        text = article(site, stop)
        captions = [str(caption.text) for caption in text.select("figcaption:not(details *)")]
        for aside in text.select(OFF_THE_LINE):
            aside.extract()
        prose = re.sub(r"\\\(.*?\\\)", "x", " ".join([text.text, *captions]), flags=re.DOTALL)
        words += len(re.findall(r"\S*\w\S*", prose))
    assert 3000 < words < 40 * 150


def test_the_signposts_lead_through_every_stop_to_the_summary(page, site_url):
    page.route("**/explorers.js*", lambda script: script.fulfill(content_type="text/javascript"))
    page.goto(f"{site_url}{STOPS[0]}.html")
    for number, following in enumerate([*STOPS[1:], "chapters/summary"], start=1):
        expect(page.locator(".route [aria-current=step]")).to_have_text(str(number))
        page.locator(".route-next a").click()
        page.wait_for_url(f"{site_url}{following}.html")
    marks = page.locator(".bd-links a").evaluate_all(
        "links => links.filter(a => getComputedStyle(a, '::after').display == 'block')"
        ".map(a => a.href)"
    )
    assert marks == [f"{site_url}{stop}.html" for stop in STOPS]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_summary_prints_on_one_page(page, site_url, paper):
    page.goto(f"{site_url}chapters/summary.html")
    page.evaluate("async () => { await MathJax.startup.promise; await document.fonts.ready }")
    margins = dict.fromkeys(["top", "right", "bottom", "left"], "13mm")
    assert re.findall(rb"/Count (\d+)", page.pdf(format=paper, margin=margins)) == [b"1"]
