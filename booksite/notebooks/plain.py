"""Translate a chapter's MyST into the Markdown that any Jupyter can show."""

import re
import textwrap
from typing import Protocol

from booksite.captions import ALT

CODE = r"(?P<ticks>`+).+?(?<!`)(?P=ticks)(?!`)"
INLINE = re.compile(
    r"\{(?P<role>[\w:-]+)\}`(?P<content>[^`]+)`"
    rf"|{CODE}"
    r"|\$\$(?P<maths>.+?)\$\$(?: *\((?P<label>[^()\s]+)\))?"
    r"|\*\*(?P<recorded>Recorded )?(?P<kind>(?i:figure|table))\.\*\*"
    r"|\[(?P<text>(?:[^\[\]$]|\$[^$]*\$)*)\]\((?P<page>[\w./-]+\.md)?(?:#(?P<anchor>[\w-]+))?\)"
    r'|<a href="[./]*(?P<file>[^"]+)" download>(?P<offer>[^<]*)</a>',
    re.DOTALL,
)
ASIDE = re.compile(
    r"^(?P<fence>[:`]{3,})\{(?P<kind>admonition|note|tip|hint|important|warning|caution|seealso)\}"
    r" *(?P<title>[^\n]*)\n(?::[\w-]+:[^\n]*\n)*(?P<body>.*?)^(?P=fence)$",
    re.DOTALL | re.MULTILINE,
)
ENTRY = re.compile(
    r"^(?P<fence>`{3,})\{py:(?P<kind>\w+)\} (?P<name>[^\n]*)\n"
    r"(?::type: (?P<type>[^\n]*)\n)?(?P<body>.*?)^(?P=fence)$",
    re.DOTALL | re.MULTILINE,
)
BIBLIOGRAPHY = re.compile(r"^```\{bibliography\}.*?^```$", re.DOTALL | re.MULTILINE)
LABEL = re.compile(r"^\([\w-]+\)=\n", re.MULTILINE)
DIRECTIVE = re.compile(r"^[> ]*[:`]{3,}\{[\w:-]+\}", re.MULTILINE)


class Untranslatable(Exception):
    """The text uses MyST that has no plain form here."""


class Lookup(Protocol):
    """What only the built book knows. Each method is called in the order of the text."""

    def role(self, name: str, content: str) -> str: ...
    def equation(self, label: str) -> str: ...
    def caption_number(self) -> str: ...
    def link(self, text: str, page: str | None, anchor: str | None) -> str: ...
    def download(self, text: str, file: str) -> str: ...
    def bibliography(self) -> str: ...


def translate(text: str, lookup: Lookup) -> str:
    text = LABEL.sub("", ALT.sub("", text))
    text = BIBLIOGRAPHY.sub(lambda _: lookup.bibliography(), ENTRY.sub(entry, text))
    while ASIDE.search(text):
        text = ASIDE.sub(quote, text)
    if directive := DIRECTIVE.search(text):
        raise Untranslatable(directive[0])
    return INLINE.sub(lambda match: inline(match, lookup), text)


def entry(match: re.Match[str]) -> str:
    """One of the library's functions or classes. A class's methods become a list."""
    if match["kind"] == "currentmodule":
        return ""
    name = ": ".join(filter(None, match.group("name", "type")))
    text = f"**`{name}`**\n\n{ENTRY.sub(entry, match['body']).strip()}"
    is_member = match["kind"] in ("method", "property")
    return f"- {textwrap.indent(text, '  ').lstrip()}" if is_member else text


def quote(aside: re.Match[str]) -> str:
    title = aside["title"] or aside["kind"].replace("seealso", "see also").capitalize()
    lines = [f"**{title}**", "", *aside["body"].strip().splitlines()]
    return "\n".join(f"> {line}".rstrip() for line in lines)


def inline(match: re.Match[str], lookup: Lookup) -> str:
    if match["role"]:
        return lookup.role(match["role"], match["content"])
    if match["label"]:
        maths = match["maths"].rstrip("\n> ")
        return (
            f"$${maths} \\tag{{{lookup.equation(match['label'])}}}{match['maths'][len(maths) :]}$$"
        )
    if match["kind"]:
        recorded = " (recorded)" if match["recorded"] else ""
        return f"**{match['kind'].capitalize()} {lookup.caption_number()}{recorded}.**"
    if match["page"] or match["anchor"]:
        return lookup.link(translate(match["text"], lookup), match["page"], match["anchor"])
    if match["file"]:
        return lookup.download(match["offer"], match["file"])
    return match[0]
