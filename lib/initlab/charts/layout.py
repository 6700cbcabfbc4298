"""Draws a panel, or a grid of small ones, in a box of a given size."""

import math
import re

import numpy as np

from initlab.charts import legend
from initlab.charts.frame import Frame, repeated, stroke, text
from initlab.charts.grid import Grid
from initlab.charts.panel import Panel
from initlab.palette import INK

Drawing = tuple[str, list[legend.Entry]]

_FAINT = ' stroke-opacity="0.4"'


def draw_panel(panel: Panel, width: float, height: float, em: float) -> Drawing:
    """The panel with its title and axes. `em` is the largest size that its text will take."""
    x, y = panel.x.fitted(panel.xs), panel.y.fitted(panel.ys)
    top, bottom = (2.3 if panel.title else 1) * em, (3.7 if x.label else 2) * em
    y_ticks = y.labelled_ticks(round((height - top - bottom) / 32))
    # Room for four characters at least, so that the frame stays still while the ticks change.
    letters = max([4, *(len(re.sub("<.*?>", "", label)) for label in y_ticks.values())])
    left = (0.55 * letters + (2 if y.label else 0.7)) * em
    frame = Frame(x, y, width - left - 1.4 * em, height - top - bottom)
    x_ticks = x.labelled_ticks(round(frame.width / (3.6 * em)))
    across = frame.across(np.array(list(x_ticks), dtype=np.float64))
    down = frame.down(np.array(list(y_ticks), dtype=np.float64))
    upright = f' transform="translate({em - left:.1f} {frame.height / 2:.1f}) rotate(-90)"'
    baseline = f"M0 {frame.height:.1f}H{frame.width:.1f}"
    inside, entries = _draw_marks(panel, frame)
    plot = [
        stroke(repeated(f"M0 %.1fH{frame.width:.1f}", down), INK, 1, ' stroke-opacity="0.1"'),
        *(
            f'<text class="tick" x="-6" y="{at:.1f}" dy="0.33em" text-anchor="end">{label}</text>'
            for at, label in zip(down.tolist(), y_ticks.values(), strict=True)
            if -0.01 <= at <= frame.height + 0.01
        ),
        inside,
    ]
    foot = [
        stroke(baseline + repeated(f"M%.1f {frame.height:.1f}v4", across), INK, 1, _FAINT),
        *(
            f'<text class="tick" x="{at:.1f}" y="{frame.height + 5:.1f}" dy="1.1em" '
            f'text-anchor="middle">{label}</text>'
            for at, label in zip(across.tolist(), x_ticks.values(), strict=True)
            if -0.01 <= at <= frame.width + 0.01
        ),
        text(frame.width / 2, frame.height + 2.9 * em, x.label, "label"),
    ]
    # In three parts, so that the stylesheet can flatten the plot on a phone and leave the text be.
    body = (
        f'<g transform="translate({left:.1f} {top:.1f})"><g class="foot">{"".join(foot)}</g>'
        f'<g class="side">{text(0, 0, y.label, "label", more=upright)}</g>'
        f'<g class="plot" style="--share:{frame.height / height:.3f}">{"".join(plot)}</g></g>'
    )
    return _title(panel.title, em) + body, entries


def draw_grid(grid: Grid, width: float, height: float, em: float) -> Drawing:
    """The grid's panels as squares, as large as the box allows."""
    rows, gap = math.ceil(len(grid.panels) / grid.columns), 6
    top = (2.3 if grid.title else 0.5) * em
    caption = 1.1 * em * any(panel.title for panel in grid.panels)
    side = min((width - em) / grid.columns, (height - top) / rows - caption) - gap
    left = (width - grid.columns * (side + gap) + gap) / 2
    parts, entries = [], []
    for index, panel in enumerate(grid.panels):
        row, column = divmod(index, grid.columns)
        frame = Frame(panel.x.fitted(panel.xs), panel.y.fitted(panel.ys), side, side)
        inside, more = _draw_marks(panel, frame)
        border = stroke(f"M0 0H{side:.1f}V{side:.1f}H0z", INK, 1, ' stroke-opacity="0.25"')
        corner = f"{left + column * (side + gap):.1f} {top + row * (side + gap + caption):.1f}"
        name = text(side / 2, side + em, panel.title, "tick")
        parts.append(f'<g transform="translate({corner})">{inside}{border}{name}</g>')
        entries += more
    share = f"--share:{1 - top / height:.3f};transform-origin:{width / 2:.1f}px {top:.1f}px"
    body = f'<g class="squares" style="{share}">{"".join(parts)}</g>'
    return _title(grid.title, em) + body, entries


def _title(words: str, em: float) -> str:
    return text(2, 1.15 * em, words, "heading", "start")


def _draw_marks(panel: Panel, frame: Frame) -> Drawing:
    marks = "".join(mark(frame) for mark in panel.marks)
    # A little larger than the frame, to spare lines on its edge. A <clipPath> would need an id
    # that is unique in the page.
    right, bottom = f"{frame.width + 1:.1f}px", f"{frame.height + 1:.1f}px"
    clip = f"polygon(-1px -1px,{right} -1px,{right} {bottom},-1px {bottom}) view-box"
    if frame.hidden:
        most = max(frame.hidden)
        amount = "under 1%" if most < 0.01 else f"{'up to ' * (len(frame.hidden) > 1)}{most:.0%}"
        frame.overlay.append(text(frame.width, 12, f"{amount} off the scale", "note", "end"))
    flags = [legend.FLAGS[kind] for kind in sorted(frame.notes)]
    return f'<g style="clip-path:{clip}">{marks}</g>{"".join(frame.overlay)}', panel.legend + flags
