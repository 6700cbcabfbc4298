"""Every use of what Sphinx, MyST-NB and the theme keep private. Check it after an upgrade."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from docutils import nodes
from loky import cpu_count
from myst_nb.core.execute import inline
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from traitlets.config import Config

MOST_AT_ONCE = 4  # a chapter may take 1 GB


def has_warned(app: Sphinx) -> bool:
    return bool(app._warncount)


def forget(app: Sphinx, docname: str) -> None:
    """Make the next build read this page again."""
    Path(app.doctreedir, f"{docname}.doctree").unlink(missing_ok=True)


def run_of(env: BuildEnvironment, docname: str) -> dict[str, Any]:
    """What MyST-NB noted when it ran the page, or nothing if it did not."""
    return getattr(env, "nb_metadata", {}).get(docname, {}).get("exec_data") or {}


def a_cell_has_failed(document: nodes.document) -> bool:
    """Whether a cell raised, in the page that is still being read."""
    renderer = document.get("nb_renderer")
    return bool(renderer and getattr(renderer.renderer.nb_client, "_cell_error", None))


def drop_assets(context: dict[str, Any], unwanted: Callable[[str], bool]) -> None:
    """Take scripts and style sheets out of a page, judged by their name and attributes."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset for asset in context[kind] if not unwanted(f"{asset.filename} {asset.attributes}")
        ]


def drop_own_search(app: Sphinx) -> None:
    """Stop Sphinx from indexing the pages, and from writing its search page."""
    app.builder.search = False  # type: ignore[attr-defined]


def add_header_link(context: dict[str, Any], url: str, text: str, icon: str, menu: bool) -> None:
    """Add a button to the top of a page, or an entry to its `menu` of downloads."""
    buttons = context["header_buttons"]
    link = {"type": "link", "url": url, "tooltip": text, "icon": f"fas fa-{icon}", "label": icon}
    if not menu:
        buttons.insert(0, link | {"text": ""})
        return
    for group in buttons:
        if group["label"] == "download-buttons":
            group["buttons"].append(link | {"text": text})


def share_out(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Sphinx gives each process a slice of this list, so deal the long pages out like cards."""
    app.parallel = min(cpu_count(), MOST_AT_ONCE)
    for name in ("sphinx-mathjax-offline", "sphinx_multitoc_numbering"):
        app.extensions[name].parallel_read_safe = True  # they act after reading, but do not say so
    longest_first = sorted(docnames, key=lambda name: -os.path.getsize(env.doc2path(name)))  # noqa: PTH202
    docnames[:] = [name for i in range(app.parallel) for name in longest_first[i :: app.parallel]]


def write_in_one_process(app: Sphinx, env: BuildEnvironment) -> None:
    app.parallel = 1


def setup(app: Sphinx) -> None:
    app.keep_going = True  # as `-W --keep-going`: report every warning, then fail
    app.connect("env-before-read-docs", share_out)
    app.connect("env-updated", write_in_one_process)
    # A kernel warns unless its connection is encrypted, and MyST-NB has no setting for that.
    encrypted = Config({"KernelManager": {"transport_encryption": "auto"}})
    # Its own merging of printed text adds blank lines, and leaves the pieces in the notebook too.
    inline.ModifiedNotebookClient = partial(
        inline.ModifiedNotebookClient, config=encrypted, coalesce_streams=True
    )
