"""The structures that the first chapters describe. Each has its input at the bottom."""

from collections.abc import Sequence
from itertools import pairwise, product

from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from initlab import palette
from initlab.palette import BACKWARD, FORWARD, INK, MUTED, PAPER
from initlab.plots.sketch import Point, arrow, box, sheet, write

UNIT = 15  # a unit's diameter, in points


def _row(count: int, x: float, y: float, gap: float = 0.5) -> list[Point]:
    return [(x + gap * (i - (count - 1) / 2), y) for i in range(count)]


def _units(ax: Axes, places: Sequence[Point], edge: str = INK, fill: str = PAPER) -> None:
    ax.plot(*zip(*places, strict=True), "o", ms=UNIT, mec=edge, mfc=fill, mew=1.5, zorder=3)


def _weights(ax: Axes, below: Sequence[Point], above: Sequence[Point], alpha: float = 0.8) -> None:
    for pair in product(below, above):
        ax.plot(*zip(*pair, strict=True), color=MUTED, linewidth=0.9, alpha=alpha, zorder=1)


def _title(ax: Axes, at: Point, text: str, color: str = INK) -> None:
    write(ax, at, text, color, weight="bold")


def _network(ax: Axes, sizes: Sequence[int], x: float, heights: Sequence[float]) -> None:
    """The inputs, a hidden layer's sums and activations, and the logits."""
    counts = sizes[0], sizes[1], sizes[1], sizes[2]
    inputs, sums, units, logits = (_row(n, x, y) for n, y in zip(counts, heights, strict=True))
    _weights(ax, inputs, sums)
    _weights(ax, units, logits)
    for s, z in zip(sums, units, strict=True):
        arrow(ax, s, z, color=MUTED, short=UNIT / 2)
    _units(ax, inputs + units)
    _units(ax, sums + logits, fill=palette.GRID)


def _chain(
    ax: Axes, x: float, stops: dict[float, str], steps: Sequence[str], color: str, side: str
) -> None:
    """Quantities at their heights, with each step between them written on one `side`."""
    for y, symbol in stops.items():
        box(ax, (x, y), symbol, PAPER, "square,pad=0.2", color=color, size=15)
    beside, aligned = (x - 0.12, "right") if side == "left" else (x + 0.12, "left")
    for (start, end), step in zip(pairwise(stops), steps, strict=True):
        arrow(ax, (x, start), (x, end), color=color, width=1.8, short=13)
        write(ax, (beside, (start + end) / 2), step, ha=aligned)


def passes() -> None:
    """A network of one hidden layer, between its forward pass and its backward pass."""
    ax = sheet(4.75)
    heights = [0.25, 1.3, 2.15, 3.2]
    _network(ax, [3, 4, 2], 3.05, heights)
    for logit in _row(2, 3.05, heights[-1]):
        arrow(ax, logit, (3.05, 4.1), color=MUTED, short=13)
    box(ax, (3.05, 4.1), "$E$", INK, size=15)

    symbols = dict(zip(heights, ["z^{(0)}", "s^{(0)}", "z^{(1)}", "s^{(1)}"], strict=True))
    values = {y: f"${symbol}$" for y, symbol in symbols.items()}
    steps = [r"$\times\, W^{(0)} + b^{(0)}$", "$f$", r"$\times\, W^{(1)} + b^{(1)}$"]
    _chain(ax, 1.45, values, steps, FORWARD, "left")
    slopes = {y: rf"$\partial E / \partial {symbols[y]}$" for y in reversed(heights)}
    steps = [r"$\times\, W^{(1)\top}$", r"$\times\, f\,'(s^{(0)})$", r"$\times\, W^{(0)\top}$"]
    _chain(ax, 4.95, slopes, steps, BACKWARD, "right")
    arrow(ax, (1.45, 3.2), (1.45, 4.1), (3.05, 4.1), color=FORWARD, width=1.8, short=15)
    arrow(ax, (3.05, 4.1), (4.95, 4.1), (4.95, 3.2), color=BACKWARD, width=1.8, short=13)
    write(ax, (1.33, 3.75), "loss", ha="right")
    _title(ax, (1.45, 4.5), "Forward", FORWARD)
    _title(ax, (4.95, 4.5), "Backward", BACKWARD)


def fans() -> None:
    """One layer twice: the terms of one sum, and the terms of one gradient."""
    ax = sheet(3)
    for x, color in [(1.6, FORWARD), (4.8, BACKWARD)]:
        below, above = _row(5, x, 0.65, 0.6), _row(3, x, 2, 0.6)
        _weights(ax, below, above, alpha=0.3)
        _units(ax, below + above, MUTED)
        sources, target = (below, above[1]) if color == FORWARD else (above, below[2])
        for source in sources:
            arrow(ax, source, target, color=color, width=1.7, short=UNIT / 2 + 3)
        _units(ax, sources, color)
        _units(ax, [target], color, color)
    _title(ax, (1.6, 2.82), r"Fan-in: $n_\mathrm{in} = 5$", FORWARD)
    write(ax, (1.6, 2.35), "one sum $s_j$", FORWARD)
    write(ax, (1.6, 0.25), "from 5 inputs $z_l$")
    _title(ax, (4.8, 2.82), r"Fan-out: $n_\mathrm{out} = 3$", BACKWARD)
    write(ax, (4.8, 2.35), r"from 3 gradients $\partial E / \partial s_j$")
    write(ax, (4.8, 0.25), r"one gradient $\partial E / \partial z_l$", BACKWARD)


