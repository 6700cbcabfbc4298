"""An explorer as ipywidgets, for Jupyter."""

from typing import Any

import ipywidgets as widgets

from initlab.charts.picture import Picture, stylesheet
from initlab.explorers.toolkit.controls import Control, Seed, Stops
from initlab.explorers.toolkit.reporting import reporting_to
from initlab.explorers.toolkit.showable import Showable
from initlab.markup import render

# ipywidgets sets no ARIA attributes, and a screen reader ignores a live region that is replaced.
# This empty image fails at once, and marks the widget's own element, which outlasts its values.
MAKE_LIVE = """<img hidden alt="" src="data:," onerror="this.parentElement.role = 'status'">"""


def build(explorer: Showable, first: Picture) -> Any:
    """The title, the controls and the picture, which starts as `first` and follows them."""
    positions = {key: control.start for key, control in explorer.controls.items()}
    longest = max((len(control.label) for control in explorer.controls.values()), default=0)
    view, readout = widgets.HTML(_drawing(first)), widgets.HTML(_readout(first))
    bar = widgets.FloatProgress(max=1, layout={"visibility": "hidden", "height": "8px"})

    def move(key: str, position: int) -> None:
        positions[key] = position
        if explorer.trains:
            bar.value, bar.layout.visibility = 0, "visible"
        try:
            with reporting_to(lambda share: setattr(bar, "value", share)):
                drawn = explorer.at(positions)
            readout.value, view.value = _readout(drawn), _drawing(drawn)
        except Exception as error:  # Jupyter would only log it, and leave a stale picture
            view.value = render(t"<pre role='alert'>{type(error).__name__}: {error}</pre>")
            readout.value = ""
            raise
        finally:
            bar.layout.visibility = "hidden"

    def row(key: str, control: Control[Any]) -> Any:
        if isinstance(control, Seed):
            shown = widgets.Label(str(control.default))
            button = widgets.Button(description=control.label)

            def next_seed(_: object) -> None:
                seed = (positions[key] + 1) % len(control.values)
                shown.value = str(seed)
                move(key, seed)

            button.on_click(next_seed)
            return widgets.HBox([button, shown])
        common = {
            "description": control.label,
            "index": control.start,
            "style": {"description_width": f"{longest}ch" if longest <= 20 else "initial"},
            "layout": {"width": "23rem", "max_width": "100%"},
        }
        if isinstance(control, Stops):
            chooser = widgets.SelectionSlider(
                options=control.texts, continuous_update=not explorer.trains, **common
            )
        else:
            chooser = widgets.Dropdown(options=control.values, **common)
        chooser.observe(lambda change: move(key, change.new), "index")
        return chooser

    title = widgets.HTML(stylesheet() + render(t"<b>{explorer.title}</b>"))
    rows = [row(key, control) for key, control in explorer.controls.items()]
    controls = widgets.Box(rows, layout={"flex_flow": "row wrap", "grid_gap": "0 1.5rem"})
    return widgets.VBox([title, controls, bar, view, readout], layout={"max_width": "50rem"})


def _drawing(drawn: Picture) -> str:
    return f'<div class="initlab-picture">{drawn.drawing}</div>'


def _readout(drawn: Picture) -> str:
    words = f'<div class="readout">{drawn.typeset_readout}</div>'
    return f'{MAKE_LIVE}<div class="initlab-picture">{words}</div>'
