"""How quickly the explorers answer: natively, in the built site and in JupyterLab.

python -m benchmarks.explorers [NAME ...]   # BOOK_SITE names a built site; else one is built
"""

import argparse
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Locator, Page, Route, sync_playwright
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.lab_session import run_in_lab
from booksite import contents, serve
from booksite.__main__ import build
from booksite.browser import find_chromium
from booksite.explorers import runtime
from initlab.explorers import Explorer, Seed, find_all

HERE = Path(__file__).parent
MOVES, SLOW_MOVES = 20, 4
PICTURE = ".initlab-picture svg, .jp-RenderedImage img"
ALL_HAVE_RUN = """() => [...jupyterapp.shell.currentWidget.model.cells]
    .every(cell => cell.executionCount || !cell.sharedModel.source)"""
MATHS_IS_SET = "async () => void await window.MathJax?.startup?.promise"
FLOOR = """
import ipywidgets as widgets

slider, view = widgets.IntSlider(20), widgets.HTML()

def show(_=None):
    view.value = f'<div class="initlab-picture"><svg><circle r="{slider.value}"/></svg></div>'

slider.observe(show, "value")
show()
widgets.VBox([slider, view])
"""
PEER = """
import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import interact

@interact(scale=(1, 40))
def plain(scale=20):
    plt.semilogy((scale / 20) ** np.arange(30))
    plt.show()
"""


def native_ms(explorer: Explorer) -> tuple[float, float]:
    """The time at the defaults, and the worst with one control at an extreme."""

    def best(**values: object) -> float:
        times = []
        for _ in range(1 if explorer.trains and values else 3):
            start = time.perf_counter()
            explorer(**values)
            times.append(time.perf_counter() - start)
        return 1000 * min(times)

    usual = best()
    others = [
        best(**{key: value})
        for key, control in explorer.controls.items()
        for value in control.extremes
        if value != control.default and not isinstance(control, Seed)
    ]
    return usual, max(usual, *others)


def mover(box: Locator) -> Callable[[int], object]:
    """Makes move number n, to and fro: an arrow key on the first slider, or a choice in a menu."""
    sliders = box.get_by_role("slider")
    if not sliders.count():  # JupyterLab keeps the up and down keys for itself
        menu = box.get_by_role("combobox").first.element_handle()
        start = menu.evaluate("menu => menu.selectedIndex")
        return lambda n: menu.select_option(index=start if n % 2 else int(start == 0))
    top = sliders.first.evaluate("s => +(s.value ?? s.ariaValueNow) === +(s.max ?? s.ariaValueMax)")
    keys = ["ArrowLeft", "ArrowRight"] if top else ["ArrowRight", "ArrowLeft"]
    sliders.first.focus()
    return lambda n: box.page.keyboard.press(keys[n % 2])


def redraw_ms(box: Locator, moves: int) -> float:
    """The 95th percentile of the time from a move to the frame after the new picture."""
    box.locator(PICTURE).first.wait_for()
    box.evaluate("box => box.scrollIntoView({block: 'center', behavior: 'instant'})")
    box.evaluate((HERE / "time_redraws.js").read_text("utf-8"))
    move, element, times = mover(box), box.element_handle(), []
    for n in range(moves):
        move(n)
        times.append(element.evaluate("box => box.redrawn"))
    return float(np.percentile(times, 95))


def moves_for(explorer: Explorer) -> int:
    return SLOW_MOVES if explorer.trains else MOVES


def wait_until_live(root: Locator) -> None:
    root.scroll_into_view_if_needed()
    root.and_(root.page.locator("[data-state=ready]")).wait_for()


@contextmanager
def fresh_tab(browser: Browser) -> Iterator[Page]:
    """A tab with an empty cache."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def in_site(browser: Browser, urls: list[str], explorers: dict[str, Explorer]) -> dict[str, float]:
    times = {}
    with fresh_tab(browser) as page:
        for url in tqdm(urls, "In the site", leave=False):
            page.goto(url, wait_until="domcontentloaded")
            for root in page.locator(".explorer").all():
                name = root.get_attribute("data-name") or ""
                if name in explorers:
                    wait_until_live(root)
                    page.evaluate(MATHS_IS_SET)
                    times[name] = redraw_ms(root, moves_for(explorers[name]))
    return times


def in_lab(browser: Browser, explorers: dict[str, Explorer], peer: bool) -> dict[str, float]:
    """If `peer`, also times `interact` with matplotlib, and the least that a widget can do."""
    cells = [f"from initlab.explorers import find_all\nfind_all()[{name!r}]" for name in explorers]
    moves = {name: moves_for(explorer) for name, explorer in explorers.items()}
    if peer:
        cells, moves = [*cells, FLOOR, PEER], moves | {"floor": MOVES, "peer": SLOW_MOVES}
    with fresh_tab(browser) as page, run_in_lab(page, cells):
        page.wait_for_function(ALL_HAVE_RUN)
        times = {}
        for index, name in enumerate(tqdm(moves, "In JupyterLab", leave=False)):
            page.evaluate("i => jupyterapp.shell.currentWidget.content.scrollToItem(i)", index)
            box = page.locator(f".jp-CodeCell[data-windowed-list-index='{index}']")
            times[name] = redraw_ms(box, moves[name])
        return times


def before_python(browser: Browser, url: str) -> tuple[float, float]:
    """With Python held back: the seconds from opening the page until its explorer has answered a
    move, and the milliseconds that each further move takes."""
    with fresh_tab(browser) as page:
        held: list[Route] = []
        page.context.route("**/python.json", lambda route: held.append(route))
        page.goto(url, wait_until="domcontentloaded")
        root = page.locator(".explorer").first
        redraw_ms(root, 1)
        first = float(page.evaluate("performance.now()")) / 1000
        page.evaluate(MATHS_IS_SET)
        further = redraw_ms(root, MOVES)
        for route in held:
            route.abort()
        return first, further


def ready_s(browser: Browser, url: str) -> float:
    """From starting the worker until the page's first explorer is live."""
    with fresh_tab(browser) as page:
        page.add_init_script("""window.Worker = class extends Worker {
            constructor(...args) {
                super(...args);
                const start = performance.now();
                const stop = () => window.startUp ??= performance.now() - start;
                this.addEventListener("message", stop);
            }
        }""")
        page.goto(url)
        wait_until_live(page.locator(".explorer").first)
        return float(page.evaluate("startUp")) / 1000