def _on_plane(corner: Point, column: float, row: float) -> Point:
    """A place on a channel, which lies flat and is seen from above and to one side."""
    return corner[0] + 0.33 * column + 0.11 * row, corner[1] + 0.095 * row


def _channel(ax: Axes, corner: Point, marked: range, color: str) -> None:
    """Five pixels by five, coloured in the `marked` rows and columns."""
    for column, row in product(range(5), repeat=2):
        outline = [(0, 0), (1, 0), (1, 1), (0, 1)]
        pixel = [_on_plane(corner, column + across, row + up) for across, up in outline]
        if column in marked and row in marked:
            ax.add_patch(Polygon(pixel, facecolor=color, edgecolor=PAPER, linewidth=1, zorder=1.5))
        else:
            ax.add_patch(Polygon(pixel, fill=False, edgecolor=MUTED, linewidth=0.6))


def window() -> None:
    """A 3 by 3 convolution from two channels to three, and the terms of each of its sums."""
    ax = sheet(4.7)
    nine, one, none = range(1, 4), range(2, 3), range(0)
    heights = [0.55, 1.15, 2.45, 3.05, 3.65]
    for x, color, marks, (wide, narrow) in [
        (0.85, FORWARD, [nine, nine, one, none, none], (1.15, 2.45)),
        (3.85, BACKWARD, [none, one, nine, nine, nine], (2.45, 1.15)),
    ]:
        for y, marked in zip(heights, marks, strict=True):
            _channel(ax, (x, y), marked, color)
        for column, row in product([1, 4], repeat=2):
            ray = _on_plane((x, wide), column, row), _on_plane((x, narrow), 2.5, 2.5)
            ax.plot(*zip(*ray, strict=True), color=color, linewidth=1.1)
    write(ax, (0.4, 1.1), "$m_\\mathrm{in} = 2$\nchannels", rotation=90)
    write(ax, (0.4, 3.3), "$m_\\mathrm{out} = 3$\nchannels", rotation=90)
    _title(ax, (2, 4.48), "One output's inputs", FORWARD)
    _title(ax, (5, 4.48), "One input's outputs", BACKWARD)
    write(ax, (1.8, 0.2), r"$n_\mathrm{in} = 3 \times 3 \times 2$", FORWARD, size=14)
    write(ax, (4.8, 0.2), r"$n_\mathrm{out} = 3 \times 3 \times 3$", BACKWARD, size=14)


def residual_block() -> None:
    """One block in each pass. Both take the skip and the branch, and add the two."""
    ax = sheet(4.1)
    low, high = 0.22, 3.45
    for x, title, color, name, steps in [
        (0.85, "Forward", FORWARD, "${}$", [r"$\;f\;$", r"$\times\, W$", r"$\times\, \alpha$"]),
        (
            4.15,
            "Backward",
            BACKWARD,
            r"$\partial E / \partial {}$",
            [r"$\times\, f\,'$", r"$\times\, W^\top$", r"$\times\, \alpha$"],
        ),
    ]:
        forward = color == FORWARD
        start, fork, join, end = (low, 0.65, 2.85, high) if forward else (high, 3.02, 0.82, low)
        arrow(ax, (x, start), (x, end), color=color, width=3, short=13)
        branch = (x, fork), (x + 1.2, fork), (x + 1.2, join), (x, join)
        arrow(ax, *branch, color=color, short=11)
        box(ax, (x, join), "+", color, "circle,pad=0.15")
        for place, step in enumerate(steps):
            box(ax, (x + 1.2, min(fork, join) + 0.5 + 0.6 * place), step)
        for y, symbol in [(low, "s^{(i-1)}"), (high, "s^{(i)}")]:
            box(ax, (x, y), name.format(symbol), PAPER, "square,pad=0.2", color=color, size=15)
        write(ax, (x - 0.22, 1.8), "skip", rotation=90)
        write(ax, (x + 1.85, 1.8), "branch", rotation=90)
        _title(ax, (x + 0.6, 3.92), title, color)


def xor_network() -> None:
    """The four examples of XOR, and the network that must tell their classes apart."""
    ax = sheet(3.1)
    for bits in product([0, 1], repeat=2):
        label = bits[0] ^ bits[1]
        x, y, color = 0.6 + 1.35 * bits[0], 0.7 + 1.35 * bits[1], palette.CLASSES[label]
        _units(ax, [(x, y)], color, color if label else PAPER)
        side = 0.3 if bits[1] else -0.3
        write(ax, (x, y + side), f"{bits}")
        write(ax, (x, y - side), f"class {label}", color)
    heights = [0.25, 1.05, 1.65, 2.45]
    _network(ax, [2, 2, 2], 4.15, heights)
    names = ["two bits $x$", "two sums $s^{(0)}$", "two units $z^{(1)}$", "two logits $s^{(1)}$"]
    for y, name in zip(heights, names, strict=True):
        write(ax, (4.7, y), name, FORWARD, ha="left")
    for (below, above), step in zip(
        pairwise(heights), ["$W^{(0)}$", "ReLU", "$W^{(1)}$"], strict=True
    ):
        write(ax, (3.72, (below + above) / 2), step, ha="right")
    _title(ax, (1.28, 2.92), "The task")
    _title(ax, (4.6, 2.92), "The network")
