"""Every explorer on a small phone. This Python stands in for the worker, which is slow to start."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from explorers_in_pages import EXPLORERS, OPENING, locate

from initlab.explorers.toolkit import browser as worker
from initlab.explorers.toolkit import page as static

SCREEN = {"width": 390, "height": 664}
WORKER = """window.Worker = class {
    async postMessage({id, name, positions}) {
        const html = await (positions && draw(name, positions));
        this.onmessage({data: {id, html}});
    }
}"""
FAULTS = Path(__file__).with_name("phone_faults.js").read_text("utf-8")


@pytest.fixture(scope="module")
def phone(browser, site, site_url):
    """The front page, with all the book's explorers in the place of its own."""
    html = (site / "chapters/index.html").read_text("utf-8")
    everyone = "".join(static.html(explorer, explorer()) for explorer in EXPLORERS.values())
    own = re.compile(r'<div class="explorer" .*?Reset</a></div></div>', re.DOTALL)
    body = own.sub(lambda _: everyone, html, count=1)
    with browser.new_context(viewport=SCREEN, has_touch=True, is_mobile=True) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.route("**/index.html", lambda route: route.fulfill(body=body))
        page.expose_function("draw", lambda name, positions: worker.draw(name, positions, id))
        page.add_init_script(WORKER)
        page.goto(f"{site_url}chapters/index.html")
        yield page


@pytest.mark.parametrize("name", EXPLORERS)
def test_the_result_is_legible_and_in_sight_and_the_sliders_stay_put(phone, name):
    assert locate(phone, name).evaluate(FAULTS) == []


def test_a_readout_that_grows_and_shrinks_does_not_move_the_sliders(phone, monkeypatch):
    readouts = ["A short readout.", "A much longer one. " * 12]
    monkeypatch.setattr(OPENING, "at", lambda _: replace(OPENING(), readout=readouts.pop()))
    assert locate(phone, OPENING.name).evaluate(FAULTS) == []
    assert not readouts
