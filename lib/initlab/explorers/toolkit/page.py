"""An explorer as static HTML: its default picture, and controls that the book's script wakes."""

from string.templatelib import Template
from typing import Any

from initlab.charts.picture import Picture, stylesheet
from initlab.explorers.toolkit.controls import Control, Seed, Stops
from initlab.explorers.toolkit.showable import Showable
from initlab.markup import render

WITHOUT_SCRIPTS = "The controls need JavaScript: turn it on, or run this chapter in Jupyter."


def html(explorer: Showable, first: Picture) -> str:
    """An element of class `explorer`. Each control's value is a position among its values."""
    title = explorer.title
    controls = [_control(key, control) for key, control in explorer.controls.items()]
    bar = [t'<progress max="1" value="0" aria-label="Training"></progress>'] * explorer.trains
    return stylesheet() + render(
        t'<div class="explorer" role="group" aria-label="{title}" '
        t'data-name="{explorer.name}" data-state="static">'
        t'<p class="explorer-title">{title}</p><div class="explorer-controls">{controls}</div>'
        t'<div class="explorer-view">{Template(first.html)}</div><div class="explorer-footer">'
        t'<p class="explorer-status">{WITHOUT_SCRIPTS}</p>{bar}'
        t'<a class="explorer-reset" href="?" hidden>Reset</a></div></div>'
    )


def _control(key: str, control: Control[Any]) -> Template:
    label, start = control.label, control.start
    common = t'name="{key}" aria-label="{label}" data-start="{start}" disabled'
    if isinstance(control, Seed):
        return (
            t'<div class="explorer-control"><button type="button" {common} '
            t'value="{start}" data-count="{len(control.values)}">{label}</button>'
            t"<output>{control.default}</output></div>"
        )
    if isinstance(control, Stops):
        texts = control.texts
        field = (
            t'<input type="range" {common} min="0" '
            t'max="{len(texts) - 1}" value="{start}" data-values="{" ".join(texts)}" '
            t'autocomplete="off"><output aria-hidden="true" '
            t'style="min-width:{max(map(len, texts))}ch">{texts[start]}</output>'
        )
    else:
        options = [
            t'<option value="{i}"{" selected" * (i == start)}>{name}</option>'
            for i, name in enumerate(control.values)
        ]
        field = t'<select {common} autocomplete="off">{options}</select>'
    return t'<label class="explorer-control"><span>{label}</span>{field}</label>'