def bare_s(browser: Browser, url: str) -> float:
    """From starting a worker until Pyodide, as published, has imported NumPy."""
    with fresh_tab(browser) as page:
        page.goto(url)
        script = (HERE / "bare_pyodide.js").read_text("utf-8")
        return float(page.evaluate(script, runtime.NUMPY_ARCHIVE)) / 1000


def added_kb(site: Path, name: str) -> float:
    """The page's whole HTML, its images and ready-made pictures, and the explorers' own files."""
    page, own = site / f"{name}.html", site / "_static" / "explorers"
    html = page.read_text("utf-8")
    named = [file for file in [*site.glob("_images/*"), *own.glob("*.bin")] if file.name in html]
    files = [page, *named, *own.glob("*.js"), *own.glob("*.css")]
    return sum(file.stat().st_size for file in files) / 1e3


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with serve.listen(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


def print_redraws(
    browser: Browser, urls: list[str], explorers: dict[str, Explorer], peer: bool
) -> None:
    with threadpool_limits(1):
        native = {name: native_ms(explorer) for name, explorer in explorers.items()}
    site_ms, lab_ms = in_site(browser, urls, explorers), in_lab(browser, explorers, peer)
    print("| Explorer (ms) | Native | Native, worst | Budget | Site | JupyterLab | Target |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, explorer in explorers.items():
        budget, target = (200, 1000) if explorer.trains else (15, 100)
        (usual, worst), redraws = native[name], f"{site_ms[name]:.0f} | {lab_ms[name]:.0f}"
        print(f"| `{name}` | {usual:.1f} | {worst:.1f} | {budget} | {redraws} | {target} |")
    if peer:
        print(f"| A bare slider that resizes one circle | | | | | {lab_ms['floor']:.0f} | |")
        print(f"| `interact` with one matplotlib line | | | | dead | {lab_ms['peer']:.0f} | |")


def print_loading(browser: Browser, site: Path, url: str, pages: list[str]) -> None:
    front = f"{url}{pages[0]}.html"
    (first, further), ours = before_python(browser, front), ready_s(browser, front)
    with tempfile.TemporaryDirectory() as published, serving(Path(published)) as bare_url:
        runtime.fetch(Path(published))
        bare = bare_s(browser, bare_url)
    weight, heaviest = max((added_kb(site, name), name) for name in pages)
    print("\n| Loading | Measured | Target |\n|---|--:|--:|")
    print(f"| Front page opened and its first move answered, without Python | {first:.1f} s | |")
    print(f"| Each further move without Python | {further:.0f} ms | 100 ms |")
    print(f"| Bare Pyodide with NumPy | {bare:.1f} s | |")
    print(f"| First explorer live | {ours:.1f} s | {bare + 1:.1f} s |")
    print(f"| Front page before Python | {added_kb(site, pages[0]):.0f} kB | 1000 kB |")
    print(f"| Heaviest page before Python (`{heaviest}`) | {weight:.0f} kB | 1000 kB |")


def main(arguments: Sequence[str] = ()) -> None:
    """Time the explorers that are named, or else all of them and the loading."""
    known = find_all()
    parser = argparse.ArgumentParser("python -m benchmarks.explorers", description=main.__doc__)
    choices = [*known, "loading"]
    parser.add_argument("names", nargs="*", choices=choices, metavar="NAME", help="%(choices)s")
    names = parser.parse_args(arguments).names
    explorers = {name: known[name] for name in known if name in (names or known)}

    site = Path(os.environ.get("BOOK_SITE") or build(HERE.parent, []))
    pages = {
        page: re.findall(r'data-name="([\w.]+)"', (site / f"{page}.html").read_text("utf-8"))
        for page in contents.pages(HERE.parent)
        if (site / f"{page}.html").exists()
    }
    with sync_playwright() as playwright, serving(site) as url:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        if explorers:
            urls = [f"{url}{page}.html" for page in pages if explorers.keys() & pages[page]]
            print_redraws(browser, urls, explorers, peer=not names)
        if "loading" in names or not names:
            print_loading(browser, site, url, [page for page in pages if pages[page]])


if __name__ == "__main__":
    main(sys.argv[1:])
