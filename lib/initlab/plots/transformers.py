"""The drawings of the chapter on Transformers."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from initlab import palette
from initlab.arrays import Array
from initlab.plots import curves, style
from initlab.plots.sketch import arrow, box

COLORS = {
    "pre-norm": palette.SPARE[1],
    "post-norm": palette.SPARE[0],
    "post-norm, scaled": palette.SPARE[2],
}


def diagram() -> None:
    """One block with its norms before the branches, and one with its norms after the sums."""
    _, axes = plt.subplots(1, 2, figsize=(style.WIDTH, 5.2))
    for ax, name in zip(axes, ["pre-norm", "post-norm"], strict=True):
        ax.set(xlim=(-1.15, 3.2), ylim=(-0.5, 10.9))
        ax.set_title(name.capitalize(), color=COLORS[name])
        ax.set_axis_off()
        _model(ax, name == "pre-norm", COLORS[name])


def _model(ax: Axes, pre: bool, color: str) -> None:
    arrow(ax, (0, 0), (0, 9.95), color=color, width=3)
    box(ax, (0, 0), "token +\nposition", size=11)
    box(ax, (0, 10.35), "logits")
    for start, label in [(1.25, "attention"), (5.1, "feed-forward")]:
        join = start + (3.1 if pre else 2.1)
        arrow(ax, (0, start), (1.9, start), (1.9, join), (0.2, join), color=palette.MUTED)
        box(ax, (1.9, join - 1.05), label)
        box(ax, (0, join), "+", shape="circle,pad=0.12")
        box(ax, (1.9, start + 0.85) if pre else (0, join + 1), "norm", fill=palette.GRID)
        ax.text(0.95, join + 0.12, r"$\times\,\alpha$", ha="center", va="bottom")
    if pre:
        box(ax, (0, 9.2), "norm", fill=palette.GRID)
    ax.plot([-0.7, -0.8, -0.8, -0.7], [1, 1, 8.65, 8.65], color=palette.MUTED, linewidth=1)
    ax.text(-0.88, 4.8, "one block", rotation=90, ha="right", va="center", color=palette.MUTED)


def by_setting(
    ax: Axes, settings: ArrayLike, runs: Array, color: str, label: str | None = None
) -> None:
    """The spread of `runs` (setting, seed) along a logarithmic axis with a tick at each setting."""
    curves.spread(ax, settings, runs, color, label, marker="o")
    ax.set_xscale("log")
    ax.set_xticks(settings, [f"{value:g}" for value in np.ravel(settings)])
    ax.xaxis.set_minor_locator(NullLocator())
