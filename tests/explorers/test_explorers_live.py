"""The explorers of the built book, in Chromium."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from explorers_in_pages import (
    EXPLORERS,
    OPENING,
    WITH_EXPLORERS,
    locate,
    matches_native,
    names_in,
    positions,
    settled,
    status,
    view,
)
from support import PAGES

from initlab.explorers import Choice, Seed, Stops


@pytest.fixture
def sample(site, site_url):
    """A quick explorer with the most kinds of control: (address, explorer, a slider's name)."""
    placed = [(page, EXPLORERS[name]) for page in WITH_EXPLORERS for name in names_in(site, page)]
    placed = [pair for pair in placed if pair[1] is not OPENING]  # which starts without Python
    name, explorer = min(
        placed, key=lambda pair: (pair[1].trains, -len(set(map(type, pair[1].controls.values()))))
    )
    slider = next(key for key, control in explorer.controls.items() if isinstance(control, Stops))
    return f"{site_url}{name}.html", explorer, slider


def visit(page, address, explorer):
    page.goto(address)
    root = locate(page, explorer.name)
    root.scroll_into_view_if_needed()
    return root


def far_end(control):
    return 0 if control.start > len(control.values) / 2 else len(control.values) - 1


def test_every_explorer_is_on_a_page(site):
    assert {name for page in PAGES for name in names_in(site, page)} == set(EXPLORERS)


@pytest.mark.parametrize("chapter", WITH_EXPLORERS)
def test_every_control_changes_the_picture_as_it_does_natively(page, site, site_url, chapter):
    page.goto(f"{site_url}{chapter}.html")
    assert names_in(site, chapter)
    for name in names_in(site, chapter):
        root = locate(page, name)
        root.scroll_into_view_if_needed()
        explorer, agrees = EXPLORERS[name], {}
        for key, control in explorer.controls.items():
            settled(root)
            before = root.locator("svg").inner_html()
            field = root.get_by_label(control.label, exact=True)
            if isinstance(control, Seed):
                field.click()
            elif isinstance(control, Choice):
                default = explorer().svg
                other = next(v for v in control.values if explorer(**{key: v}).svg != default)
                field.select_option(label=other)
            else:
                step = 1 if far_end(control) else -1
                target = control.start + step if explorer.trains else far_end(control)
                field.fill(str(target))
                shown = field.locator("xpath=../output").inner_text()
                assert shown == control.texts[target]
            agrees[key] = matches_native(root)
            assert root.locator("svg").inner_html() != before, f"{name}: {key} changes nothing"
            root.get_by_text("Reset", exact=True).click()
        agrees["the defaults"] = matches_native(root)
        # Training can be chaotic, and then the browser's rounding gives another run.
        least = len(agrees) / 2 if explorer.trains else len(agrees)
        assert sum(agrees.values()) >= least, f"{name} matches its native picture at {agrees}"
    assert page.problems == []


def test_python_waits_until_an_explorer_comes_into_view(page, sample):
    address, explorer, _ = sample
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.route("**/explorers.css*", lambda route: route.fulfill(body=".explorer{margin-top:300vh}"))
    page.goto(address, wait_until="networkidle")
    assert not [url for url in requests if "worker.js" in url or "pyodide" in url]
    root = locate(page, explorer.name)
    root.scroll_into_view_if_needed()
    settled(root)
    assert len(page.workers) == 1


def test_a_move_made_while_loading_is_honoured_and_the_latest_move_wins(page, sample):
    address, explorer, key = sample
    held = []
    page.context.route("**/python.json", lambda route: held.append(route))
    root = visit(page, address, explorer)
    first, slider = view(root), root.locator(f"[name={key}]")
    slider.fill(str(far_end(explorer.controls[key])))
    assert "Loading Python" in status(root) and view(root) == first
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    assert matches_native(root)
    assert view(root) != first

    slider.evaluate("""slider => {
        window.redraws = 0;
        const count = all => redraws += all.filter(c => c.addedNodes[0]?.tagName === "svg").length;
        const picture = slider.closest(".explorer").querySelector(".initlab-picture");
        new MutationObserver(count).observe(picture, {childList: true});
        for (let move = 0; move <= 100; move++) {
            slider.value = move < 100 ? move % slider.max : 1;
            slider.dispatchEvent(new Event("input"));
        }
    }""")
    assert matches_native(root)
    assert positions(root)[key] == 1 and 1 <= page.evaluate("redraws") <= 2


def test_mouse_touch_and_keyboard_move_a_slider(browser, sample):
    address, explorer, key = sample
    with browser.new_context(has_touch=True, viewport={"width": 390, "height": 800}) as context:
        context.set_default_timeout(60_000)
        root = visit(context.new_page(), address, explorer)
        slider, last = root.locator(f"[name={key}]"), len(explorer.controls[key].values) - 1
        left, right = ({"x": x, "y": 15} for x in (2, slider.bounding_box()["width"] - 2))
        slider.drag_to(slider, source_position=left, target_position=right)
        assert positions(root)[key] == last
        dragged = settled(root)
        slider.tap(position=left)
        assert positions(root)[key] == 0 and settled(root) != dragged
        slider.press("ArrowRight")
        assert positions(root)[key] == 1
        assert matches_native(root)


def test_a_link_restores_the_controls(page, sample):
    address, explorer, key = sample
    root = visit(page, address, explorer)
    root.locator(f"[name={key}]").fill(str(far_end(explorer.controls[key])))
    for button in root.locator("button").all():
        button.click()
    for menu in root.locator("select").all():
        menu.press("End")
    link, moved = page.url, positions(root)
    text = explorer.controls[key].texts[moved[key]]
    assert parse_qs(urlsplit(link).query)[f"{explorer.name}.{key}"] == [text]
    page.goto("about:blank")
    page.goto(link)
    assert positions(root) == moved
    assert matches_native(root)
    root.get_by_text("Reset", exact=True).click()
    assert page.url == address


@pytest.mark.parametrize("value", ["1e99", "-1e99", "NaN", "", "print(1)", "<b>bold</b>"])
def test_a_link_with_values_that_no_control_offers_is_ignored(page, sample, value):
    address, explorer, _ = sample
    keys = [f"{explorer.name}.{key}" for key in [*explorer.controls, "unknown"]]
    query = urlencode(dict.fromkeys([*keys, "name", "pyodide"], value))
    page.goto(f"{address}?{query}")
    root = locate(page, explorer.name)
    assert positions(root) == {key: control.start for key, control in explorer.controls.items()}
    assert page.problems == []


def test_an_explorer_that_trains_shows_its_progress(page, site, site_url):
    chapter, explorer = next(
        (chapter, EXPLORERS[name])
        for chapter in WITH_EXPLORERS
        for name in names_in(site, chapter)
        if EXPLORERS[name].trains
    )
    root = visit(page, f"{site_url}{chapter}.html", explorer)
    settled(root)
    root.locator("progress").evaluate("""bar => {
        window.seen = [];
        new MutationObserver(() => bar.checkVisibility() && seen.push(bar.value))
            .observe(bar, {attributes: true});
    }""")
    root.locator("button").click()
    settled(root)
    assert any(0 < share < 1 for share in page.evaluate("seen"))
    assert not root.locator("progress").is_visible()


def assert_frozen(root, explorer, advice):
    root.get_by_text(advice).wait_for()
    assert root.get_by_role("img", name=explorer.alt).is_visible()
    assert positions(root) == {key: control.start for key, control in explorer.controls.items()}
    assert root.locator(".explorer-controls :enabled:not(option)").count() == 0


def test_from_a_file_the_picture_stays(page, site, site_url, sample):
    address, explorer, _ = sample
    root = visit(page, (site / address.removeprefix(site_url)).as_uri(), explorer)
    assert_frozen(root, explorer, "Serve the book")


def test_without_scripts_the_picture_stays(browser, sample):
    address, explorer, _ = sample
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address)
        assert_frozen(locate(page, explorer.name), explorer, "need JavaScript")


