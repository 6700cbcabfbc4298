"""The exercises in the chapters and in their notebooks."""

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from support import CHAPTERS, ROOT
from traitlets.config import Config

from booksite.contents import code_in
from booksite.notebooks import exercises as cells
from booksite.rebinding import Names
from initlab.exercises import EXERCISES

TEXTS = {name: (ROOT / f"{name}.md").read_text("utf-8") for name in CHAPTERS}
PLACES = [(page, name) for page, text in TEXTS.items() for name in cells.BLOCK.findall(text)]


@pytest.fixture
def shell():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    yield shell
    shell.restore_sys_module_state()
    shell.cleanup()
    InteractiveShell.clear_instance()


def test_a_cell_gives_a_verdict_and_does_not_raise(shell):
    for name, exercise in EXERCISES.items():
        unsolved = shell.run_cell(cells.code(name))
        assert unsolved.success and repr(unsolved.result).startswith("Not yet.")
        check = cells.code(name).splitlines()[-1]
        assert shell.run_cell(exercise.solution + check).result.passed


def test_an_error_shows_the_cells_own_line_as_text(shell):
    broken = cells.code("he_init").replace("variance = ...", "variance = int('<b>')")
    shown = shell.run_cell(broken).result._repr_html_()
    assert "<pre>Line 8: variance = int(&#x27;&lt;b&gt;&#x27;)\nValueError" in shown


def test_each_exercise_is_set_once():
    assert sorted(name for _, name in PLACES) == sorted(EXERCISES)


@pytest.mark.parametrize(("page", "name"), PLACES)
def test_an_exercise_has_a_heading_and_a_short_prompt(page, name):
    above = TEXTS[page].partition(f"```{{exercise}} {name}\n")[0]
    heading, _, prompt = above.rpartition("\n#")[2].partition("\n")
    assert heading.lstrip("# ").startswith("Your turn") and len(prompt.split()) <= 60


@pytest.mark.parametrize(("page", "name"), PLACES)
def test_an_answer_cannot_replace_a_name_of_its_chapter(page, name):
    for code in code_in(TEXTS[page]):
        assert not {name, "exercises"} & Names(code).bound.keys()


@pytest.mark.parametrize(("page", "name"), PLACES)
def test_the_notebook_has_the_starter_to_edit_and_the_solution_to_read(site, page, name):
    notebook = nbformat.read(site / "_sources" / f"{page}.ipynb", as_version=4)
    place = [cell.source for cell in notebook.cells].index(cells.code(name))
    starter, solution = notebook.cells[place : place + 2]
    assert starter.cell_type == "code" and "jupyter" not in starter.metadata
    assert solution.cell_type == "markdown" and EXERCISES[name].solution in solution.source
