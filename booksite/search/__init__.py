"""Search by section, with Pagefind in place of Sphinx's own. See docs/building.md."""

import json
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pagefind_bin
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from booksite import internals
from booksite.search import records

HERE = Path(__file__).parent


def add_files(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(HERE / "static"))
    config.templates_path.append(str(HERE / "templates"))
    app.add_css_file("search/search.css", priority=900)
    app.add_js_file("search/search.js", loading_method="defer")


def search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    yield "search", {}, "search.html"


def folder_of_records(app: Sphinx) -> Path:
    return Path(app.doctreedir, "search")


def write_records(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Pagefind ranks whole files, so give it one for each section."""
    folder = folder_of_records(app) / page
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    found = records.of_page(doctree, page)
    for number, record in enumerate(found):
        (folder / f"{number}.html").write_text(record.html(), "utf-8")
    (folder / "text.txt").write_text("\n".join(record.text() for record in found), "utf-8")


def vocabulary(folders: list[Path]) -> list[str]:
    """Every word that search knows, the commonest first."""
    text = " ".join((folder / "text.txt").read_text("utf-8") for folder in folders).lower()
    return [word for word, _ in Counter(re.findall(r"\d+\.\d+|[^\W_]+", text)).most_common()]


def build_index(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.name != "html":
        return
    index = Path(app.outdir, "pagefind")
    shutil.rmtree(index, ignore_errors=True)  # its files are named after what they hold
    Path(app.outdir, "searchindex.js").unlink(missing_ok=True)
    pages = sorted(app.env.found_docs)  # not those that have left the book since the last build
    options = ["--site", ".", "--glob", f"{{{','.join(pages)}}}/*.html", "--silent"]
    options += ["--max-fragments", "16"]  # or there would be a file for each section
    command = [str(pagefind_bin.get_executable()), *options, "--output-path", str(index)]
    subprocess.run(command, cwd=folder_of_records(app), check=True)
    for unused in [*index.glob("*-ui.*"), *index.glob("*-highlight.js")]:
        unused.unlink()
    words = vocabulary([folder_of_records(app) / page for page in pages])
    (index / "vocabulary.json").write_text(json.dumps(words, separators=(",", ":")), "utf-8")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_files)
    app.connect("builder-inited", internals.drop_own_search)
    app.connect("html-collect-pages", search_page)
    app.connect("doctree-resolved", write_records, priority=900)
    app.connect("build-finished", build_index)
