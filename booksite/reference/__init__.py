"""The library reference, written from the docstrings, which are Markdown.

A `{library}` block lists modules, one a line, each followed by any names to put first. `*` stands
for every module of `initlab` that the page does not name, and `-name` leaves one out.
"""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer

import initlab
from booksite import contents
from booksite.reference import lessons
from booksite.reference.signatures import parameters, result

BLOCK = re.compile(r"^```\{library\}\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def expand(app: Sphinx, docname: str, source: list[str]) -> None:
    if not BLOCK.search(source[0]):
        return
    uses = lessons.uses_in(Path(app.srcdir))
    named = {name.lstrip("-") for block in BLOCK.findall(source[0]) for name in block.split()}
    modules = [module.name for module in pkgutil.iter_modules(initlab.__path__, "initlab.")]
    rest = "\n".join(name for name in modules if name not in named and "._" not in name)

    def sections(block: re.Match[str]) -> str:
        lines = [line.split() for line in block[1].replace("*", rest).splitlines()]
        return "\n\n".join(section(uses, *words) for words in lines if words and words[0][0] != "-")

    source[0] = BLOCK.sub(sections, source[0])


def section(uses: list[lessons.Use], name: str, *first: str) -> str:
    """A module's heading, docstring and entries, or nothing if it has no entries."""
    module = importlib.import_module(name)
    constants = ModuleAnalyzer.for_module(name).find_attr_docs()
    exported = getattr(module, "__all__", ())
    entries, taught = [], []
    for key, item in public_names(module, first):
        home = getattr(item, "__module__", None)
        own = lessons.teaching([f"{name}.{key}", f"{home}.{key}"], uses)
        where = lessons.for_entry(own)
        if ("", key) in constants:
            entries.append(entry("data", key, "\n".join([*constants["", key], "", where])))
        elif (key in exported or home == name) and (text := describe(key, item, where)):
            entries.append(text)
        else:
            continue
        taught += own
    head = [f"### `{name}`", inspect.getdoc(module) or "", lessons.for_module(taught)]
    return "\n\n".join([*head, f"```{{py:currentmodule}} {name}\n```", *entries]) if entries else ""


def public_names(module: ModuleType, first: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """What a module offers, apart from what the page lists under `initlab` itself."""
    for name, item in ({name: getattr(module, name) for name in first} | vars(module)).items():
        listed_first = module is not initlab and vars(initlab).get(name) is item
        if not (name.startswith("_") or inspect.ismodule(item) or listed_first):
            yield name, item


def describe(name: str, item: Any, taught: str = "", owner: str = "") -> str:
    """The entry of a documented function, class, or member of the class `owner`, or nothing."""
    if not item.__doc__ or (name.startswith("_") and name != "__call__"):
        return ""
    text = f"{inspect.cleandoc(item.__doc__)}\n\n{taught}".strip()
    if isinstance(item, property):
        return entry("property", f"{name}\n:type: {result(item.fget, owner)}", text)
    if inspect.isclass(item):
        methods = [describe(key, member, owner=name) for key, member in vars(item).items()]
        return entry("class", name + parameters(item), "\n\n".join([text, *methods]), fence=6)
    if not inspect.isfunction(item):
        return ""
    heading = f"{name}{parameters(item)} -> {result(item, owner)}"
    return entry("method" if owner else "function", heading, text)


def entry(kind: str, heading: str, text: str, fence: int = 5) -> str:
    return f"{'`' * fence}{{py:{kind}}} {heading}\n\n{text}\n{'`' * fence}"


def follow_chapters(app: Sphinx, docname: str, source: list[str]) -> None:
    if BLOCK.search(source[0]):
        for chapter in contents.chapters(Path(app.srcdir)):
            app.env.note_dependency(f"{chapter}.md")


def link_results(app: Sphinx, doctree: nodes.document) -> None:
    """Let the bare name of a class find its entry, in whichever module that is."""
    for link in doctree.findall(addnodes.pending_xref):
        if link.get("refdomain") == "py":
            link["refspecific"] = True


def setup(app: Sphinx) -> None:
    app.connect("source-read", follow_chapters, priority=590)
    app.connect("doctree-read", link_results)
    app.connect("source-read", expand, priority=600)
