"""The whole book as one PDF: the built pages joined into one, and printed by Chromium."""

import io
import threading
from pathlib import Path
from string.templatelib import Template
from typing import Any

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from booksite import serve
from booksite.browser import find_chromium
from initlab.markup import render

FOOTER = '<p style="width: 100%; text-align: center; font: 8pt serif" class="pageNumber"></p>'
PAPER: dict[str, Any] = {
    "format": "A4",
    "margin": {"top": "20mm", "bottom": "22mm", "left": "19mm", "right": "19mm"},
    "print_background": True,
    "display_header_footer": True,
    "header_template": "<p></p>",
    "footer_template": FOOTER,
}
FILL_IN = """numbers => document.querySelectorAll(".cover a").forEach(
  link => link.querySelector(".page").textContent = numbers[link.hash.slice(1)])"""


def article(page: BeautifulSoup, name: str) -> Tag:
    """A page's text, unfolded, with its name in every id so that links survive the joining."""
    text = page.select("article.bd-article")[0]
    for unprinted in text.select("a.headerlink, .toctree-wrapper, img.for-dark, script"):
        unprinted.decompose()
    for fold in text.select("details.solution, details.detour"):
        fold["open"] = ""
    for tag in text.select("section[id], figure[id], table[id], div[id], span[id], dt[id], a[id]"):
        tag["id"] = f"{name}.{tag['id']}"
    for download in text.select("a[download]"):
        download.unwrap()
    for link in text.select("a[href]:not([href*=':'])"):
        target, _, anchor = str(link["href"]).partition("#")
        link["href"] = f"#{Path(target).stem or name}.{anchor}"
    text["id"] = f"{name}."
    return text


def join(site: Path, names: list[str]) -> str:
    """One HTML page that holds all of them, with their styles and MathJax but no other script."""
    pages = [BeautifulSoup((site / f"{n}.html").read_text("utf-8"), "html.parser") for n in names]
    articles = [article(page, Path(name).name) for page, name in zip(pages, names, strict=True)]
    head = dict.fromkeys(
        str(tag)
        for page in pages
        for tag in page.select("head link[rel=stylesheet], head script")
        if tag.name == "link" or "mathjax" in str(tag).lower()
    )
    contents = [
        t'<a href="#{text["id"]}">{text.select("h1")[0].text}<span class="page"></span></a>'
        for text in articles
    ]
    title = pages[0].select(".logo__title")[0].text
    return render(
        t'<!doctype html><html lang="en" data-theme="light" class="whole-book">'
        t'<meta charset="utf-8"><title>{title}</title>{Template(*head)}'
        t'<body><div class="bd-content">'
        t'<nav class="cover"><p class="cover-title">{title}</p>{contents}</nav>'
        t"{Template(*map(str, articles))}</div></body></html>"
    )


def page_numbers(pdf: bytes) -> dict[str, int]:
    """The page of each id that a link leads to, counting from 1."""
    reader = PdfReader(io.BytesIO(pdf))
    return {
        name.removeprefix("/"): (reader.get_destination_page_number(place) or 0) + 1
        for name, place in reader.named_destinations.items()
    }


def print_book(site: Path, names: list[str]) -> Path:
    """Print the pages `names` of a built site, and return the PDF's path."""
    pdf = site.parent / "starting-weights.pdf"
    with sync_playwright() as playwright, serve.listen(site) as server:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page(viewport={"width": 650, "height": 900})
        address = f"{server.url}chapters/whole-book.html"  # beside the pages, whose paths it shares
        page.route(
            address, lambda route: route.fulfill(body=join(site, names), content_type="text/html")
        )
        page.emulate_media(media="print")
        page.goto(address, timeout=0)
        page.evaluate(
            "async () => { await window.MathJax?.startup.promise; await document.fonts.ready }"
        )
        # Chromium cannot refer to a page's number, so print once to learn the numbers.
        page.evaluate(FILL_IN, page_numbers(page.pdf(**PAPER)))
        page.pdf(path=pdf, outline=True, tagged=True, **PAPER)
        server.shutdown()
    return pdf
