"""Makes the explorers live in the built site. See docs/explorers.md."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

from booksite import internals
from booksite.explorers import library, ready_made, runtime

STATIC = Path(__file__).with_name("static")


def add_static_files(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(STATIC))


def is_live(app: Sphinx) -> bool:
    """The single page is only made to be printed."""
    return app.builder.name in ("html", "dirhtml")


def static_folder(app: Sphinx) -> Path:
    return Path(app.outdir, "_static", "explorers")


def add_assets(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Only pages that have an explorer pay for its script."""
    if 'class="explorer"' in context.get("body", ""):
        # MyST-NB would add each picture a second time, in the saved state of its widget.
        internals.drop_assets(context, lambda asset: "widget-state" in asset)
        app.add_css_file("explorers/explorers.css", priority=910)
        if is_live(app):
            app.add_js_file("explorers/explorers.js", type="module")
            app.add_js_file("explorers/from-file.js", loading_method="defer")
            if page == app.config.root_doc:
                context["body"] = ready_made.add_to(context["body"], static_folder(app))


def report_failed_explorers(app: Sphinx, doctree: nodes.document) -> None:
    """IPython prints an error raised while it displays a value, and calls the cell a success."""
    for block in doctree.findall(nodes.literal_block):
        if "traceback" in block["classes"] and "_repr_mimebundle_" in block.astext():
            cause = block.astext().strip().splitlines()[-1]
            logging.getLogger(__name__).warning(f"An explorer failed: {cause}", location=block)


def install_python(folder: Path) -> None:
    """Put the library and Python in `folder`, with `python.json` to tell the worker where."""
    folder.mkdir(parents=True, exist_ok=True)
    library.pack(folder / "initlab.zip")
    own = f"pyodide-{runtime.PYODIDE}/"
    sources = {"pyodide": own, "numpy": own + runtime.NUMPY_ARCHIVE}
    # These print: a warning of Sphinx's would fail the build, and -q would hide anything less.
    try:
        runtime.install(folder / own)
    except runtime.Unavailable as reason:
        shutil.rmtree(folder / own, ignore_errors=True)
        print(f"Explorers will load Python from {runtime.CDN} because {reason}", file=sys.stderr)
        sources["pyodide"] = runtime.CDN
        try:
            runtime.install_numpy(folder / own)  # the CDN's own is another version
        except runtime.Unavailable as reason:
            print(f"Explorers will show only still pictures because {reason}", file=sys.stderr)
    (folder / "python.json").write_text(json.dumps(sources), encoding="utf-8")


def finish(app: Sphinx, error: Exception | None) -> None:
    if error is None and is_live(app):
        install_python(static_folder(app))


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_static_files)
    app.connect("doctree-read", report_failed_explorers)
    app.connect("html-page-context", add_assets, priority=600)
    app.connect("build-finished", finish)
