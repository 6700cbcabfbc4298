"""The boxes and arrows that every diagram is made of."""

from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from initlab import palette
from initlab.plots import style

type Point = tuple[float, float]

LETTERS = 13  # points: a phone shows them at about ten pixels


def sheet(height: float) -> Axes:
    """A blank figure of the book's width, measured roughly in inches from its lower left corner."""
    _, ax = plt.subplots(figsize=(style.WIDTH, height))
    ax.set(xlim=(0, style.WIDTH), ylim=(0, height))
    ax.set_axis_off()
    return ax


def write(ax: Axes, at: Point, text: str, color: str = palette.INK, **look: Any) -> None:
    """Text, centred on a point unless `look` says otherwise."""
    usual: dict[str, Any] = {"ha": "center", "va": "center", "size": LETTERS, "zorder": 4}
    ax.text(*at, text, color=color, **usual | look)


def box(
    ax: Axes,
    at: Point,
    text: str,
    edge: str = palette.MUTED,
    shape: str = "round",
    fill: str = palette.PAPER,
    **look: Any,
) -> None:
    """Text in a frame, which hides the arrows that pass behind it."""
    frame = {"boxstyle": shape, "facecolor": fill, "edgecolor": edge, "linewidth": 1.6}
    write(ax, at, text, bbox=frame, **look)


def arrow(
    ax: Axes, *corners: Point, color: str = palette.INK, width: float = 1.4, short: float = 0
) -> None:
    """A line through the corners, whose head stops `short` points before the last."""
    *shaft, (start, end) = pairwise(corners)
    for leg in shaft:
        ax.plot(*zip(*leg, strict=True), color=color, linewidth=width)
    head = {"arrowstyle": "-|>", "color": color, "linewidth": width, "shrinkA": 0, "shrinkB": short}
    ax.annotate("", end, start, arrowprops=head, zorder=2)
