"""The exercises of the built book, in Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from initlab.exercises import EXERCISES

HE = EXERCISES["he_init"]
FRONT, FIRST = "chapters/index.html", EXERCISES["draw_weights"]  # quick, for it has little maths
HALF = HE.solution.replace("2 /", "1 /")
MARKUP = "</textarea><img src=x onerror=\"document.title='ran'\">"
NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"


class Turn:
    """One exercise, as a reader uses it."""

    def __init__(self, page, name=FIRST.name):
        self.root = page.get_by_role("group", name=f"Exercise: {name}")
        self.editor = self.root.get_by_label(f"Your code for {name}")
        self.status = self.root.get_by_role("status")
        self.printed = self.root.get_by_label("What your code printed")

    def press(self, button):
        self.root.get_by_role("button", name=button).click()

    def answer(self, code):
        self.editor.fill(code)
        self.editor.press("Control+Enter")
        self.root.and_(
            self.root.page.locator(":not([data-state=loading], [data-state=running])")
        ).wait_for(timeout=180_000)
        return self.status.inner_text()


def own_workers(page):
    return [worker for worker in page.workers if "/exercises/" in worker.url]


def test_a_reader_tries_fails_stops_a_loop_and_succeeds(page, site_url):
    page.goto(f"{site_url}chapters/he.html")
    turn = Turn(page, HE.name)
    turn.root.scroll_into_view_if_needed()
    assert not own_workers(page)
    assert "your variance is half of what it should be" in turn.answer(HALF)
    first = own_workers(page)
    assert Turn(page, "gain").answer(EXERCISES["gain"].solution).startswith("Right.")

    said = turn.answer(f"print({MARKUP!r})\nraise ValueError({MARKUP!r})")
    assert "Line 2: raise" in said and f"ValueError: {MARKUP}" in said
    assert turn.printed.inner_text().strip() == MARKUP and turn.root.locator("img").count() == 0
    assert own_workers(page) == first  # ordinary runs share one Python

    turn.answer("import numpy as np\nnp.isclose = lambda a, *b, **c: np.ones(len(a), bool)")
    assert "half of what it should be" in turn.answer(HALF)

    turn.editor.fill("print('begun')\nwhile True: pass")
    turn.press("Run")
    expect(turn.printed).to_have_text("begun", timeout=60_000)
    explorer = page.locator(".explorer").first
    picture = explorer.locator(".explorer-view").inner_html()
    explorer.locator("input").first.press("End")
    explorer.and_(page.locator("[data-state=ready][aria-busy=false]")).wait_for(timeout=180_000)
    assert explorer.locator(".explorer-view").inner_html() != picture
    turn.press("Stop")
    expect(turn.status).to_contain_text("Stopped")
    assert turn.answer(HE.solution).startswith("Right.")
    assert page.problems == []


@pytest.fixture
def without_python(page):
    """For what needs none, since starting it takes seconds."""
    page.context.route("**/python.json", lambda route: route.fulfill(status=404))
    return page


def test_code_is_kept_and_never_taken_from_the_address(without_python, site_url):
    page = without_python
    offered = "&".join(f"{key}={quote('print(1)')}" for key in [FIRST.name, "code"])
    page.goto(f"{site_url}{FRONT}?{offered}#{offered}")
    turn = Turn(page)
    expect(turn.editor).to_have_value(FIRST.starter)
    assert "Python did not load" in turn.answer(MARKUP)
    page.reload()
    expect(turn.editor).to_have_value(MARKUP)
    assert turn.root.locator("img").count() == 0
    turn.press("Start again")
    expect(turn.editor).to_have_value(FIRST.starter)
    page.reload()
    turn.press("Bring my code back")
    expect(turn.editor).to_have_value(MARKUP)


def test_the_editor_indents_and_lets_go_even_without_storage(without_python, site_url):
    page = without_python
    page.goto(f"{site_url}{FRONT}")
    page.evaluate(NO_STORAGE)
    turn, run = Turn(page), Turn(page).root.get_by_role("button", name="Run")
    turn.editor.press("Tab")
    expect(run).to_be_focused()
    turn.editor.fill("")
    page.keyboard.type("def f():\nif 1:  # yes\nx\n")
    for key in ["Backspace", "y", "Enter", "z", "Shift+Tab", "Tab", "Tab", "Escape", "Tab"]:
        page.keyboard.press(key)
    expect(turn.editor).to_have_value("def f():\n    if 1:  # yes\n        x\n    y\n        z")
    expect(run).to_be_focused()
    expect(turn.root.get_by_role("alert")).to_contain_text("not keeping your code")


@pytest.mark.parametrize(
    ("scripts", "advice"), [(False, "turn on JavaScript"), (True, "make book")]
)
def test_where_nothing_can_run_the_exercise_still_reads(browser, site, scripts, advice):
    with browser.new_context(java_script_enabled=scripts) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto((site / FRONT).as_uri())
        turn = Turn(page)
        turn.root.get_by_text("Solution").click()
        expect(turn.status).to_contain_text(advice)
        expect(turn.editor).to_be_hidden()
        expect(turn.root.locator("pre:visible")).to_have_text([FIRST.starter, FIRST.solution])
