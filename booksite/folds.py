"""Fold away cells tagged `check` and sections headed "Solution" or "Detour: …"."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.writers.html5 import HTML5Translator

from booksite.captions import is_explorer
from booksite.contents import DETOUR, split_claim


class fold(nodes.General, nodes.Element):
    """Content that opens with a click on its `summary`."""


class Folds(SphinxTransform):
    default_priority = 205

    def apply(self, **kwargs: Any) -> None:
        for cell in list(self.document.findall(nodes.container)):
            if "tag_check" in cell["classes"]:
                claim, _ = split_claim(cell.astext())
                folded = fold(summary=f"Checked: {claim}" if claim else "Checked", kind="check")
                cell.parent.replace(cell, folded)
                folded += cell
            elif "cell_input" in cell["classes"] and only_names_an_explorer(cell):
                cell.parent.remove(cell)
        for section in list(self.document.findall(nodes.section)):
            if section[0].astext() == "Solution":
                section.parent["classes"].append("exercise")
                folded = fold("", *section[1:], summary="Solution", kind="solution")
                section.parent.replace(section, folded)
            elif section[0].astext().startswith(DETOUR):
                # A browser opens a fold for a link to what is inside it, so the ids go there.
                inside = nodes.container("", *section[1:], ids=section["ids"], is_div=True)
                self.document.ids.update(dict.fromkeys(section["ids"], inside))
                folded = fold("", inside, summary=section[0].astext(), kind="detour")
                section.parent.replace(section, folded)


def only_names_an_explorer(code: nodes.container) -> bool:
    return code.astext().strip().isidentifier() and any(code.parent.findall(is_explorer))


def open_fold(html: HTML5Translator, node: fold) -> None:
    summary = html.encode(node["summary"])
    html.body.append(f'<details class="{node["kind"]}"><summary>{summary}</summary>\n')


def close_fold(html: HTML5Translator, node: fold) -> None:
    html.body.append("</details>\n")


def setup(app: Sphinx) -> None:
    app.add_node(fold, html=(open_fold, close_fold))
    app.add_transform(Folds)
