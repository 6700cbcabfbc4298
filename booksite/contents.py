"""What `_toc.yml` lists, and the code in a chapter."""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import yaml

DETOUR = "Detour: "  # starts the heading of a side investigation, which is folded
EVAL = re.compile(r"\{eval\}`(?P<expression>[^`]*)`")
CELL = r"^(?P<fence>```+)\{code-cell\}.*?\n(?P<options>(?::.*?\n)*)(?P<source>.*?)^(?P=fence)$"
CODE = re.compile(f"{CELL}|{EVAL.pattern}", re.DOTALL | re.MULTILINE)
THINGS = re.compile(r"^## Things to change\n(.*?)(?=^## |\Z)", re.DOTALL | re.MULTILINE)
BULLET = re.compile(r"^- Change\s+((?:`[^`]+`\s+to\s+`[^`]+`(?:\s+and\s+)?)+)", re.MULTILINE)
Change = dict[str, str]  # each old piece of code, and what replaces it


@dataclass(frozen=True)
class Code:
    """A code cell or an `{eval}` expression, and the line of its chapter on which it starts."""

    source: str
    line: int
    is_cell: bool
    is_check: bool


def pages(book: Path) -> list[str]:
    """Every page in reading order, named like `chapters/index`."""
    toc = yaml.safe_load((book / "_toc.yml").read_text("utf-8"))
    return [toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])]


def chapters(book: Path) -> list[str]:
    """The pages that have cells to run."""
    return [
        name for name in pages(book) if "{code-cell}" in (book / f"{name}.md").read_text("utf-8")
    ]


def notebook_names(book: Path) -> dict[str, str]:
    """Each page's file in a reader's folder, such as `05-he.ipynb` for chapter 5."""
    return {page: f"{i:02}-{Path(page).name}.ipynb" for i, page in enumerate(pages(book))}


def split_claim(check: str) -> tuple[str, str]:
    """A check's opening comment, as one line, and the code after it."""
    lines = check.splitlines()
    comment = list(takewhile(lambda line: line.startswith("# "), lines))
    return " ".join(line.removeprefix("# ") for line in comment), "\n".join(lines[len(comment) :])


def changes_in(chapter: str) -> list[Change]:
    """The edits that a chapter's text suggests under "Things to change"."""
    bullets = BULLET.findall("".join(THINGS.findall(chapter)))
    return [dict(re.findall(r"`([^`]+)`\s+to\s+`([^`]+)`", bullet)) for bullet in bullets]


def code_in(chapter: str) -> list[Code]:
    """The cells and `{eval}` expressions in a chapter's text, in the order in which they run."""
    found = []
    for match in CODE.finditer(chapter):
        part = "source" if match["fence"] else "expression"
        line = chapter.count("\n", 0, match.start(part)) + 1
        source = match["source"] if match["fence"] else f"({match['expression']})"
        found.append(Code(source, line, bool(match["fence"]), "check" in (match["options"] or "")))
    return found
