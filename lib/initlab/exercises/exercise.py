"""An exercise: the code to start from, a solution, and the judge of an answer."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from initlab.exercises.errors import explain
from initlab.exercises.verdict import Mistake, Verdict

type Answer = Callable[..., Any]
type Judge = Callable[[Answer], str]  # raises a Mistake, or says what a right answer achieved


@dataclass(frozen=True)
class Exercise:
    name: str
    arguments: tuple[str, ...]
    starter: str
    solution: str
    judge: Judge

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"

    def check(self, answer: object) -> Verdict:
        if not callable(answer):
            return Verdict(False, f"The check needs a function that starts `def {self.call}:`.")
        try:
            inspect.signature(answer).bind(*self.arguments)
        except TypeError, ValueError:
            return Verdict(False, f"The check calls `{self.call}`, so keep those arguments.")
        try:
            return Verdict(True, self.judge(answer))
        except Mistake as mistake:
            return Verdict(False, str(mistake))
        except Exception as error:
            return explain(error)


def exercise(starter: str, solution: str) -> Callable[[Judge], Exercise]:
    """Make an exercise of a judge. The starter's function gives it its name and arguments."""
    function = ast.parse(dedent(starter)).body[0]
    assert isinstance(function, ast.FunctionDef)
    arguments = tuple(argument.arg for argument in function.args.args)
    starter, solution = (
        f"import numpy as np\n\n{dedent(code).strip()}\n" for code in (starter, solution)
    )
    return lambda judge: Exercise(function.name, arguments, starter, solution, judge)
