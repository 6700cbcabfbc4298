"""Finds the explorers in the built book, and reads them as a browser shows them."""

import base64
import io
import re

import numpy as np
from matplotlib.image import imread
from support import CHAPTERS, ROOT

from initlab.explorers import find_all

EXPLORERS = find_all()
OPENING = EXPLORERS["index.deep_signal"]
WITH_EXPLORERS = [
    name for name in CHAPTERS if "initlab.explorers" in (ROOT / f"{name}.md").read_text("utf-8")
]
NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
RESPELL = "html => Object.assign(document.createElement('div'), {innerHTML: html}).innerHTML"
IMAGE = re.compile(r"base64,([^\"]+)")


def names_in(site, name):
    return re.findall(
        r'data-name="([\w.]+)" data-state', (site / f"{name}.html").read_text("utf-8")
    )


def locate(page, name):
    return page.locator(f'.explorer[data-name="{name}"]').first


def settled(root):
    """Wait until the picture matches the controls, and return its markup."""
    done = "[data-state=ready][aria-busy=false], [data-state=failed], [data-state=error]"
    root.and_(root.page.locator(done)).wait_for()
    assert root.get_attribute("data-state") == "ready", status(root)
    return view(root)


def view(root):
    return root.locator(".explorer-view").inner_html()


def status(root):
    return root.locator(".explorer-status").inner_text()


def positions(root):
    fields = root.locator(".explorer-controls [name]").all()
    return {field.get_attribute("name"): int(field.evaluate("f => f.value")) for field in fields}


def matches_native(root):
    return agree(settled(root), native(root))


def native(root):
    """What this Python draws for the controls, in a browser's spelling."""
    drawn = EXPLORERS[root.get_attribute("data-name")].at(positions(root))
    return root.page.evaluate(RESPELL, drawn.html)


def agree(shown, expected):
    """Whether two pictures have the same words, marks and images, up to rounding."""
    words, numbers, images = zip(_parts(shown), _parts(expected), strict=True)
    return (
        words[0] == words[1]
        and np.allclose(*numbers, rtol=1e-3, atol=0.11)
        and all(np.mean(abs(a - b) > 0.05) < 0.01 for a, b in zip(*images, strict=True))
    )


def _parts(html):
    images = [imread(io.BytesIO(base64.b64decode(data))) for data in IMAGE.findall(html)]
    rest = IMAGE.sub("", html)
    numbers = [float(text.replace("−", "-")) for text in NUMBER.findall(rest)]
    return NUMBER.split(rest), numbers, images
