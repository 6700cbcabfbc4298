"""The real book, read in Chromium."""

import re
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import PAGES, ROOT, prose

from booksite.contents import notebook_names

TYPICAL = "chapters/xavier"  # it has figures, checks and solutions
RAW_MYST = r"\{(eval|eq|numref|cite[:\w]*|ref|doc|code-cell)\}|:::|^\([\w-]+\)=|\$\$ *\(|\.md[#)]"
RAW_MYST += r"|```\{|\\url|\{\{ "
RAW_MATHS = """article => {
  const text = article.cloneNode(true);
  text.querySelectorAll("pre, code, style, mjx-container").forEach(node => node.remove());
  return text.textContent.match(/.{0,30}(\\$|\\\\[a-zA-Z(\\[]).{0,30}/g) ?? [];
}"""
UNFOLD = "document.querySelectorAll('article details').forEach(fold => fold.open = true)"
# Each figure, and how many pixels the page gives it.
FIGURES = """() => [...document.querySelectorAll("article img.for-light")]
  .map(image => [image.getAttribute("src"), image.alt, image.width])"""
SHADED_IF_IT_SCROLLS = """() => [...document.querySelectorAll("article *:not(svg *, mjx-math *)")]
  .filter(box => box.checkVisibility() && box.tagName != "TEXTAREA")
  .map(box => [box.scrollWidth - box.clientWidth, getComputedStyle(box)])
  .filter(([, style]) => style.overflowX == "auto")
  .every(([hidden, style]) => hidden > 1 == style.backgroundImage.includes("gradient"))"""
SMALLEST_TEXT = 7  # pixels, on a screen 390 wide


def smallest_text(figure):
    """The size of a figure's smallest label, as a share of its width."""
    drawing = figure.read_text("utf-8")
    points = [100 * float(scale) for scale in re.findall(r"scale\(([\d.]+) -\1\)", drawing)]
    return min(points, default=float("inf")) / float(re.search(r'width="([\d.]+)pt"', drawing)[1])


def read(page, url):
    page.goto(url)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")


@pytest.fixture(scope="module")
def library(site):
    return BeautifulSoup((site / "chapters/library.html").read_text("utf-8"), "html.parser")


