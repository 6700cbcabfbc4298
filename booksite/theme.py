"""The site's style sheets, and repairs to the theme."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from booksite import internals

STYLES = Path(__file__).with_name("styles")


def add_styles(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(STYLES))
    config.html_favicon = str(STYLES / "favicon.svg")
    for sheet in (
        "text.css",
        "cells.css",
        "route.css",
        "summary.css",
        "scrolling.css",
        "print.css",
    ):
        app.add_css_file(sheet, priority=900)
    for script in ("drawers.js", "scrolling.js"):
        app.add_js_file(script, loading_method="defer")


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book always loads Thebe, which the book does not use and which logs an error."""
    internals.drop_assets(context, lambda asset: "thebe" in asset.lower())


def setup(app: Sphinx) -> None:
    app.connect("config-inited", add_styles)
    app.connect("html-page-context", drop_thebe, priority=900)
