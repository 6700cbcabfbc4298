"""An `{exercise}` block as a notebook's cells: one to edit and run, and a folded solution."""

import re

from initlab.exercises import EXERCISES

BLOCK = re.compile(r"^```\{exercise\} *(\S+) *\n```$", re.MULTILINE)


def code(name: str) -> str:
    """The starter, and the call that checks it."""
    imports, _, function = EXERCISES[name].starter.partition("\n\n")
    check = f'exercises.check("{name}", {name})'
    return f"{imports}\n\nfrom initlab import exercises\n\n\n{function}\n\n{check}"


def solution(name: str) -> str:
    """Markdown, since a cell that ran would replace the reader's function with ours."""
    listing = f"```python\n{EXERCISES[name].solution}```"
    return f"<details><summary><b>Solution</b></summary>\n\n{listing}\n\n</details>"
