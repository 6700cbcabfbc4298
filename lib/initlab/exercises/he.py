"""The exercises on He's rule."""

import numpy as np

from initlab import activations, theory
from initlab.arrays import Array
from initlab.exercises import answers
from initlab.exercises.exercise import Answer, exercise
from initlab.exercises.variance import Layer, Variance, require_random, require_variance
from initlab.exercises.verdict import Mistake

LAYERS = [Layer(400, 200, 0.0), Layer(20, 1000, 0.5), Layer(200, 400, -0.25)]


def rule(layer: Layer) -> float:
    return 2 / ((1 + layer.setting**2) * layer.n_in)


MISTAKES: dict[str, Variance] = {
    "You passed the variance where NumPy wants the standard deviation.": (
        lambda layer: rule(layer) ** 2
    ),
    "You used the fan-out, which levels the gradient. The signal needs the fan-in.": (
        lambda layer: rule(layer) * layer.n_in / layer.n_out
    ),
    "You averaged the fans, as Xavier's rule does. Use the fan-in alone.": (
        lambda layer: rule(layer) * 2 * layer.n_in / (layer.n_in + layer.n_out)
    ),
    "You added the fans. Use the fan-in alone.": (
        lambda layer: rule(layer) * layer.n_in / (layer.n_in + layer.n_out)
    ),
    "A ReLU halves the second moment, and the rule's 2 makes up for it.": (
        lambda layer: rule(layer) / 2
    ),
    "The 2 belongs inside the square root.": lambda layer: 2 * rule(layer),
    "Uniform weights between −r and r have a variance of only r²/3.": lambda layer: rule(layer) / 3,
    "`rng.normal` wants the standard deviation, not a uniform's limit.": (
        lambda layer: 3 * rule(layer)
    ),
    "That is LeCun's rule, which allows nothing for the rectifier.": lambda layer: 1 / layer.n_in,
    "You left out the slope `a`, so this is right only for ReLU.": lambda layer: 2 / layer.n_in,
    "Square the slope: the negative half of the second moment is scaled by a².": (
        lambda layer: 2 / ((1 + layer.setting) * layer.n_in)
    ),
    "Square the slope alone: 1 + a², not (1 + a)².": (
        lambda layer: 2 / ((1 + layer.setting) ** 2 * layer.n_in)
    ),
    "You multiplied by 1 + a². A leakier unit loses less, so it needs smaller weights.": (
        lambda layer: 2 * (1 + layer.setting**2) / layer.n_in
    ),
    "You multiplied by the fan-in. Put brackets round the whole denominator.": (
        lambda layer: rule(layer) * layer.n_in**2
    ),
}


@exercise(
    starter="""
    def he_init(shape, rng, a):
        n_in, n_out = shape
        variance = ...
        return ...
    """,
    solution="""
    def he_init(shape, rng, a):
        n_in, n_out = shape
        variance = 2 / ((1 + a**2) * n_in)
        std = np.sqrt(variance)
        return rng.normal(0, std, shape)
    """,
)
def he_init(answer: Answer) -> str:
    def draw(layer: Layer, rng: np.random.Generator) -> object:
        return answer(layer.shape, rng, layer.setting)

    def describe(layer: Layer) -> str:
        return f"shape {layer.shape} and `a = {layer.setting:g}`"

    require_random(draw, LAYERS[0])
    require_variance(draw, LAYERS, rule, MISTAKES, describe)
    return "That is He's rule, at every slope and shape that the check tried."


ACTIVATIONS = {
    "ReLU": activations.relu,
    "tanh": activations.tanh,
    "a slope of 0.5": activations.prelu(0.5),
    "the sigmoid": activations.sigmoid,
}
GAIN_TOLERANCE = 0.04  # 10,000 samples give ReLU's gain to 1.1%


def wrong_gains(right: Array) -> dict[str, Array]:
    """What to say about each usual mistake, and the gains that it gives."""
    s = np.random.default_rng(0).standard_normal(100_000)
    z = np.array([f(s) for f in ACTIVATIONS.values()])
    return {
        "You used the variance of f(s). The next layer feels its second moment.": 1 / z.std(axis=1),
        "You returned g². Take the square root.": right**2,
        "You returned 1/g. The less the activation keeps, the larger the gain.": 1 / right,
        "You returned the second moment itself. The gain has to undo it.": right**-2,
        "Your result is the same for every activation. Apply `f` to `s`.": np.ones_like(right),
        "That is ReLU's gain, whatever `f` is. Apply `f` to `s`.": np.full_like(right, 2**0.5),
    }


@exercise(
    starter="""
    def gain(f, rng):
        s = rng.standard_normal(100_000)
        return ...
    """,
    solution="""
    def gain(f, rng):
        s = rng.standard_normal(100_000)
        second_moment = np.mean(f(s) ** 2)
        return 1 / np.sqrt(second_moment)
    """,
)
def gain(answer: Answer) -> str:
    def estimate(f: activations.Activation, seed: int) -> float:
        g = answers.numbers(answer(f, np.random.default_rng(seed)))
        if g.size != 1:
            raise Mistake(f"The gain is one number, and you returned {g.size:,}. Take a mean.")
        return float(g.item())

    tries = np.array([[estimate(f, seed) for f in ACTIVATIONS.values()] for seed in range(3)])
    yours, right = tries.mean(axis=0), np.array(list(map(theory.gain, ACTIVATIONS.values())))
    if (close := np.isclose(yours, right, rtol=GAIN_TOLERANCE)).all():
        return (
            f"You get {yours[0]:.2f} for ReLU, where He's rule has √2, and {yours[1]:.2f} for "
            "tanh. The same few lines serve for any activation."
        )
    first = int(close.argmin())
    name = list(ACTIVATIONS)[first]
    found = f"For {name} you get {yours[first]:.3g}, and the gain is {right[first]:.3g}."
    causes = [
        words
        for words, gains in wrong_gains(right).items()
        if np.allclose(yours, gains, rtol=GAIN_TOLERANCE)
    ]
    if (np.ptp(tries, axis=0) > 2 * GAIN_TOLERANCE * np.abs(yours)).any():
        causes.append("Your result jumps about from seed to seed. Is it a mean of many squares?")
    raise Mistake(" ".join([found, *causes[:1]]))
