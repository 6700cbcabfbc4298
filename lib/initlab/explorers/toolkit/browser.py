"""What the built book's worker calls, in the reader's browser."""

import json

from initlab.explorers.toolkit.explorer import Explorer, in_chapter
from initlab.explorers.toolkit.reporting import Listener, reporting_to


def load(name: str) -> Explorer:
    """The explorer called `module.function`. Nothing but an explorer can be reached by name."""
    return in_chapter(name.partition(".")[0])[name]


def prepare(name: str) -> None:
    """Import an explorer and run it, since the browser compiles the code that it sees in use."""
    explorer = load(name)
    for _ in range(1 if explorer.trains else 4):
        explorer()


def draw(name: str, positions: str, listener: Listener) -> str:
    """An explorer's picture as HTML, given the positions of its controls as JSON."""
    with reporting_to(listener):
        return load(name).at(json.loads(positions)).html
