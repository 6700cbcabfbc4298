"""What search knows of a page: its sections, and the passages that a reader would look for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml
from docutils import nodes
from sphinx import addnodes

from booksite.folds import fold
from booksite.search.maths import without_tex
from initlab.markup import render

WORDS = Path(__file__).with_name("words.yml")
MINOR = ("Exercise", "Things to change", "Your turn")  # sections that use a term, not teach it


@dataclass
class Record:
    """One possible result: a section, a detour, or an entry of the library or the bibliography."""

    anchor: str
    title: str
    chapter: str
    is_minor: bool = False
    words: str = ""  # from words.yml
    passages: dict[str, str] = field(default_factory=dict)  # the text at each anchor

    def next_anchor(self) -> str:
        return f"{self.anchor}--{len(self.passages) + 1}"

    def text(self) -> str:
        return " ".join([self.title, self.words, *self.passages.values()])

    def html(self) -> str:
        # find.js says how much a match in each field counts.
        fields = {"minor" if self.is_minor else "title": self.title, "chapter": self.chapter}
        meta = [
            t'<meta data-pagefind-meta="{name}[content]" content="{value}">'
            for name, value in (fields | {"words": self.words}).items()
        ]
        passages = [t'<span id="{at}">{text}</span> ' for at, text in self.passages.items()]
        return render(
            t'<html lang="en"><head><meta charset="utf-8">{meta}</head><body>'
            t'<div id="{self.anchor}" data-pagefind-weight="{0.5 if self.is_minor else 1}">'
            t"{self.title} {passages}</div></body></html>"
        )


def words_for(page: str) -> dict[str, str]:
    """The places on a page that words.yml names, and the words that should lead to each."""
    return dict(yaml.safe_load(WORDS.read_text("utf-8")).get(Path(page).name, {}))


def of_page(doctree: nodes.document, page: str) -> list[Record]:
    """The page's records. Each passage in the tree gets an id, for a result to link to."""
    top = doctree.next_node(nodes.section)
    if top is None:
        return []  # Sphinx warns of a page without a heading
    found = list(gather(top, Record("", "", chapter=text_of(top[0]))))
    for place, words in words_for(page).items():
        anchor, _, phrase = place.partition(" ")
        for record in [record for record in found if record.anchor == anchor][:1]:
            if not phrase:
                record.words = words
            elif holding := [(at, text) for at, text in record.passages.items() if phrase in text]:
                found.append(replace(record, words=words, passages=dict(holding[:1])))
                found[-1].anchor = holding[0][0]
    return found


def gather(node: nodes.Element, record: Record) -> Iterator[Record]:
    """Add what `node` says to `record`, and yield the records that begin inside it."""
    if own := begun_by(node, record):
        yield (record := own)
    match node:
        case fold() if node["kind"] == "check":
            pass
        case nodes.container() if "cell_input" in node["classes"]:
            pass
        case nodes.literal_block() if is_for_copying(node):
            node["highlight_args"] = {"linespans": (block := record.next_anchor())}
            for number, line in enumerate(node.astext().splitlines(), start=1):
                record.passages[f"{block}-{number}"] = line
        case nodes.paragraph() | nodes.row():
            node["ids"].append(record.next_anchor())
            record.passages[node["ids"][-1]] = text_of(node)
        case nodes.caption() | nodes.title() if node.parent.get("captioned"):
            record.passages[node.parent["ids"][0]] = text_of(node)
        case _:
            for child in node.children:
                if isinstance(child, nodes.Element):
                    yield from gather(child, record)


def begun_by(node: nodes.Element, outer: Record) -> Record | None:
    match node:
        case nodes.section():
            anchor, title = node["ids"][0], text_of(node[0])
        case fold() if node["kind"] == "detour":
            anchor, title = next(node.findall(nodes.container))["ids"][0], node["summary"]
        case addnodes.desc() if ids := next(node.findall(addnodes.desc_signature))["ids"]:
            return Record(ids[0], ids[0].removeprefix("initlab."), outer.chapter, is_minor=True)
        case nodes.citation():
            title = f"Reference [{node[0].astext()}]"
            return Record(node["ids"][0], title, outer.chapter, is_minor=True)
        case _:
            return None
    return Record(anchor, title, outer.chapter, outer.is_minor or title.startswith(MINOR))


def is_for_copying(code: nodes.Element) -> bool:
    """Whether code stands in the text, and not in a cell or an exercise."""
    if {"cell", "turn-starter"} & set(code["classes"]) or code.get("kind") == "solution":
        return False
    return code.parent is None or is_for_copying(code.parent)


def text_of(node: nodes.Node) -> str:
    match node:
        case nodes.Text():
            return node.astext()
        case nodes.math():
            return without_tex(node.astext())
        case nodes.math_block() | nodes.raw():
            return " "
    return (" · " if isinstance(node, nodes.row) else "").join(map(text_of, node.children))
