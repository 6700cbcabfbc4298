"""Judges an answer that draws random weights, by measuring what it draws."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from initlab.arrays import Array
from initlab.exercises import answers
from initlab.exercises.verdict import Mistake

# From this many normal weights the variance is known to 0.5%, a sixth of the tolerance.
SAMPLE, TOLERANCE = 80_000, 0.03


@dataclass(frozen=True)
class Layer:
    n_in: int
    n_out: int
    setting: float = 0.0  # the exercise's other argument, if it has one

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_in, self.n_out


type Draw = Callable[[Layer, np.random.Generator], object]
type Variance = Callable[[Layer], float]


def sample(draw: Draw, layer: Layer, seed: int = 0) -> Array:
    """Enough draws of the layer's weights to measure, stacked."""
    rng, count = np.random.default_rng(seed), math.ceil(SAMPLE / math.prod(layer.shape))
    return np.array([answers.weights(draw(layer, rng), layer.shape) for _ in range(count)])


def require_random(draw: Draw, layer: Layer) -> Array:
    """One draw, which must come from `rng`, have mean zero, and give every weight its own value."""
    w: Array = sample(draw, layer)[0]
    again, other = (sample(draw, layer, seed)[0] for seed in (0, 1))
    if np.ptp(w) == 0:
        raise Mistake("All your weights are equal, so the units would stay alike. Draw from `rng`.")
    if not np.array_equal(w, again) or np.array_equal(w, other):
        raise Mistake(
            "Your function ignores `rng`. Draw from the generator that it is given, not from "
            "`np.random` or one of your own, so that the caller's seed decides the weights."
        )
    if (w == w[:1]).all() or (w == w[:, :1]).all():
        raise Mistake("Your rows or columns repeat one another. Give every weight its own draw.")
    if abs(w.mean()) > TOLERANCE * w.std():
        hint = "The first argument of `rng.normal` is the mean, and the second is the spread."
        if w.min() >= 0:
            hint = "None of them is negative. Draw from both sides of zero."
        raise Mistake(f"Your weights have mean {w.mean():.2g}, and should have mean 0. {hint}")
    return w


def require_variance(
    draw: Draw,
    layers: Sequence[Layer],
    wanted: Variance,
    mistakes: Mapping[str, Variance],
    describe: Callable[[Layer], str],
    as_std: bool = False,
) -> None:
    """Each of `mistakes` is what to say, and the variance that gives it away in every layer."""
    measured = np.array([sample(draw, layer).var() for layer in layers])

    def fits(variance: Variance) -> Array:
        return np.isclose(measured, list(map(variance, layers)), rtol=TOLERANCE, atol=0)

    if (right := fits(wanted)).all():
        return
    first = int(right.argmin())
    quantity, power = ("standard deviation", 0.5) if as_std else ("variance", 1)
    yours, ours = measured[first] ** power, wanted(layers[first]) ** power
    found = (
        f"With {describe(layers[first])} your {quantity} is {answers.times(yours / ours)} what it "
        f"should be: {yours:.3g} in place of {ours:.3g}."
    )
    causes = [words for words, variance in mistakes.items() if fits(variance).all()]
    raise Mistake(" ".join([found, *causes[:1]]))
