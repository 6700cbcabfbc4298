"""What one build of the tiny book yields."""

import json
import re
import shutil
import subprocess
import zipfile

import nbformat
import pytest
from support import missing, prose
from tiny_book import TinyBook

from booksite import contents
from booksite.notebooks.bundle import WHEEL, ZIP
from booksite.notebooks.cells import COLLAPSED
from initlab import palette

SITE, REPOSITORY = "https://example.org/book", "https://example.org/me/book"  # never visited


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = TinyBook(tmp_path_factory.mktemp("book"))
    done = book.build(BOOK_URL=SITE, BOOK_REPOSITORY=REPOSITORY)
    assert done.returncode == 0, done.stdout
    assert done.ran == {"sums", "seed"}
    return book


def download(book, name):
    return nbformat.read(book.site / "_sources" / "chapters" / f"{name}.ipynb", as_version=4)


def numbered(book, name):
    return nbformat.read(book.folder / "_build" / "notebooks" / f"{name}.ipynb", as_version=4)


def test_there_is_a_page_for_each_entry_and_no_other(book):
    built = {f"chapters/{page.stem}" for page in book.site.glob("chapters/*.html")}
    assert built == set(contents.pages(book.folder))


def test_captions_are_numbered_and_hold_the_values_of_their_moment(book):
    article = book.article("sums")
    assert "Figure 1.1 The variance reaches 100." in " ".join(article.figcaption.text.split())
    assert "Table 1.1 Recorded Beyond Figure 1.1 comes 1000." in article.caption.text
    assert "equation (1.1) and Figure 1.1" in book.article("index").text


def test_a_figure_has_alt_text_and_a_twin_in_dark_neutrals(book):
    light, dark = book.article("sums").select("figure img")
    assert light["alt"] == dark["alt"] == "A rising line."
    light, dark = ((book.site / "chapters" / i["src"]).read_text("utf-8") for i in (light, dark))
    for colour, swapped in palette.DARK.items():
        assert colour in light and colour not in dark and swapped in dark
    assert palette.XAVIER in dark


def test_no_progress_bar_is_left(book):
    assert "it/s" not in book.article("sums").text


def test_checks_and_solutions_are_folded(book):
    check = book.article("seed").select_one("details.check:not([open])")
    assert check.summary.text == "Checked: One and one are two."
    solution = book.article("sums").select_one("details.solution:not([open])")
    assert "It shrinks" in solution.text and "0.001" in solution.text


def test_a_detour_is_folded_and_a_link_to_it_leads_inside(book):
    detour = book.article("sums").select_one("details.detour:not([open])")
    assert detour.summary.text == "Detour: unequal terms"
    assert "add too" in detour.select_one("#detour-unequal-terms").text
    assert "Things to change" not in detour.text
    assert book.article("index").select('a[href="sums.html#detour-unequal-terms"]')
    (heading,) = (c for c in numbered(book, "01-sums").cells if c.source.startswith("## Detour"))
    assert heading.metadata[COLLAPSED]


def test_a_rebuild_leaves_no_old_file_of_the_search_index(book):
    old = book.site / "pagefind" / "index" / "old.pf_index"
    old.touch()
    assert book.build(BOOK_URL=SITE, BOOK_REPOSITORY=REPOSITORY).ran == set()
    assert not old.exists() and list(old.parent.iterdir())
    words = set(json.loads((book.site / "pagefind" / "vocabulary.json").read_text("utf-8")))
    assert {"independence", "shrinks", "fans"} <= words
    assert not {"xlabel", "operatorname", "assert", "previous"} & words


def test_the_reference_comes_from_the_docstrings(book):
    entry = book.article("library").find(id="initlab.initializers.fans").parent.text
    assert "fans(shape, groups=1) → tuple[int, int]" in entry and "fan-in" in entry


def test_the_reference_links_to_what_is_returned_and_to_the_chapters(book):
    entry = book.article("library").find(id="initlab.initializers.he").parent
    links = [link["href"] for link in entry.select("a.reference")]
    assert links == ["#initlab.initializers.Rule", "sums.html"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("00-index", "[Sums](01-sums.ipynb), equation [(1.1)](01-sums.ipynb#Sums)"),
        ("00-index", f"[all the notebooks]({SITE}/{ZIP})"),
        ("01-sums", r"= n \tag{1.1}"),
        ("01-sums", "> **Note**\n>\n> Equation (1.1) needs"),
        ("01-sums", "**Figure 1.1.** The variance reaches 100."),
        ("01-sums", "**Table 1.1 (recorded).** Beyond Figure 1.1 comes 1000."),
        ("01-sums", "Previous: [A tiny book](00-index.ipynb) · Next: [The seed](02-seed.ipynb)"),
        ("02-seed", "[the exercises](01-sums.ipynb#Exercises) and [the notation](03-notation"),
        ("00-index", "its equation [(1.2)](01-sums.ipynb#Detour:-unequal-terms)"),
        ("04-library", "**`fans(shape, groups=1) -> tuple[int, int]`**"),
        ("04-library", "First used in [Sums](01-sums.ipynb)."),
        ("05-bibliography", "<https://github.com/openai/gpt-2>"),
    ],
)
def test_a_notebook_is_filled_in(book, name, expected):
    notebook = numbered(book, name)
    nbformat.validate(notebook)
    assert expected in prose(notebook)


