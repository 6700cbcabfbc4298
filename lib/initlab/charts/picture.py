"""A picture: one SVG of up to three panels, with a legend and a readout below."""

import functools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from initlab.charts import legend
from initlab.charts.grid import Grid
from initlab.charts.layout import draw_grid, draw_panel
from initlab.charts.panel import Panel
from initlab.markup import render

# By the number of panels: the width and height of each, and the largest size of its text.
_SIZES = {1: (540, 290, 17), 2: (335, 270, 12.5), 3: (245, 245, 12.5)}


@dataclass(frozen=True, repr=False)
class Picture:
    """What an explorer returns. `svg` and `legend` are markup, and `readout` is plain text."""

    svg: str
    legend: str = ""
    readout: str = ""

    @property
    def html(self) -> str:
        """All three parts, as well-formed markup for a page that has the `stylesheet`."""
        readout = f'<div class="readout" role="status">{self.typeset_readout}</div>'
        return f'<div class="initlab-picture">{self.drawing}{readout}</div>'

    @property
    def drawing(self) -> str:
        """The markup of the SVG and its legend."""
        return f'{self.svg}<div class="legend">{self.legend}</div>'

    @property
    def typeset_readout(self) -> str:
        """The readout as markup, in which 2.4e-05 has become 2.4×10⁻⁵."""
        words = render(t"{self.readout}")
        powers = re.sub(r"(?<=\d)e(?:\+|(-))0*(\d+)\b", r"×10<sup>\1\2</sup>", words)
        return re.sub(r"(?<![^\s(>])-(?=\d)", "−", powers)

    def described_as(self, alt: str) -> Picture:
        """This picture with a description for screen readers."""
        opening = render(t'<svg role="img" aria-label="{alt}" ')
        return replace(self, svg=self.svg.replace("<svg ", opening, 1))

    def _repr_html_(self) -> str:
        return stylesheet() + self.html


def picture(*panels: Panel | Grid, readout: str = "", height: float = 1) -> Picture:
    """Draw the panels side by side; on a narrow page the stylesheet stacks them.

    `readout` is a line of text to go underneath, and `height` scales the usual height.
    """
    count = len(panels)
    if count not in _SIZES:
        raise ValueError(f"a picture holds one to three panels, not {count}")
    wide, tall, em = _SIZES[count]
    tall = round(tall * height)
    groups, entries = [], []
    for index, panel in enumerate(panels):
        if isinstance(panel, Grid):
            svg, more = draw_grid(panel, wide, tall, em)
        else:
            svg, more = draw_panel(panel, wide, tall, em)
        place = f'transform="translate({index * wide})" style="--index:{index}"'
        groups.append(f"<g {place}>{svg}</g>")
        entries += more
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {count * wide} {tall}" '
        f'class="panels-{count}" style="--count:{count};--wide:{wide};--tall:{tall}" '
        'preserveAspectRatio="xMinYMin" font-size="12.5" fill="currentColor" '
        f'stroke-linejoin="round">{"".join(groups)}</svg>'
    )
    return Picture(svg, legend.html(entries), readout)


@functools.cache
def stylesheet() -> str:
    """The <style> element that pictures need, once in a page."""
    return f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
