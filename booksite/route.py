"""Signposts for the one-hour route, whose stops the front page lists under that heading."""

import re
from pathlib import Path
from string.templatelib import Template
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from booksite import contents
from initlab.markup import render

SECTION = re.compile(r"^#+ The one-hour route\n(.*?)(?=^#|\Z)", re.DOTALL | re.MULTILINE)
STOP = re.compile(r"^\d+\. .*?\]\(([\w-]+)\.md", re.MULTILINE)


def stops(book: Path) -> list[str]:
    """The front page, and the first page that each item of its list links to."""
    front = contents.pages(book)[0]
    listed = "".join(SECTION.findall((book / f"{front}.md").read_text("utf-8")))
    linked = [Path(front).with_name(name).as_posix() for name in STOP.findall(listed)]
    return list(dict.fromkeys([front, *linked])) if linked else []


def read_route(app: Sphinx, config: Config) -> None:
    config.book_route = stops(Path(app.srcdir))


def mark_sidebar(route: list[str], context: dict[str, Any]) -> str:
    """A style sheet that shows a dot beside each stop in the list of chapters."""
    links = ", ".join(f'[href="{context["pathto"](stop)}"]' for stop in route)
    return f"<style>.bd-links a:is({links}) {{ --route-dot: block; }}</style>"


def signposts(app: Sphinx, page: str, context: dict[str, Any]) -> tuple[str, str]:
    """What goes above a stop and below it."""
    route, to = app.config.book_route, context["pathto"]
    here = route.index(page)
    steps: list[Template] = [
        t'<a href="{to(stop)}" title="{app.env.titles[stop].astext()}"'
        t' aria-current="{"step" if stop == page else "false"}">{number}</a>'
        for number, stop in enumerate(route, start=1)
    ]
    about = f"{to(route[0]).removesuffix('#')}#the-one-hour-route"
    above = t'<a class="route-name" href="{about}">The one-hour route</a>{steps}'
    if following := route[here + 1 :]:
        title = app.env.titles[following[0]].astext()
        below = t'Next on the one-hour route: <a href="{to(following[0])}">{title}</a>'
    else:
        below = t'The route ends here. Keep <a href="summary.html">the book on one page</a>.'
    return (
        render(t'<nav class="route" aria-label="The one-hour route">{above}</nav>'),
        render(t'<nav class="route-next" aria-label="Next on the route">{below}</nav>'),
    )


def mark(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    route = app.config.book_route
    context["metatags"] = context.get("metatags", "") + mark_sidebar(route, context)
    if page in route:
        above, below = signposts(app, page, context)
        # The route's reader leaves before the optional work that ends a chapter.
        main, turn, rest = context["body"].partition('<section id="things-to-change">')
        context["body"] = above + main + below + turn + rest


def setup(app: Sphinx) -> None:
    app.add_config_value("book_route", [], "html")
    app.connect("config-inited", read_route)
    app.connect("html-page-context", mark)
