"""Search in the real book, in Chromium."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import PAGES

from booksite.search.maths import without_tex
from booksite.search.records import words_for

FIRST_RESULTS = {
    "Kaiming": "he.html#he-s-rule",
    "He initialisation": "he.html#he-s-rule",
    "Glorot": "xavier.html#xavier-s-rule",
    "vanishing gradient": "index.html#starting-weights",
    "exploding gradients": "index.html#starting-weights",
    "dying ReLU": "he-training.html#when-channels-die",
    "NaN loss": "your-network.html#is-my-model-healthy",
    "which initialization should I use?": "index.html#which-rule-to-use",
    "μP": "width.html#a-rate-for-each-layer",
    "warmup": "transformers.html#what-warm-up-cures",
    "LoRA init": "fine-tuning.html#adapters-one-random-factor-one-zero",
    "bias init": "fine-tuning.html#the-output-bias",
    "ortogonal": "finite-width.html#orthogonal-weights",
    "orthog": "finite-width.html#orthogonal-weights",
}
NOT_INDEXED = ["xlabel", "subplots", "allclose", "mathbb", "varepsilon", "banana", "?!"]


def search(page, query):
    """Type into the field that has the focus, and return the links to the results."""
    page.locator("input:focus").fill(query)
    expect(page.locator(".search-results > p")).to_contain_text(f"“{query}”", timeout=60_000)
    return page.locator(".search-results a")


def test_the_words_that_people_use_lead_to_the_right_section(page, site_url):
    page.goto(f"{site_url}search.html?q=softsign")
    assert "softsign" in page.locator(".search-results mark").first.inner_text().lower()
    first = {query: search(page, query).first.get_attribute("href") for query in FIRST_RESULTS}
    assert first == {query: f"{site_url}chapters/{to}" for query, to in FIRST_RESULTS.items()}
    assert [query for query in NOT_INDEXED if search(page, query).count()] == []

    assert search(page, "LSUV banana").count() > 0
    expect(page.locator(".search-results > p")).to_contain_text("No section has all")
    search(page, "<img src=x> layer")
    assert page.locator(".search-results img").count() == 0
    shown = search(page, "variance").count()
    page.get_by_role("button", name="More results").click()
    expect(page.locator(".search-results a")).to_have_count(2 * shown, timeout=60_000)
    assert page.url.endswith("?q=variance")
    assert page.problems == []


def test_the_keyboard_leads_to_a_line_of_code(page, site_url):
    page.goto(f"{site_url}chapters/bibliography.html")
    page.keyboard.press("Control+k")
    search(page, "variance")
    page.get_by_role("button", name="More results").press("Enter")
    page.locator(".search-results a:focus").press("Escape")
    expect(page.locator("#pst-search-dialog")).to_be_hidden()
    page.keyboard.press("Control+k")
    search(page, "leaky relu pytorch")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/your-network.html#*")
    expect(page.locator(":target")).to_have_text(re.compile(r"^nn\.init\.kaiming_normal_.*a=0.25"))
    page.evaluate("async () => { await MathJax.startup.promise }")
    expect(page.locator(":target")).to_be_in_viewport(timeout=60_000)


def test_a_result_on_the_same_page_opens_its_fold_on_a_phone(page, site_url):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{site_url}chapters/network.html")
    hidden = page.locator("details.solution > p:not(:has(.math))").last
    words = re.findall("[a-z]{5,}", hidden.text_content())
    page.locator(".search-button__button:visible").first.click()
    first = search(page, " ".join(words)).first
    expect(first).to_be_in_viewport(ratio=1)
    first.click()
    expect(page.locator("#pst-search-dialog")).to_be_hidden()
    expect(hidden).to_be_in_viewport(timeout=60_000)


def test_a_page_opened_from_a_file_says_why_search_fails(page, site):
    page.goto(f"{(site / 'search.html').as_uri()}?q=variance")
    assert "web server" in page.locator(".search-results > p:not(:empty)").inner_text()


@pytest.mark.parametrize("name", [name for name in PAGES if words_for(name)])
def test_every_place_in_the_list_of_words_exists(site, name):
    page = BeautifulSoup((site / f"{name}.html").read_text("utf-8"), "html.parser")
    for place in words_for(name):
        anchor, _, phrase = place.partition(" ")
        section = page.select_one(f"section#{anchor}, details.detour > #{anchor}")
        assert section and phrase in section.text, place


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"\sqrt{2/n_\text{in}}", "√(2/n_in)"),
        (r"\tfrac12 \operatorname{Var}[w] \approx \sigma^2", "1/2 Var[w] ≈ σ²"),
        (r"w^{(i+1)}_{jk}", "w^(i+1)_jk"),
        (r"\frac{a + b}{c}\,\big|", "(a + b)/c|"),
    ],
)
def test_maths_is_indexed_as_plain_text(tex, text):
    assert without_tex(tex) == text
