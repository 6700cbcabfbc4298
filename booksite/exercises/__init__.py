"""The `{exercise}` block: an editor whose code runs in the page. See docs/exercises.md."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective

from booksite.folds import fold
from initlab.exercises import EXERCISES
from initlab.exercises.exercise import Exercise
from initlab.markup import render

STATIC = Path(__file__).with_name("static")
WITHOUT_SCRIPTS = "To run your answer, turn on JavaScript or open this chapter in Jupyter."


class ExerciseBlock(SphinxDirective):
    """The starter and a folded solution. The page's script swaps the starter for the editor."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        (name,) = self.arguments
        if name not in EXERCISES:
            raise self.error(f"there is no exercise {name!r}, only {', '.join(EXERCISES)}")
        exercise = EXERCISES[name]
        return [
            html(render(t'<div class="turn" role="group" aria-label="Exercise: {name}">')),
            listing(exercise.starter, "turn-starter"),
            html(editor(exercise)),
            fold("", listing(exercise.solution), summary="Solution", kind="solution"),
            html("</div>"),
        ]


def html(markup: str) -> nodes.raw:
    return nodes.raw("", markup, format="html")


def listing(code: str, *classes: str) -> nodes.literal_block:
    return nodes.literal_block(code, code, language="python", classes=list(classes))


def editor(exercise: Exercise) -> str:
    name = exercise.name
    return render(
        t'<div class="turn-controls" data-pagefind-ignore><div class="turn-editor" hidden>'
        t'<label for="turn-{name}">Your code for <code>{name}</code></label>'
        t'<textarea id="turn-{name}" name="{name}" aria-describedby="turn-{name}-keys" '
        t'spellcheck="false" autocorrect="off" autocapitalize="off" autocomplete="off">'
        t'{exercise.starter}</textarea><p class="turn-keys" id="turn-{name}-keys">'
        t"Ctrl+Enter runs. Tab indents as you type, and Esc then Tab moves on.</p>"
        t'<div class="turn-buttons"><button type="button" name="run">Run</button>'
        t'<button type="button" name="stop" disabled>Stop</button>'
        t'<button type="button" name="again">Start again</button>'
        t'<button type="button" name="back" hidden>Bring my code back</button></div></div>'
        t'<div class="turn-verdict" role="status">{WITHOUT_SCRIPTS}</div>'
        t'<pre class="turn-printed" role="group" aria-label="What your code printed" hidden></pre>'
        t"</div>"
    )


def add_static_files(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(STATIC))


def add_assets(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if 'class="turn"' in context.get("body", ""):
        app.add_css_file("exercises/exercises.css", priority=910)
        for script in ("editor.js", "exercises.js"):
            app.add_js_file(f"exercises/{script}", loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_directive("exercise", ExerciseBlock)
    app.connect("config-inited", add_static_files)
    app.connect("html-page-context", add_assets, priority=600)