def test_the_root_leads_to_the_first_page(page, site_url):
    page.goto(site_url)
    page.wait_for_url(f"{site_url}{PAGES[0]}.html")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_loads_cleanly_and_fits_a_phone(page, site, site_url, name):
    read(page, f"{site_url}{name}.html")
    page.evaluate(UNFOLD)
    expect(page.locator("article h1")).to_have_count(1)
    assert page.locator("article").evaluate(RAW_MATHS) == []
    # MathJax shows a command that it does not know in red.
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents() == []
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []
    for width in (1440, 360, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(f"document.documentElement.scrollWidth <= {width}", timeout=10_000)
    page.wait_for_function(SHADED_IF_IT_SCROLLS)
    for source, alt, width in page.evaluate(FIGURES):
        assert width * smallest_text(site / "chapters" / source) >= SMALLEST_TEXT, alt
    assert page.problems == []


def test_the_library_page_shows_no_default_as_an_address_in_memory(site):
    assert not re.search(r"0x[0-9a-f]{6}", (site / "chapters/library.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "returned", "lesson"),
    [
        ("initializers.he", "→ Rule", "he.html#the-rule"),
        ("theory.gain", "→ float", "any-activation.html#the-gain"),
        ("diagnose", "→ Report", "your-network.html#is-my-model-healthy"),
        ("datasets.Dataset.standardized", "→ Dataset", None),
        ("datasets.Dataset.batches", "→ Iterator[tuple[array, array]]", None),
        ("notebook.progress_steps", "→ ContextManager[function]", None),
        ("experiments.xor.Rate.interval", ": tuple[float, float]", None),
    ],
)
def test_the_library_page_says_what_is_returned_and_where_it_is_taught(
    library, name, returned, lesson
):
    heading = library.find(id=f"initlab.{name}")
    assert heading.text.removesuffix("#").endswith(returned)
    if lesson:
        assert heading.find_next("dd").select(f"a[href='{lesson}']")


def test_links_within_the_book_lead_somewhere(site):
    files = [site / f"{name}.html" for name in PAGES]
    pages = {path: BeautifulSoup(path.read_text("utf-8"), "html.parser") for path in files}
    ids = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in pages.items()}
    for path, soup in pages.items():
        for link in soup.select("article a[href]:not([href*=':'])"):
            url = urlsplit(link["href"])
            target = (path.parent / url.path).resolve() if url.path else path
            known = {"", *ids.get(target, ())} if target.is_file() else ()
            assert unquote(url.fragment) in known, f"{path.name}: {link['href']}"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_figures_follow_the_readers_theme(page, site_url, theme):
    page.emulate_media(color_scheme=theme)
    read(page, f"{site_url}{TYPICAL}.html")
    shown = page.locator("article figure img:visible")
    assert shown.count() > 0
    for image in shown.all():
        assert image.get_attribute("src").endswith(".dark.svg") == (theme == "dark")


def test_the_copy_button_copies_the_cell(page, site_url):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    read(page, f"{site_url}{TYPICAL}.html")
    cell = page.locator(".cell_input:visible").first
    cell.hover()
    cell.locator("button.copybtn").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.strip() == cell.locator("pre").inner_text().strip()


@pytest.mark.parametrize("kind", ["solution", "check"])
def test_a_fold_opens_from_the_keyboard(page, site_url, kind):
    read(page, f"{site_url}{TYPICAL}.html")
    fold = page.locator(f"details.{kind}:visible").first
    content = fold.locator("> summary + *")
    expect(content).to_be_hidden()
    fold.locator("> summary").press("Enter")
    expect(content).to_be_visible()


def test_the_menu_opens_on_a_phone(page, site_url):
    page.set_viewport_size({"width": 360, "height": 800})
    read(page, f"{site_url}{PAGES[-2]}.html")
    page.locator(".primary-toggle:visible").click()
    page.locator(".bd-sidebar-primary a[href$='bibliography.html']").click()
    expect(page.locator("article h1")).to_contain_text("Bibliography")


def test_the_download_button_gives_the_notebook(page, site_url):
    read(page, f"{site_url}{TYPICAL}.html")
    expect(page.locator(".btn-download-notebook-button")).to_have_attribute("download", "")
    page.get_by_label("Download this page").click()
    with page.expect_download() as download:
        page.locator(".btn-download-notebook-button").click()
    nbformat.validate(nbformat.read(download.value.path(), as_version=4))


@pytest.mark.parametrize("name", PAGES)
def test_a_download_has_the_pages_code_and_no_myst(site, name):
    notebook = nbformat.read(site / "_sources" / f"{name}.ipynb", as_version=4)
    nbformat.validate(notebook)
    source = (ROOT / f"{name}.md").read_text("utf-8")
    cells = [cell for cell in notebook.cells if "exercise" not in cell.metadata.get("tags", ())]
    code = [cell.source for cell in cells if cell.cell_type == "code"][1:]
    code = [re.sub("^%%check.*\n", "", cell) for cell in code if not cell.startswith("%%text")]
    assert len(code) == source.count("```{code-cell}")
    assert all(cell in source for cell in code)
    text = re.sub(r"(?<![}`])`[\w/.-]+`", "", prose(notebook))
    assert re.findall(f".*(?:{RAW_MYST}).*", text, re.MULTILINE) == []


def test_links_between_the_notebooks_lead_to_a_heading(site):
    paths = [site.parent / "notebooks" / name for name in notebook_names(ROOT).values()]
    texts = {path.name: prose(nbformat.read(path, as_version=4)) for path in paths}
    for name, text in texts.items():
        for target, anchor in re.findall(r"\]\(([\w-]+\.ipynb)?(?:#(\S+?))?\)", text):
            headings = re.findall("^#+ (.*)", texts[target or name], re.MULTILINE)
            ids = {heading.replace("`", "").replace(" ", "-") for heading in headings}
            assert unquote(anchor) in {"", *ids}, f"{name}: {target}#{anchor}"
