"""A panel: two axes and what is plotted on them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from initlab.charts import legend, marks, raster
from initlab.charts.axis import Axis, Floats
from initlab.charts.frame import DASHED, Frame, floats
from initlab.palette import INK

_BARE = Axis()
_RING = 'fill="none" stroke="currentColor" stroke-width="1.5"'
_DOT = 'fill="currentColor" stroke="var(--paper, white)" stroke-width="1.5" paint-order="stroke"'


class Panel:
    """Collects marks, to be drawn in order by `picture`. A mark with a `label` joins the legend."""

    def __init__(self, title: str = "", x: Axis = _BARE, y: Axis = _BARE) -> None:
        self.title, self.x, self.y = title, x, y
        self.legend: list[legend.Entry] = []
        self.marks: list[Callable[[Frame], str]] = []
        self.xs: list[Floats] = []
        self.ys: list[Floats] = []

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        color: str = INK,
        label: str = "",
        *,
        dashed: bool = False,
        width: float = 2,
        opacity: float = 1,
    ) -> None:
        """A line through the points: solid for a measurement, dashed for a prediction."""
        xs, ys = self._data(x, y)
        style = f'{DASHED * dashed} stroke-opacity="{opacity:g}"'
        thickness = width * 0.75 if dashed else width
        self.marks.append(lambda frame: marks.line(frame, xs, ys, color, thickness, style))
        self._name(label, "dashed" if dashed else "line", color)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        color: str = INK,
        label: str = "",
        *,
        radius: float = 3,
        hollow: bool = False,
        opacity: float = 1,
    ) -> None:
        """A dot, or a ring, at each point."""
        xs, ys = self._data(x, y)
        paint = _RING if hollow else _DOT
        style = f'{paint} opacity="{opacity:g}"'
        self.marks.append(lambda frame: marks.points(frame, xs, ys, color, radius, style))
        self._name(label, "ring" if hollow else "dot", color)

    def band(
        self, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str = INK, label: str = ""
    ) -> None:
        """A pale area between two curves."""
        xs, lows, highs = self._data(x, low, high)
        self.marks.append(lambda frame: marks.band(frame, xs, lows, highs, color, 0.18))
        self._name(label, "area", color)

    def steps(
        self,
        edges: ArrayLike,
        heights: ArrayLike,
        color: str = INK,
        label: str = "",
        *,
        base: float = 0,
        filled: bool = True,
    ) -> None:
        """A staircase standing on `base`, with one height between each pair of edges."""
        (xs,), (ys,), (floor,) = floats(edges), floats(heights), floats(base)
        if xs.size != ys.size + 1:
            raise ValueError(f"steps need one more edge than heights, not {xs.size} and {ys.size}")
        self.xs.append(xs)
        self.ys += [ys + base, floor]
        self.marks.append(lambda frame: marks.steps(frame, xs, ys + base, floor, color, filled))
        self._name(label, "area" if filled else "line", color)

    def histogram(
        self,
        values: ArrayLike,
        color: str = INK,
        label: str = "",
        *,
        bins: int = 40,
        filled: bool = True,
    ) -> None:
        """The density of `values` along the x axis. A note gives the share that lies off it."""
        (sample,) = floats(values)
        axis = self.x.fitted([sample])
        shares = axis.share(sample)
        shown = shares[(shares >= 0) & (shares <= 1)]
        counts = np.bincount(np.minimum(shown * bins, bins - 1).astype(np.intp), minlength=bins)
        edges = np.linspace(*axis.span, bins + 1)
        density = counts / (max(sample.size, 1) * (edges[1] - edges[0]))
        if shown.size < sample.size:
            self.marks.append(lambda frame: marks.omitted(frame, 1 - shown.size / sample.size))
        self.steps(10**edges if axis.log else edges, density, color, label, filled=filled)

    def bars(
        self,
        x: ArrayLike,
        heights: ArrayLike,
        color: str = INK,
        label: str = "",
        *,
        width: float = 0.7,
    ) -> None:
        """Bars that rise from zero. Name them with the x axis's `ticks`."""
        xs, ys, _ = self._data(x, heights, 0)
        self.xs += [xs - width / 2, xs + width / 2]
        self.marks.append(lambda frame: marks.bars(frame, xs, ys, width, color))
        self._name(label, "solid", color)

    def intervals(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str = INK) -> None:
        """Whiskers from `low` to `high`, to go over bars or points."""
        xs, lows, highs = self._data(x, low, high)
        self.marks.append(lambda frame: marks.intervals(frame, xs, lows, highs, color))

    def hline(self, y: float, color: str = INK, label: str = "", *, dashed: bool = False) -> None:
        """A horizontal reference line, with its label written beside it."""
        (at,) = floats(y)
        self.ys.append(at)
        self.marks.append(lambda frame: marks.rule(frame, at, False, color, label, dashed))

    def vline(self, x: float, color: str = INK, label: str = "", *, dashed: bool = False) -> None:
        """A vertical reference line, with its label written beside it."""
        (at,) = floats(x)
        self.xs.append(at)
        self.marks.append(lambda frame: marks.rule(frame, at, True, color, label, dashed))

    def text(
        self, x: float, y: float, words: str, color: str = INK, *, anchor: str = "middle"
    ) -> None:
        """Words whose "start", "middle" or "end" is at a point."""
        xs, ys = floats(x, y)
        self.marks.append(lambda frame: marks.note(frame, xs, ys, words, color, anchor))

    def heatmap(
        self,
        values: ArrayLike,
        scale: Axis = _BARE,
        colors: Sequence[str] = (),
        *,
        smooth: bool = False,
    ) -> None:
        """Fill the panel with `values[row, column]`, rows going up the y axis.

        `scale` gives the limits, beyond which the colour stays at its strongest, and the label.
        Give one `#rrggbb` colour for an amount, two for a sign, or none for black to white.
        """
        cells = np.array(values, dtype=np.float64)
        if cells.ndim != 2 or not cells.size:
            raise ValueError(f"a heat map needs rows and columns, not shape {cells.shape}")
        fitted = scale.fitted([cells.ravel()])
        self.marks.append(lambda frame: raster.heatmap(frame, cells, fitted, colors, smooth))
        if scale.label:
            self.legend.append(legend.ramp(fitted, colors))

    def image(self, pixels: ArrayLike, low: float = 0, high: float = 1) -> None:
        """Fill the panel with a grey image, its first row at the top."""
        self.heatmap(np.asarray(pixels)[::-1], Axis("", low, high))

    def _data(self, x: ArrayLike, *y: ArrayLike) -> list[Floats]:
        xs, *ys = floats(x, *y)
        self.xs.append(xs)
        self.ys += ys
        return [xs, *ys]

    def _name(self, label: str, swatch: str, color: str) -> None:
        if label:
            self.legend.append(legend.entry(label, swatch, color))