def test_a_citation_has_the_number_that_it_has_on_the_site(book):
    number = re.search(r"Glorot and Bengio (\[\d+\]) add", book.article("sums").text)[1]
    text = prose(numbered(book, "01-sums"))
    assert f"Glorot and Bengio {number} add" in text
    assert f"{number} Xavier Glorot and Yoshua Bengio. Understanding" in text


def test_a_single_download_differs_only_in_linking_to_the_site(book):
    assert f"[the exercises]({SITE}/chapters/sums.html#exercises)" in prose(download(book, "seed"))
    for alone, own in zip(
        download(book, "sums").cells, numbered(book, "01-sums").cells, strict=True
    ):
        assert alone == own or SITE in alone.source


def test_a_notebook_needs_no_trust_to_show_its_figure_and_its_report(book):
    outputs = [o for cell in download(book, "sums").cells for o in cell.get("outputs", [])]
    figure, report = (o.data["text/html"] for o in outputs if "text/html" in o.get("data", {}))
    assert 'alt="A rising line."' in figure
    assert "<img" in report and "<svg" not in report and "Layer by layer" in report


def test_the_site_offers_the_zip_the_wheel_and_the_repository(book):
    offered = [link["href"] for link in book.article("index").select("a[download]")]
    assert offered == [f"../{ZIP}", f"../{WHEEL}"]
    assert f'href="{REPOSITORY}"' in (book.site / "chapters/sums.html").read_text("utf-8")
    with zipfile.ZipFile(book.site / ZIP) as archive:
        names = {name.partition("/")[2] for name in archive.namelist()}
    assert names == {"README.md", WHEEL, *contents.notebook_names(book.folder).values()}


@pytest.mark.parametrize(
    ("old", "new", "failure"),
    [
        ("", "", None),
        ("1 + 1 == 2", "1 + 1 == 3", "seed.md::nbval"),
        ("{{ seed }}", "{{ sead }}", "seed.md::nbval"),
        ("import os", "1 / 0", "ZeroDivisionError"),
    ],
)
def test_nbval_fails_on_what_a_reader_sees_as_a_notice(book, tmp_path, old, new, failure):
    name = "_sources/chapters/seed.ipynb"
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text((book.site / name).read_text("utf-8").replace(old, new), "utf-8")
    done = book.run("-m", "pytest", "chapters/seed.md", BOOK_SITE=str(tmp_path))
    assert done.returncode == (1 if failure else 0), done.stdout
    assert (failure or "1 passed") in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("range(3)", "range(4)", None),
        ("range(3)", "range(0)", "could not be computed"),
        ("append(1000)", "append(float('nan'))", "comes nan"),
        ("append(1000)", "append(0)", "ZeroDivisionError"),
        ('xlabel("terms")', "legend()", "No artists with labels"),
        ("sizes", "counts", "must occur once"),
    ],
)
def test_a_suggested_change_must_run_well(book, tmp_path, old, new, fault):
    chapter = tmp_path / "chapter.md"
    chapter.write_text(f"## Things to change\n\n- Change `{old}` to `{new}`.")
    done = book.run("-m", "booksite.rehearse", chapter, book.site / "_sources/chapters/sums.ipynb")
    assert done.returncode == (1 if fault else 0), done.stdout
    assert (fault or new) in done.stdout


def test_the_pdf_has_every_page_its_maths_its_figure_its_folds_and_page_numbers(book, chromium):
    if not shutil.which("pdftotext"):
        missing("pdftotext is not installed")
    done = book.run("-m", "booksite", "pdf", BOOK_URL=SITE, BOOK_REPOSITORY=REPOSITORY)
    assert done.returncode == 0, done.stdout
    pdf = book.folder / "_build" / "starting-weights.pdf"
    text = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")
    for expected in ("A tiny book", "Figure 1.1", "It shrinks with the count", "Xavier Glorot"):
        assert expected in text
    assert "Var" in text and "operatorname" not in text
    assert b"A rising line." in pdf.read_bytes()
    assert "Their variances add too" in text

    cover, *_ = pages = text.split("\f")
    listed = re.findall(r"^ *(\S.*?) {2,}(\d+)$", cover, re.MULTILINE)
    assert len(listed) == len(contents.pages(book.folder))
    for title, number in listed:
        page = pages[int(number) - 1].split()
        assert page[: len(title.split())] == title.split() and page[-1] == number


def test_a_draft_runs_one_chapter_and_still_resolves_links(book):
    done = book.build("--chapter", "seed,notation")
    assert (done.returncode, done.ran) == (0, {"seed"}), done.stdout
    assert "Figure 1.1" in book.article("index", book.folder / "_build/draft/_build/html").text


def test_a_draft_of_an_unknown_chapter_lists_the_known_ones(book):
    done = book.build("--chapter", "sum")
    assert done.returncode and "index, sums, seed" in done.stdout
