"""The exercise on backpropagation."""

import numpy as np

from initlab.arrays import Array
from initlab.exercises import answers
from initlab.exercises.exercise import Answer, exercise
from initlab.exercises.verdict import Mistake

SIZES = [(4, 3, 5), (2, 6, 3)]  # examples, inputs and outputs: no two alike
ORDER = "Return three arrays, in this order: `grad_w, grad_b, grad_below`."
MEAN = "is a mean over the batch. Sum instead: `grad_s` already holds the loss's 1/batch size."


def close(yours: Array, ours: Array) -> bool:
    return yours.shape == ours.shape and np.allclose(yours, ours, rtol=1e-4, atol=1e-5)


def compare(name: str, value: object, right: Array, hint: str, mistakes: dict[str, Array]) -> None:
    """Each of `mistakes` is the end of a sentence, and the array that calls for it."""
    yours = answers.numbers(value, f"`{name}`")
    if yours.shape == (1, *right.shape):  # a sum with keepdims
        yours = yours[0]
    if close(yours, right):
        return
    mistakes = mistakes | {"has the wrong sign. Descent subtracts it later.": -right}
    for words, wrong in mistakes.items():
        if close(yours, wrong):
            raise Mistake(f"`{name}` {words}")
    if yours.shape != right.shape:
        raise Mistake(f"`{name}` has shape {yours.shape}, and should have {right.shape}. {hint}")
    raise Mistake(f"`{name}` has the right shape but the wrong values. {hint}")


def judge_one_layer(answer: Answer, z: Array, w: Array, slope: Array, grad_s: Array) -> None:
    result = answer(z.copy(), w.copy(), slope.copy(), grad_s.copy())
    answers.require_something(result)
    if not isinstance(result, tuple | list) or len(result) != 3:
        raise Mistake(ORDER)
    grad_w, grad_b, grad_z = z.T @ grad_s, grad_s.sum(axis=0), grad_s @ w.T
    misplaced = f"is in the wrong place. {ORDER}"
    compare(
        "grad_w",
        result[0],
        grad_w,
        "A weight's gradient is the `z` below it times the `grad_s` above it, over all examples.",
        {
            "has the shape of W transposed. Swap the two factors.": grad_w.T,
            MEAN: grad_w / len(z),
            "should not involve `slope`, which belongs to the layer below.": (z * slope).T @ grad_s,
            misplaced: slope * grad_z,
        },
    )
    compare(
        "grad_b",
        result[1],
        grad_b,
        "Each bias gets its own unit's `grad_s`, added up over the examples.",
        {
            "still has a row for each example. Add them up.": grad_s,
            "adds up over the units. Add up over the examples: `axis=0`.": grad_s.sum(axis=1),
            "is one number, and each unit has its own bias. Sum with `axis=0`.": grad_s.sum(),
            MEAN: grad_b / len(z),
            misplaced: slope * grad_z,
        },
    )
    compare(
        "grad_below",
        result[2],
        slope * grad_z,
        "It goes back through the weights, and is then multiplied by `slope`, entry by entry.",
        {
            "stops at ∂E/∂z. It still has to pass the activation: multiply by `slope`.": grad_z,
            "is transposed. It needs a row for each example, like `z`.": (slope * grad_z).T,
            "is multiplied by the activation `z`, and should be by its `slope`.": z * grad_z,
        },
    )


@exercise(
    starter="""
    def layer_backward(z, w, slope, grad_s):
        # z, slope: (examples, n_in)
        # w:        (n_in, n_out)
        # grad_s:   (examples, n_out)
        grad_w = ...
        grad_b = ...
        grad_below = ...
        return grad_w, grad_b, grad_below
    """,
    solution="""
    def layer_backward(z, w, slope, grad_s):
        grad_w = z.T @ grad_s
        grad_b = grad_s.sum(axis=0)
        grad_below = slope * (grad_s @ w.T)
        return grad_w, grad_b, grad_below
    """,
)
def layer_backward(answer: Answer) -> str:
    rng = np.random.default_rng(0)
    for examples, n_in, n_out in SIZES:
        z, slope = rng.standard_normal((examples, n_in)), rng.random((examples, n_in))
        w, grad_s = rng.standard_normal((n_in, n_out)), rng.standard_normal((examples, n_out))
        judge_one_layer(answer, z, w, slope, grad_s)
    return "All three gradients match. Backpropagation is this step, once for each layer."
