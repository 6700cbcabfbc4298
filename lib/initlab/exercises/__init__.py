"""The coding exercises headed "Your turn", and the checks that say what is wrong with an answer."""

from initlab import checks
from initlab.exercises import he, index, network, xavier, xor
from initlab.exercises.exercise import Answer
from initlab.exercises.verdict import Verdict

EXERCISES = {
    exercise.name: exercise
    for exercise in [
        index.draw_weights,
        network.layer_backward,
        xavier.xavier_uniform,
        he.he_init,
        he.gain,
        xor.dead_units,
        xor.xor_start,
    ]
}


def check(name: str, answer: Answer) -> Verdict:
    """Try the function `answer` on the exercise called `name`, such as `"he_init"`.

    Returns a verdict, with `passed` and the `words` that say why. An exception in the function
    becomes a verdict too.
    """
    checks.one_of("name", name, EXERCISES)
    return EXERCISES[name].check(answer)
