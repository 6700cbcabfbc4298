"""The exercise on Xavier's rule."""

import numpy as np

from initlab.exercises.exercise import Answer, exercise
from initlab.exercises.variance import Layer, Variance, require_random, require_variance
from initlab.exercises.verdict import Mistake

LAYERS = [Layer(400, 200), Layer(20, 100)]


def rule(layer: Layer) -> float:
    return 2 / (layer.n_in + layer.n_out)


MISTAKES: dict[str, Variance] = {
    "You took r to be the standard deviation, but a uniform weight has variance r²/3.": (
        lambda layer: rule(layer) / 3
    ),
    "You passed the variance where NumPy wants the limit r.": lambda layer: rule(layer) ** 2 / 3,
    "You found r², and left out the square root.": lambda layer: 3 * rule(layer) ** 2,
    "The rule divides 1 by the mean of the fans, which is 2 over their sum.": (
        lambda layer: rule(layer) / 2
    ),
    "Your weights run from −r/2 to r/2, and should run from −r to r.": (
        lambda layer: rule(layer) / 4
    ),
    "You used the fan-in alone, which is LeCun's rule.": lambda layer: 1 / layer.n_in,
    "You used the fan-in alone. Xavier's rule adds the fan-out.": lambda layer: 2 / layer.n_in,
    "You used the fan-out alone. Xavier's rule adds the fan-in.": lambda layer: 2 / layer.n_out,
    "That is the standard rule, which lets the signal fade.": lambda layer: 1 / (3 * layer.n_in),
    "You multiplied the fans. Add them.": lambda layer: 2 / (layer.n_in * layer.n_out),
    "Put brackets round `n_in + n_out`.": lambda layer: (6 / layer.n_in + layer.n_out) / 3,
}


@exercise(
    starter="""
    def xavier_uniform(shape, rng):
        n_in, n_out = shape
        r = ...
        # Use rng.uniform(low, high, shape).
        return ...
    """,
    solution="""
    def xavier_uniform(shape, rng):
        n_in, n_out = shape
        r = np.sqrt(6 / (n_in + n_out))
        return rng.uniform(-r, r, shape)
    """,
)
def xavier_uniform(answer: Answer) -> str:
    def draw(layer: Layer, rng: np.random.Generator) -> object:
        return answer(layer.shape, rng)

    w = require_random(draw, LAYERS[0])
    # The fourth moment is 1.8 squared variances for a uniform, 3 for a normal and 1 for a coin.
    if abs(np.mean((w / w.std()) ** 4) - 1.8) > 0.1:
        raise Mistake(
            "Your weights are not uniform. The rule allows any distribution, but this exercise "
            "asks for one that is flat between −r and r."
        )
    require_variance(draw, LAYERS, rule, MISTAKES, lambda layer: f"shape {layer.shape}")
    return "Your weights are uniform, with variance `2 / (n_in + n_out)`: that is Xavier's rule."
