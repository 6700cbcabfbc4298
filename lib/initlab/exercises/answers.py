"""Reads what an answer returned, and names the usual ways in which that is not yet an array."""

import numpy as np

from initlab.arrays import Array
from initlab.exercises.verdict import Mistake


def require_something(value: object, name: str = "Your result") -> None:
    if value is ...:
        raise Mistake("Replace each `...` with your own code, and run it again.")
    if value is None:
        raise Mistake(f"{name} is empty: you returned nothing. Is a `return` missing?")


def numbers(value: object, name: str = "Your result") -> Array:
    """`value` as an array of finite floats, from an array, a list or a single number."""
    require_something(value, name)
    try:
        array = np.asarray(value)
    except ValueError:
        raise Mistake(f"{name} should be one array, but its parts differ in shape.") from None
    if array.dtype.kind not in "biuf":
        kind = array.dtype.name if isinstance(value, np.ndarray) else type(value).__name__
        raise Mistake(f"{name} should hold real numbers, but its type is `{kind}`.")
    if not np.isfinite(array).all():
        raise Mistake(
            f"{name} is not finite. Look for a division by zero or the root of a negative number."
        )
    return array.astype(float)


def weights(value: object, shape: tuple[int, int]) -> Array:
    w = numbers(value)
    if w.shape == shape:
        return w
    if w.size == 1:
        raise Mistake(f"You returned one number. Ask `rng` for a whole array, of shape {shape}.")
    if w.shape == shape[::-1]:
        raise Mistake(
            f"Your weights have shape {w.shape}, which is W transposed. In this book W has a row "
            f"for each input, so it should be {shape}."
        )
    raise Mistake(f"Your weights have shape {w.shape}, and should have shape {shape}.")


def times(ratio: float) -> str:
    """Words for a positive ratio, to go before "what it should be"."""
    named = {1 / 4: "a quarter of", 1 / 3: "a third of", 1 / 2: "half of", 2: "twice"}
    near = (words for value, words in named.items() if abs(ratio / value - 1) < 0.03)
    return next(near, f"{ratio:,.0f} times" if 9.5 < ratio < 1e6 else f"{ratio:.3g} times")
