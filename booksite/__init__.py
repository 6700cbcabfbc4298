"""The Sphinx extension that turns the chapters into the site. See docs/building.md."""

from importlib import import_module
from typing import Any

# Named, not imported: `python -m booksite` passes through here and should start at once.
PARTS = """
    internals rebuild execution draft reference captions dark folds
    route notebooks theme explorers exercises search
"""


def setup(app: Any) -> dict[str, bool]:
    for part in PARTS.split():
        import_module(f"booksite.{part}").setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
