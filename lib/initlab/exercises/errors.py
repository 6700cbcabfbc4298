"""An exception in the reader's code, told with the reader's own lines and no others."""

import linecache
import re
import traceback

from initlab.exercises.verdict import Verdict

MOST_LINES, MOST_CHARACTERS = 3, 600
HINTS = {
    r"\bellipsis\b": "A `...` is still waiting for your code.",
    r"for \^|bitwise_xor": "In Python a power is `**`, not `^`.",
    r"matmul: .* mismatch|shapes .* not aligned": (
        "A matrix product needs as many columns on its left as rows on its right. Print the "
        "shapes, and see which factor needs a `.T`."
    ),
    r"could not be broadcast": "`*` and `+` go entry by entry. The matrix product is `@`.",
    r"'randn?'": "`rng` has `normal(mean, std, shape)` and `uniform(low, high, shape)`.",
    r"No module named": "NumPy and Python's standard library are all that you need.",
}


def explain(error: BaseException) -> Verdict:
    """The reader's code is whatever runs as `__main__`, in a notebook as in the page."""
    lines = [
        (number, linecache.getline(frame.f_code.co_filename, number))
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "__main__"
    ]
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")
    lead = "Your code stopped with an error."
    if isinstance(error, SyntaxError) and error.lineno and not lines:
        lines = [(error.lineno, error.text or "")]
        cause, lead = f"{type(error).__name__}: {error.msg}", "Python cannot read your code."
    elif not lines:
        lead = "The check stopped with an error. Does your code change NumPy or the library?"
    shown = [f"Line {n}: {text.strip()}" for n, text in dict.fromkeys(lines)][-MOST_LINES:]
    hints = [hint for pattern, hint in HINTS.items() if re.search(pattern, cause)]
    details = "\n".join(line[:MOST_CHARACTERS] for line in [*shown, cause])
    return Verdict(False, " ".join([lead, *hints]), details)
