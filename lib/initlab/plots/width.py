"""The drawings of the chapter on width."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

from initlab import palette
from initlab.arrays import Array
from initlab.experiments.width import best_rates, losses_by_rate
from initlab.explorers.width import LAYERS
from initlab.plots import curves, style
from initlab.plots.sketch import arrow
from initlab.reproduce import Results


def diagram() -> None:
    """Three kinds of matrix as the width doubles, above a random sum and an aligned one."""
    _, ax = plt.subplots(figsize=(style.WIDTH, 4.1))
    ax.set(xlim=(0, 12.8), ylim=(0, 8.2), aspect="equal")
    ax.axis("off")
    shapes = [(0.5, 1.1), (1.1, 1.1), (1.1, 0.5)]
    facts = ["fan-in fixed", "fan-in $n$", "fan-in $n$"]
    outs = ["fan-out $n$", "fan-out $n$", "fan-out fixed"]
    for i, ((name, color), (rows, columns)) in enumerate(zip(LAYERS.items(), shapes, strict=True)):
        centre = 2.1 + 4.3 * i
        tall, wide = rows * (2 if i > 0 else 1), columns * (2 if i < 2 else 1)
        corner = (centre - wide / 2, 6.4 + tall / 2)
        ax.add_patch(Rectangle(corner, wide, -tall, color=color, alpha=0.25, linewidth=0))
        ax.add_patch(Rectangle(corner, columns, -rows, color=color, linewidth=0))
        ax.text(centre, 7.75, f"{name} weights", ha="center", weight="bold")
        ax.text(centre, 5.1, f"{facts[i]}\n{outs[i]}", ha="center", va="top")
        if i:
            arrow(ax, (centre - 2.65, 6.4), (centre - 1.65, 6.4), color=palette.MUTED)

    signs = np.array([1, 1, -1, 1, -1, -1, 1, 1, 1, -1, 1, 1, -1, 1, -1, 1])
    for left, terms, title, total in [
        (0.5, signs, "$zW$: the signs are random", r"about $\sqrt{n}$"),
        (6.9, abs(signs), r"$z\,\Delta W$: the signs agree", "$n$"),
    ]:
        heights = 0.3 + 0.16 * np.cumsum([0, *terms])
        ax.plot([left, left + 4], [0.3, 0.3], color=palette.MUTED, linewidth=0.8)
        ax.stairs(
            heights,
            left + np.linspace(0, 4, len(heights) + 1),
            color=palette.INK,
            baseline=None,
            linewidth=1.6,
        )
        arrow(ax, (left + 4.2, 0.3), (left + 4.2, heights[-1]))
        ax.text(left + 4.4, (heights[-1] + 0.3) / 2, total, va="center")
        ax.text(left, 3.2, title, weight="bold")


def steps(widths: Array, measured: Mapping[str, Array], predicted: Mapping[str, Array]) -> None:
    """A panel for each title. Sizes are by layer and width, and measured ones also by seed."""
    _, axes = plt.subplots(1, len(measured), sharey=True, squeeze=False)
    for ax, title in zip(axes[0], measured, strict=True):
        for (name, color), seen in zip(LAYERS.items(), measured[title], strict=True):
            curves.spread(ax, widths, seen, color, name)
        ax.plot(widths, predicted[title].T, label="predicted", **style.PREDICTION)
        ax.set(title=title, xlabel="width $n$", xscale="log", yscale="log")
        ax.set_xticks(widths, [str(n) for n in widths])
        ax.set_xticks([], minor=True)
    axes[0, 0].set(ylabel=r"size of $z\,\Delta W$")
    curves.legend(*axes[0])


def sweep(results: Results, top: float) -> None:
    """The loss against the rate under each recipe, with each width's best and its prediction."""
    recipes, widths = results.values("recipe"), results.values("width")
    rates = results.values("log2_rate")
    _, axes = plt.subplots(1, len(recipes), sharey=True, squeeze=False)
    for ax, recipe in zip(axes[0], recipes, strict=True):
        best = best_rates(results, recipe)
        for width, color in zip(widths, palette.layers(len(widths)), strict=True):
            losses = losses_by_rate(results, recipe, width)
            curves.spread(ax, rates, losses, color, f"width {width}")
            ax.plot(best[width], np.median(losses[rates.index(best[width])]), "o", color=color)
        lowest = [
            np.median(losses_by_rate(results, recipe, n)[rates.index(best[n])]) for n in widths
        ]
        shifts = np.log2(np.array(widths) / widths[0]) * (recipe == "usual")
        ax.plot(best[widths[0]] - shifts, lowest, label="predicted", **style.PREDICTION)
        title = "One rate for all" if recipe == "usual" else recipe
        ax.set(title=title, xlabel=r"$\log_2$ of the rate $\eta$", xticks=rates[::2])
    bottom = np.nanmin(results["test_loss"])
    axes[0, 0].set(ylabel="test loss", ylim=(bottom - 0.05 * (top - bottom), top))
    curves.legend(*axes[0])
