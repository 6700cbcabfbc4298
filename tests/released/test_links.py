"""links.txt lists every section, figure, table and equation of the first release's pages."""

from pathlib import Path

from bs4 import BeautifulSoup


def test_links_to_the_released_pages_still_lead_somewhere(site):
    released = set(Path(__file__).with_name("links.txt").read_text("utf-8").split())
    built = {
        f"chapters/{page.name}#{tag['id']}"
        for page in site.glob("chapters/*.html")
        for tag in BeautifulSoup(page.read_text("utf-8"), "html.parser").select("[id]")
    }
    assert released - built == set()
