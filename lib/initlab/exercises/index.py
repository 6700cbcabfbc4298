"""The front page's exercise."""

import numpy as np

from initlab.exercises.exercise import Answer, exercise
from initlab.exercises.variance import Layer, Variance, require_random, require_variance

LAYERS = [Layer(400, 200, 1.5), Layer(20, 1000, 0.4)]
MISTAKES: dict[str, Variance] = {
    "You divided by the root of `n_out`. It is the number of inputs that counts.": (
        lambda layer: layer.setting**2 / layer.n_out
    ),
    "You divided by `n_in`, and not by its square root.": (
        lambda layer: (layer.setting / layer.n_in) ** 2
    ),
    "You passed the variance where NumPy wants the standard deviation.": (
        lambda layer: (layer.setting**2 / layer.n_in) ** 2
    ),
    "The scale belongs outside the square root.": lambda layer: layer.setting / layer.n_in,
    "You left out `scale`.": lambda layer: 1 / layer.n_in,
    "Divide the scale by the square root of `n_in`.": lambda layer: layer.setting**2,
    "You multiplied by the root of `n_in`. More inputs call for smaller weights.": (
        lambda layer: layer.setting**2 * layer.n_in
    ),
    "You drew with NumPy's default, which is 1. Pass `std` to `rng.normal`.": lambda layer: 1,
    "Uniform weights between −r and r have a standard deviation of only r/√3.": (
        lambda layer: layer.setting**2 / layer.n_in / 3
    ),
}


@exercise(
    starter="""
    def draw_weights(n_in, n_out, scale, rng):
        shape = (n_in, n_out)
        std = ...
        # Use rng.normal(mean, std, shape).
        return ...
    """,
    solution="""
    def draw_weights(n_in, n_out, scale, rng):
        shape = (n_in, n_out)
        std = scale / np.sqrt(n_in)
        return rng.normal(0, std, shape)
    """,
)
def draw_weights(answer: Answer) -> str:
    def draw(layer: Layer, rng: np.random.Generator) -> object:
        return answer(layer.n_in, layer.n_out, layer.setting, rng)

    require_random(draw, LAYERS[0])
    require_variance(
        draw,
        LAYERS,
        wanted=lambda layer: layer.setting**2 / layer.n_in,
        mistakes=MISTAKES,
        describe=lambda layer: f"{layer.n_in} inputs and a scale of {layer.setting}",
        as_std=True,
    )
    return "That is how the opening figure draws its weights. The rest is choosing the scale."
