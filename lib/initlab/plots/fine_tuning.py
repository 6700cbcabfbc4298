"""Where the new parameters go when a trained network is given a new task."""

from functools import partial
from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from initlab import palette
from initlab.plots import style
from initlab.plots.sketch import Point, arrow, box, write

#: The colour of each kind of parameter.
TRAINED, RANDOM, ZERO, COMPUTED = palette.MUTED, palette.HE, palette.XAVIER, palette.LECUN

_arrow = partial(arrow, short=14)  # of whatever stands at its end


def _box(ax: Axes, at: Point, text: str, color: str, note: str = "", shape: str = "round") -> None:
    box(ax, at, text, color, f"{shape},pad=0.4")
    write(ax, (at[0], at[1] - 0.42), note, color, va="top", size=12)


def _word(ax: Axes, at: Point, text: str) -> None:
    _box(ax, at, text, palette.PAPER)


def adapter_and_head() -> None:
    """A trained layer with an adapter beside it, followed by a new head."""
    _, ax = plt.subplots(figsize=(style.WIDTH, 2.3))
    ax.set(xlim=(-0.3, 10.2), ylim=(-2.3, 1.1))
    ax.axis("off")
    for start, end in pairwise([0, 2.3, 4.4, 5.5, 7, 8.4, 9.9]):
        _arrow(ax, (start, 0), (end, 0))
    _arrow(ax, (0.7, 0), (0.7, -1.4), (1.7, -1.4))
    _arrow(ax, (1.7, -1.4), (3.2, -1.4))
    _arrow(ax, (3.2, -1.4), (4.4, -1.4), (4.4, 0))
    _word(ax, (0, 0), "$z$")
    _box(ax, (2.3, 0), "$W$", TRAINED, "trained")
    _box(ax, (1.7, -1.4), "$A$", RANDOM, "random")
    _box(ax, (3.2, -1.4), "$B$", ZERO, "zero")
    _box(ax, (4.4, 0), "+", palette.INK, shape="circle")
    _box(ax, (5.5, 0), "$f$", TRAINED)
    _box(ax, (7, 0), "$W$", ZERO, "zero")
    _box(ax, (8.4, 0), "$b$", COMPUTED, "from the\ntargets")
    _word(ax, (9.9, 0), "$s$")
    for middle, title in [(2.5, "A layer with an adapter"), (7.7, "A new head")]:
        ax.text(middle, 0.75, title, ha="center", weight="bold", size=12)


def gate() -> None:
    """One position of a gated layer: the old state and the new input, mixed by the gate."""
    _, ax = plt.subplots(figsize=(style.WIDTH, 1.7))
    ax.set(xlim=(-0.5, 10.2), ylim=(-2.2, 0.5))
    ax.axis("off")
    _arrow(ax, (0.2, 0), (7.6, 0))
    _arrow(ax, (7.6, 0), (9.6, 0))
    _arrow(ax, (0.2, -1.4), (7.6, -1.4), (7.6, 0))
    _word(ax, (0.2, 0), "$h^{(i-1)}$")
    _word(ax, (0.2, -1.4), "$x^{(i)}$")
    _word(ax, (9.6, 0), "$h^{(i)}$")
    _box(ax, (2, -1.4), "$W$", RANDOM, "random")
    _box(ax, (3.6, -1.4), "tanh", TRAINED)
    _box(ax, (5.7, 0), r"$\times\, u$", COMPUTED, "keep")
    _box(ax, (5.7, -1.4), r"$\times\, (1 - u)$", COMPUTED, "let in")
    _box(ax, (7.6, 0), "+", palette.INK, shape="circle")
