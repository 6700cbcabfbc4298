"""Which sections of the book teach each name in the library, judged from the chapters' text."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from myst_parser.mdit_to_docutils.base import default_slugify

import initlab
from booksite import contents

SECTION = re.compile(r"^## (.*)\n", re.MULTILINE)
NAME = re.compile(r"(?<![}`])`([A-Za-z_][\w.]*)(?:\([^`]*\))?`")
PRACTICE = ("Things to change", "Exercises")


class Attention(IntEnum):
    """What a section does with a name."""

    RUNS = 1
    MENTIONS = 3
    SHOWS_SOURCE = 9


@dataclass(frozen=True)
class Use:
    name: str  # in full, such as initlab.initializers.he
    attention: Attention
    page: str
    chapter: str
    section: str  # empty above the first heading

    def link(self) -> str:
        if not self.section:
            return f"[{self.chapter}]({self.page})"
        return f"[{self.chapter} › {self.section}]({self.page}#{default_slugify(self.section)})"


def uses_in(book: Path) -> list[Use]:
    """Every use of the library in the chapters, in reading order."""
    return [use for page in contents.chapters(book) for use in uses_on(book / f"{page}.md")]


def uses_on(page: Path) -> Iterator[Use]:
    text = page.read_text("utf-8")
    chapter = next(iter(re.findall("^# (.*)", text, re.MULTILINE)), page.stem)
    imported = {name: f"initlab.{name}" for name in initlab.__all__} | {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in nodes_in(text)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    pieces = ["", *SECTION.split(text)]
    for section, body in zip(pieces[::2], pieces[1::2], strict=True):
        for name, attention in [] if section in PRACTICE else names_in(body):
            first, dot, rest = name.partition(".")
            if first in imported:
                yield Use(imported[first] + dot + rest, attention, page.name, chapter, section)


def nodes_in(text: str) -> Iterator[ast.AST]:
    for code in contents.code_in(text):
        if code.is_cell and not code.is_check:
            with suppress(SyntaxError):  # running the chapter reports it
                yield from ast.walk(ast.parse(code.source))


def names_in(section: str) -> Iterator[tuple[str, Attention]]:
    yield from ((name, Attention.MENTIONS) for name in NAME.findall(section))
    for node in nodes_in(section):
        match node:
            case ast.Call(func=ast.Attribute(attr="show_source"), args=shown):
                yield from ((ast.unparse(item), Attention.SHOWS_SOURCE) for item in shown)
            case ast.Name() | ast.Attribute():
                yield ast.unparse(node), Attention.RUNS


def teaching(names: Iterable[str], uses: list[Use]) -> list[Use]:
    """The sections that say most about something with these names, or the first that runs it."""
    beginnings = tuple(f"{name}." for name in names)
    own = [use for use in uses if f"{use.name}.".startswith(beginnings)]
    most = max((use.attention for use in own), default=Attention.RUNS)
    if most == Attention.RUNS:
        return own[:1]
    # Of the sections that explain it, those that also run it come first.
    busiest = Counter(use.link() for use in own)
    explaining = {use.link(): use for use in own if use.attention == most}
    return sorted(explaining.values(), key=lambda use: -busiest[use.link()])[:2]


def for_entry(lessons: list[Use]) -> str:
    if not lessons:
        return ""
    verb = "First used" if lessons[0].attention == Attention.RUNS else "Explained"
    return f"{verb} in {'; '.join(use.link() for use in lessons)}."


def for_module(lessons: list[Use]) -> str:
    """A sentence that links to the chapters that teach most of a module's entries."""
    scores: Counter[str] = Counter()
    for use in lessons:
        scores[f"[{use.chapter}]({use.page})"] += use.attention
    return (
        f"In the book: {'; '.join(link for link, _ in scores.most_common(3))}." if lessons else ""
    )
