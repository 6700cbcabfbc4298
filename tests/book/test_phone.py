"""The real book on a phone. test_pages.py checks that each page fits one."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

SCROLLERS = {
    "table": ".pst-scrollable-table-container",
    "code": "div.highlight pre",
    "equation": "div.math mjx-container[display]",
}
# Leaves the box's background alone in sight, around content of a given width.
FILL = """(box, [width, scroll]) => {
  box.innerHTML = `<div style="width: ${width}; height: 60px"></div>`;
  box.scrollLeft = scroll;
  box.dispatchEvent(new Event("scroll"));
}"""


@pytest.fixture
def phone(page, site_url):
    page.set_viewport_size({"width": 390, "height": 800})
    page.route("**/explorers.js*", lambda script: script.fulfill(content_type="text/javascript"))
    page.goto(f"{site_url}chapters/he.html")
    page.locator("[data-more-right]").first.wait_for(state="attached")
    return page


def test_the_drawers_close_after_a_jump(phone):
    phone.locator(".secondary-toggle:visible").click()
    phone.locator("dialog[open] a[href='#what-to-remember']").click()
    expect(phone.locator("dialog[open]")).to_have_count(0)
    expect(phone.locator("#what-to-remember > h2")).to_be_in_viewport(timeout=60_000)

    phone.locator(".primary-toggle:visible").click()
    phone.locator("dialog[open] a.current").click()
    expect(phone.locator("dialog[open]")).to_have_count(0)
    expect(phone.locator("article h1")).to_be_in_viewport(timeout=60_000)


def shaded_sides(box, width, scroll=0):
    box.evaluate(FILL, [width, scroll])
    picture = np.asarray(Image.open(io.BytesIO(box.screenshot())).convert("L"), dtype=int)
    row = picture[len(picture) // 2]
    differs = abs(row - row[len(row) // 2]) > 25
    return {side for side, at in [("left", 4), ("right", -5)] if differs[at]}


def test_what_scrolls_sideways_shows_on_which_side_there_is_more(phone):
    phone.evaluate("document.querySelectorAll('.detour').forEach(fold => fold.open = true)")
    phone.add_style_tag(content="html { scroll-behavior: auto !important }")
    for theme in ("light", "dark"):
        phone.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        for kind, selector in SCROLLERS.items():
            box = phone.locator(f"article {selector}:visible").first
            seen = [shaded_sides(box, *state) for state in [("50%",), ("110%",), ("300%", 9999)]]
            assert seen == [set(), {"right"}, {"left"}], (theme, kind)
