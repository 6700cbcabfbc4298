"""What the exercises' worker calls, in the reader's browser."""

import contextvars
import gc
import io
import json
import linecache
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict

from initlab.exercises import EXERCISES
from initlab.exercises.errors import explain
from initlab.exercises.verdict import Verdict
from initlab.experiments import xor

FILE = "your code"
MOST_OUTPUT = 2000  # characters


class Printed(io.TextIOBase):
    """Passes on the start of what is printed, as it comes, so that it shows even after Stop."""

    def __init__(self, show: Callable[[str], object]) -> None:
        self.show, self.room = show, MOST_OUTPUT

    def write(self, text: str) -> int:
        if text and self.room >= 0:
            cut = "\n… (the rest is not shown)" if len(text) > self.room else ""
            self.show(text[: self.room] + cut)
            self.room -= len(text)
        return len(text)


def attempt(name: str, code: str) -> Verdict:
    """Run the code with no names left from before, and check the function that it defines."""
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    names: dict[str, object] = {"__name__": "__main__"}
    try:
        exec(compile(code, FILE, "exec"), names)
        return EXERCISES[name].check(names.get(name))
    except BaseException as error:  # even `exit()` must leave Python running
        return explain(error)


def run(name: str, code: str, show: Callable[[str], object]) -> str:
    """The verdict as JSON. Printed text and warnings go to `show`."""
    printed = Printed(show)
    with redirect_stdout(printed), redirect_stderr(printed), warnings.catch_warnings():
        # NumPy keeps `seterr` and `set_printoptions` in the context.
        verdict = contextvars.copy_context().run(attempt, name, code)
    return json.dumps(asdict(verdict) | {"lead": verdict.lead})


def shared_objects() -> Iterator[object]:
    """What every module holds and, in NumPy and the library, what those things hold in turn."""
    for name, module in list(sys.modules.items()):
        values = list(getattr(module, "__dict__", {}).values())
        yield from [module, *values]
        for value in values:
            if isinstance(value, type):
                yield from vars(value).values()
            elif name.startswith(("numpy", "initlab")):
                yield from gc.get_referents(value)


def watch() -> Callable[[], bool]:
    """A test of whether Python is still as it is now. If not, the page starts a fresh one."""
    xor.success_rate(*xor.STARTS["He"], steps=1, trials=2)  # does what NumPy and we do only once
    before = list(shared_objects())

    def is_unchanged() -> bool:
        now = [*shared_objects()]
        for old in before[::-1]:  # no `all` or `zip`, which the reader may have replaced
            if not now or now.pop() is not old:
                return False
        return not now

    return is_unchanged
