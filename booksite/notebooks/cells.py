"""Turn a chapter's cells into a reader's: plain Markdown, computed text, checks and folds."""

import re
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import v4

from booksite.contents import DETOUR, split_claim
from booksite.notebooks import exercises, plain, start
from booksite.notebooks.lookup import PageLookup
from initlab.reader.magics import SLOT, as_output, fill
from initlab.reader.portable import SVG, WIDGET, portable

Cell = Any
COLLAPSED = "jp-MarkdownHeadingCollapsed"
COMPARED = "nbval-check-output"  # a notice in place of the stored output then fails nbval
PARSER = MarkdownIt().enable("table").use(dollarmath_plugin)


def read(path: Path) -> list[Cell]:
    return list(nbformat.read(path, as_version=4).cells)


def for_readers(source: list[Cell], lookup: PageLookup) -> list[Cell]:
    cells: list[Cell] = []
    for cell in source:
        if cell.cell_type == "markdown":
            cells += markdown_cells(cell.source, lookup)
        else:
            cells.append(code_cell(cell, lookup))
    if any(cell.cell_type == "code" for cell in cells):
        cells.insert(0, folded_cell(start.first_cell(lookup.site)))
    cells += [markdown_cell(text) for text in (lookup.references(), lookup.neighbours()) if text]

    runs = count(1)
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source += lookup.anchor(cell.source)
            continue
        cell.execution_count = next(runs)
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = cell.execution_count
    return cells


def markdown_cells(source: str, lookup: PageLookup) -> Iterator[Cell]:
    """The text between two of a chapter's cells, with the exercises in it."""
    for i, part in enumerate(exercises.BLOCK.split(source)):
        if i % 2 == 0:
            yield from prose_cells(plain.translate(part, lookup), lookup)
        else:
            yield v4.new_code_cell(exercises.code(part), metadata={"tags": ["exercise"]})
            yield markdown_cell(exercises.solution(part))


def prose_cells(text: str, lookup: PageLookup) -> Iterator[Cell]:
    """Jupyter folds and links by cell, so each heading has one. So has text with numbers in it."""
    for kind, run in groupby(blocks(text), key=lambda block: block[0]):
        parts = [part for _, part in run]
        joined = "\n\n".join(parts)
        if kind == "heading":
            yield from map(markdown_cell, parts)
        elif kind == "computed":
            cell = folded_cell(f"%%text with values from your run\n{joined}", COMPARED)
            cell.outputs = [v4.new_output("display_data", as_output(fill(joined, lookup.value)))]
            yield cell
        else:
            yield markdown_cell(joined)


def blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each heading, paragraph, list, table or quotation, after its kind."""
    lines = text.split("\n")
    tokens = [token for token in PARSER.parse(text) if token.level == 0 and token.map]
    starts = [token.map[0] for token in tokens if token.map]
    for token, first, end in zip(tokens, starts, [*starts[1:], None], strict=False):
        block = "\n".join(lines[first:end]).rstrip()
        if token.type == "heading_open":
            yield "heading", block
        else:
            yield "computed" if SLOT.search(block) else "text", block


def code_cell(cell: Cell, lookup: PageLookup) -> Cell:
    tags = cell.metadata.get("tags", [])
    if "check" in tags:
        claim, assertions = split_claim(cell.source)
        new = folded_cell(f"%%check {claim}\n{assertions}", *tags, COMPARED)
    elif {"hide-input", "hide-cell"} & set(tags):
        new = folded_cell(cell.source, *tags)
    else:
        new = v4.new_code_cell(cell.source)
    for output in cell.outputs:
        if "data" in output:
            output.data.pop(WIDGET, None)  # it went with the kernel that made it
            output.data = portable(output.data, lookup.alt() if SVG in output.data else "")
        new.outputs.append(output)
    return new


def folded_cell(source: str, *tags: str) -> Cell:
    metadata = {"jupyter": {"source_hidden": True}, "tags": list(tags)}
    return v4.new_code_cell(source, metadata=metadata)


def markdown_cell(text: str) -> Cell:
    folded = re.fullmatch(f"#+ (Solution|{DETOUR}.+)", text)
    return v4.new_markdown_cell(text, metadata={COLLAPSED: True} if folded else {})
