"""The exercises on XOR."""

from collections.abc import Callable

import numpy as np

from initlab.arrays import Array
from initlab.exercises import answers
from initlab.exercises.exercise import Answer, exercise
from initlab.exercises.verdict import Mistake
from initlab.experiments import xor

INPUTS = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]])
UNITS = np.array([[1, -1, 2, -3, 0, -1, 0.5], [1, -2, -1, 1, -1, -0.5, -2]])
CASES = [(INPUTS, UNITS), (INPUTS * [1, -1], UNITS[:, 1:])]
SOME = "A dead unit is off for every input, not only for some."
SIGNS = "Look at the sums `x @ w`. The weights' signs are not the whole story."
# The flags that each usual mistake gives, from the sums and the weights, and what to say.
MISTAKES: list[tuple[Callable[[Array, Array], Array], str]] = [
    (lambda s, w: s.max(axis=0) > 0, "You marked the living units, not the dead ones."),
    (lambda s, w: s.max(axis=0) < 0, "A sum of exactly 0 is off too, and (0, 0) always gives one."),
    (lambda s, w: s.min(axis=0) <= 0, SOME),
    (lambda s, w: s.min(axis=0) < 0, SOME),
    (lambda s, w: s.sum(axis=0) < 0, "One positive sum keeps a unit alive, whatever the total."),
    (lambda s, w: w.max(axis=0) <= 0, SIGNS),
    (lambda s, w: w.max(axis=0) < 0, SIGNS),
]
RESTARTS, GOAL = 400, 360


def flags(answer: Answer, x: Array, w: Array) -> Array:
    dead, units = answers.numbers(answer(x.copy(), w.copy())), w.shape[1]
    if dead.shape == (len(x),):
        raise Mistake("You have a value for each input. For one for each unit, use `axis=0`.")
    if dead.shape != (units,) or not np.isin(dead, [0, 1]).all():
        raise Mistake(f"Return True or False for each unit: a `bool` array of shape ({units},).")
    return dead == 1


@exercise(
    starter="""
    def dead_units(x, w):
        # x: (inputs, 2), w: (2, units)
        s = ...
        return ...
    """,
    solution="""
    def dead_units(x, w):
        s = x @ w
        return (s <= 0).all(axis=0)
    """,
)
def dead_units(answer: Answer) -> str:
    yours = np.concatenate([flags(answer, x, w) for x, w in CASES])
    s, w = np.hstack([x @ w for x, w in CASES]), np.hstack([w for _, w in CASES])
    wrong = yours != (s.max(axis=0) <= 0)
    if not wrong.any():
        return "You found every dead unit, and no living one."
    unit = int(wrong.argmax())
    sums = ", ".join(f"{value + 0:g}" for value in s[:, unit])  # adding 0 makes −0 print as 0
    said, truth = ("dead", "alive") if yours[unit] else ("alive", "dead")
    found = f"A unit whose sums are `{sums}` is {truth}, and you call it {said}."
    causes = [words for mistake, words in MISTAKES if np.array_equal(yours, mistake(s, w))]
    raise Mistake(" ".join([found, *causes[:1]]))


def advice(draws: Array) -> str:
    active = (INPUTS @ draws > 0).sum(axis=1)  # on how many inputs, by restart and unit
    if (born_dead := (active == 0).any(axis=1).mean()) > 0.05:
        return f"In {born_dead:.0%} of them a unit is dead before the first step. Mind the signs."
    if (active < 3).any(axis=1).mean() > 0.5:
        return "Your units often start off for half of the inputs or more. Mind the signs."
    if draws.std() > 0.25 * draws.mean():
        return "The signs are right. The typo's weights are also much alike, and yours are not."
    return f"The signs are right. Now try a {'larger' if draws.mean() < 10 else 'smaller'} scale."


@exercise(
    starter="""
    def xor_start(shape, rng):
        # He's rule. Can you do better?
        return rng.normal(0, 1, shape)
    """,
    solution="""
    def xor_start(shape, rng):
        # Positive, alike and large.
        return rng.uniform(9, 11, shape)
    """,
)
def xor_start(answer: Answer) -> str:
    def draw(rng: np.random.Generator) -> Array:
        return answers.weights(answer((2, 2), rng), (2, 2))

    rng = np.random.default_rng(1)  # the second layer is drawn with seed 0
    draws = np.array([draw(rng) for _ in range(RESTARTS)])
    if not np.array_equal(draws[0], draw(np.random.default_rng(1))):
        raise Mistake("Your function ignores `rng`. Draw from it, so that a score can be repeated.")
    if np.abs(draws).max() > 1e30:
        raise Mistake("Your weights are too large to train with. Keep them below a million or so.")
    remaining, (_, second) = iter(draws), xor.STARTS["typo"]
    solved = xor.success_rate(lambda shape, rng: next(remaining), second, trials=RESTARTS).successes
    score = f"Your start solves XOR in {solved} of {RESTARTS} restarts"
    if solved < GOAL:
        raise Mistake(f"{score}, and the goal is {GOAL}. {advice(draws)}")
    return f"{score}, which beats both He's rule and the typo."
