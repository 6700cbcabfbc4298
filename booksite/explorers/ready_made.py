"""Pictures drawn during the build, which answer the front page's controls until Python arrives."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path

from initlab.explorers import Explorer, Seed, find_all

SEEDS = 3  # presses of "New seed"
NAME = re.compile(r'data-name="([\w.]+)" data-state="static"')


def single_moves(explorer: Explorer) -> Iterator[dict[str, int]]:
    """The controls' positions after any one of them has moved from the start, or none has."""
    start = {key: control.start for key, control in explorer.controls.items()}
    for key, control in explorer.controls.items():
        count = len(control.values)
        reach = range(control.start, control.start + SEEDS + 1)
        for position in reach if isinstance(control, Seed) else range(count):
            yield start | {key: position % count}


def pack(explorer: Explorer) -> bytes:
    """Gzipped JSON, from the positions in the form "50 28 0 0" to the picture's markup."""
    pictures = {
        " ".join(map(str, positions.values())): explorer.at(positions).html
        for positions in single_moves(explorer)
    }
    return gzip.compress(json.dumps(pictures, ensure_ascii=False).encode(), mtime=0)


def add_to(body: str, folder: Path) -> str:
    """Draw the pictures of the page's first explorer into `folder`, and name the file in `body`."""
    found = NAME.search(body)
    explorer = found and find_all().get(found[1])
    if not found or not explorer or explorer.trains:
        return body
    file = folder / f"{explorer.name}.bin"  # some servers would unpack a .gz on the way
    folder.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pack(explorer))
    return body.replace(found[0], f'{found[0]} data-ready-made="{file.name}"', 1)
