"""The opening explorer: before Python arrives, with a screen reader, and under Back and Forward."""

import gzip
import json
import time
from contextlib import suppress

from explorers_in_pages import OPENING, agree, locate, matches_native, native, positions, view
from playwright.sync_api import Error, expect

from booksite.explorers import ready_made
from initlab.explorers import IntSlider, Panel, Seed, explorer, picture

LONG = 120_000
# Lists what a screen reader would be told: each change of text inside a live region.
LISTEN = """
window.heard = [];
addEventListener("readystatechange", () => new MutationObserver(changes => {
    for (const {target} of changes) {
        const region = target.closest?.(".explorer :is([role=status], [aria-live=polite])");
        if (region) heard.push(region.textContent);
    }
}).observe(document.body, {childList: true, subtree: true}), {once: true, capture: true});
"""
ONCE_BACK = """!location.hash && document.querySelector(".explorer[aria-busy=false]") && [
    window.kept, location.href, +document.querySelector("[name=scale]").value,
    document.querySelector(".explorer-view").innerHTML,
]"""


def caught_up(root):
    expect(root).to_have_attribute("aria-busy", "false", timeout=LONG)
    return view(root)


def test_the_ready_made_pictures_are_those_of_every_single_move():
    @explorer("", alt="", size=IntSlider("Size", 1, 3, default=2), seed=Seed())
    def echo(size, seed):
        return picture(Panel(), readout=f"{size} {seed}")

    seed = echo.controls["seed"].start
    moves = [(0, seed), (2, seed), *((1, seed + presses) for presses in range(4))]
    expected = {f"{size} {seed}": echo(size + 1, seed).html for size, seed in moves}
    assert json.loads(gzip.decompress(ready_made.pack(echo))) == expected


def test_it_answers_before_python_and_hands_over_quietly(page, site_url):
    held = []
    page.context.route("**/python.json", lambda route: held.append(route))
    page.add_init_script(LISTEN)
    page.goto(f"{site_url}chapters/index.html")
    root = locate(page, OPENING.name)
    root.scroll_into_view_if_needed()
    scale, depth = root.get_by_role("slider").all()
    readout = root.locator(".readout").element_handle()
    expect(root).to_have_attribute("data-state", "loading", timeout=LONG)
    assert page.evaluate("heard") == []

    said = []
    for slider, position in [(depth, 0), (depth, OPENING.controls["depth"].start), (scale, 91)]:
        slider.fill(str(position))
        assert agree(caught_up(root), native(root))
        said.append(readout.text_content())
    early = root.locator("svg").element_handle()

    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    expect(root).to_have_attribute("data-state", "ready", timeout=LONG)
    assert early.evaluate("svg => svg.isConnected")
    depth.fill("5")  # two moves from the start, which only Python can draw
    assert matches_native(root)
    assert readout.evaluate("readout => readout.isConnected")
    heard = [words for words in page.evaluate("heard") if "slow to arrive" not in words]
    assert heard == [*said, readout.text_content()]
    assert page.problems == []


def test_back_and_forward_bring_back_the_picture(browser, chromium, site_url):
    # Playwright turns off the cache that keeps whole pages alive for Back.
    off = ["--disable-back-forward-cache"]
    with browser.browser_type.launch(executable_path=chromium, ignore_default_args=off) as caching:
        page = caching.new_page()
        page.set_default_timeout(LONG)
        page.goto(f"{site_url}chapters/index.html?{OPENING.name}.scale=2")
        root = locate(page, OPENING.name)
        scale, depth = root.get_by_role("slider").all()
        assert OPENING.controls["scale"].at(positions(root)["scale"]) == 2
        linked, linked_view = (page.url, positions(root)), caught_up(root)

        page.locator("article h2 a.headerlink").first.evaluate("link => link.click()")
        scale.fill(str(OPENING.controls["scale"].start))
        depth.fill("5")
        root.get_by_role("button").click()
        moved = page.url, positions(root)
        assert "#" in page.url and "scale" not in page.url and matches_native(root)

        for travel, (address, controls) in [(page.go_back, linked), (page.go_forward, moved)]:
            travel()
            expect(scale).to_have_value(str(controls["scale"]), timeout=LONG)
            assert (page.url, positions(root)) == (address, controls)
            assert matches_native(root)

        # Away, Back into the kept page, and Back again within it.
        page.evaluate("void (onpageshow = event => { kept = event.persisted; history.back() })")
        page.goto(f"{site_url}_static/explorers/explorers.css")
        # Playwright loses sight of a page that comes out of that cache, so ask Chromium itself.
        session = page.context.new_cdp_session(page)
        session.send("Runtime.evaluate", {"expression": "history.back()"})
        for _ in range(LONG // 250):
            time.sleep(0.25)
            with suppress(Error):  # between the two pages
                question = {"expression": ONCE_BACK, "returnByValue": True}
                if answer := session.send("Runtime.evaluate", question)["result"].get("value"):
                    break
        assert answer[:3] == [True, linked[0], linked[1]["scale"]]
        assert agree(answer[3], linked_view)