@pytest.mark.parametrize(
    "file", ["worker.js", "pyodide.mjs", "*.wasm", "python_stdlib.zip", "numpy*", "initlab.zip"]
)
def test_when_a_file_is_missing_the_picture_stays(page, sample, file):
    address, explorer, key = sample
    page.context.route(f"**/{file}", lambda route: route.fulfill(status=404))
    control = explorer.controls[key]
    root = visit(
        page, f"{address}?{explorer.name}.{key}={control.texts[far_end(control)]}", explorer
    )
    assert_frozen(root, explorer, "Python did not load")


def test_python_can_come_from_a_cdn(page, site, site_url, sample):
    """The stand-in is another origin on this machine, laid out as Pyodide's CDN is."""
    address, explorer, key = sample
    cdn = site_url.replace("127.0.0.1", "localhost") + "cdn/"
    (files,) = site.glob("_static/explorers/pyodide-*")
    (numpy,) = files.glob("numpy*")
    sources = {"pyodide": cdn, "numpy": f"{files.name}/{numpy.name}"}

    def serve(route):
        name = route.request.url.removeprefix(cdn)
        assert "numpy" not in name
        body = (files / name).read_bytes()
        kind = "application/wasm" if name.endswith(".wasm") else "text/javascript"
        route.fulfill(body=body, content_type=kind, headers={"Access-Control-Allow-Origin": "*"})

    page.context.route("**/python.json", lambda route: route.fulfill(json=sources))
    page.context.route(f"{cdn}*", serve)
    root = visit(page, address, explorer)
    root.locator(f"[name={key}]").fill(str(far_end(explorer.controls[key])))
    assert matches_native(root)
    assert page.problems == []
