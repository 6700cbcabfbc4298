"""How each kind of data is drawn in a frame."""

import numpy as np

from initlab.charts.axis import Floats
from initlab.charts.frame import DASHED, Frame, css, fill, repeated, stroke, text
from initlab.palette import INK

_POINT = "%.1f %.1f "


def line(frame: Frame, x: Floats, y: Floats, color: str, width: float, style: str) -> str:
    across, down = frame.place(x, y, color, joined=True)
    path = "".join(f"M{repeated(_POINT, across[run], down[run])}" for run in _runs(across + down))
    return stroke(path, color, width, style)


def points(frame: Frame, x: Floats, y: Floats, color: str, radius: float, style: str) -> str:
    across, down = frame.place(x, y, color)
    shown = frame.inside(across, down)
    circle = f'<circle cx="%.1f" cy="%.1f" r="{radius:g}"/>'
    circles = repeated(circle, across[shown], down[shown])
    frame.overlay.append(f'<g color="{css(color)}" {style}>{circles}</g>')
    return ""


def band(frame: Frame, x: Floats, low: Floats, high: Floats, color: str, opacity: float) -> str:
    across, bottom, top = frame.across(x), frame.down(low), frame.down(high)
    path = "".join(
        f"M{repeated(_POINT, across[run], top[run])}"
        f"{repeated(_POINT, across[run][::-1], bottom[run][::-1])}z"
        for run in _runs(across + bottom + top)
    )
    return fill(path, color, opacity)


def steps(frame: Frame, edges: Floats, tops: Floats, base: Floats, color: str, filled: bool) -> str:
    frame.place(edges[:-1] / 2 + edges[1:] / 2, tops, color)
    across, floor = frame.across(edges), min(float(frame.down(base)[0]), frame.height)
    outline = repeated("V%.1fH%.1f", np.nan_to_num(frame.down(tops), nan=floor), across[1:])
    path = f"M{across[0]:.1f} {floor:.1f}{outline}V{floor:.1f}"
    return fill(path, color, 0.25) * filled + stroke(path, color, 1.3)


def omitted(frame: Frame, share: float) -> str:
    frame.hidden.append(share)
    return ""


def bars(frame: Frame, x: Floats, heights: Floats, width: float, color: str) -> str:
    _, top = frame.place(x, heights, color)
    left, right = frame.across(x - width / 2), frame.across(x + width / 2)
    floor = min(float(frame.down(np.zeros(1))[0]), frame.height)
    return fill(repeated(f"M%.1f {floor:.1f}V%.1fH%.1fV{floor:.1f}z", left, top, right), color, 0.8)


def intervals(frame: Frame, x: Floats, low: Floats, high: Floats, color: str) -> str:
    whisker = "M%.1f %.1fm-3 0h6m-3 0V%.1fm-3 0h6"
    return stroke(repeated(whisker, frame.across(x), frame.down(low), frame.down(high)), color, 1.2)


def rule(frame: Frame, at: Floats, upright: bool, color: str, words: str, dashed: bool) -> str:
    """A reference line across the whole frame, with its name beside it."""
    place = float((frame.across(at) if upright else frame.down(at))[0])
    if not -0.01 <= place <= (frame.width if upright else frame.height) + 0.01:
        return ""
    paint = f' fill="{css(color)}"'
    if upright:
        path = f"M{place:.1f} 0V{frame.height:.1f}"
        side, anchor = (4, "start") if place < 0.7 * frame.width else (-4, "end")
        frame.overlay.append(text(place + side, 12, words, "note", anchor, paint))
    else:
        path = f"M0 {place:.1f}H{frame.width:.1f}"
        baseline, style = (place - 5, "note above") if place > 16 else (place + 14, "note")
        frame.overlay.append(text(frame.width - 3, baseline, words, style, "end", paint))
    return stroke(path, color, 1, DASHED * dashed + ' stroke-opacity="0.5"' * (color == INK))


def note(frame: Frame, x: Floats, y: Floats, words: str, color: str, anchor: str) -> str:
    across, down = frame.across(x), frame.down(y)
    if frame.inside(across, down).all():
        paint = f' dy="0.35em" fill="{css(color)}"'
        frame.overlay.append(text(across[0], down[0], words, "note", anchor, paint))
    return ""


def _runs(values: Floats) -> list[slice]:
    """The stretches between NaNs."""
    gaps = np.flatnonzero(np.isnan(values)).tolist()
    pairs = zip([-1, *gaps], [*gaps, len(values)], strict=True)
    return [slice(before + 1, after) for before, after in pairs if after > before + 1]
