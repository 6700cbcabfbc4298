"""A reader's first hour, in real JupyterLab."""

import re
import shutil
import subprocess

import nbformat
import pytest
from playwright.sync_api import expect
from support import ROOT

from benchmarks.lab_session import KERNEL_IS_IDLE, lab
from booksite import inputs
from booksite.contents import changes_in
from initlab.reader.portable import WIDGET

START = ("-m", "booksite", "lab")
NOTICE = "With your changes this no longer holds:"
SHOWING = ".jp-NotebookPanel:visible"
LONG = 300_000
ALL_RUN = """() => [...jupyterapp.shell.currentWidget.model.cells].every(
    cell => cell.type !== "code" || cell.executionState === "idle"
)"""


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, encoding="utf-8")


@pytest.fixture
def clone(site, tmp_path):
    """A copy of this checkout in which the book has been built."""
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).is_file():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / name)
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "add", ".")
    git(tmp_path, "-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "-m", "Start")
    shutil.copytree(site.parent / "notebooks", tmp_path / "_build" / "notebooks")
    shutil.copy(site.parent / inputs.STAMP, tmp_path / "_build")
    return tmp_path


def command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)


def caption(page):
    return page.locator(f"{SHOWING} .jp-OutputArea p", has_text=re.compile(r"^Figure 2\."))


def test_a_reader_changes_the_front_page_and_keeps_going(page, clone):
    changes = changes_in((clone / "chapters/index.md").read_text("utf-8"))
    (((old, new),),) = [change.items() for change in changes if "* 20" in "".join(change)]
    with lab(page, clone, *START) as log:
        assert "Building" not in log
        notebook = page.locator(SHOWING)
        expect(caption(page)).to_contain_text(re.compile(r"\d%"), timeout=LONG)
        before = caption(page).text_content()
        explorer = notebook.locator(".initlab-picture img").first
        assert explorer.evaluate("image => image.naturalWidth")

        line = notebook.locator(".jp-CodeCell .cm-line", has_text=old)
        notebook.locator(".jp-CodeCell", has_text=old).scroll_into_view_if_needed()
        edited = line.text_content().replace(old, new).strip()
        line.click()
        page.keyboard.press("End")
        page.keyboard.press("Shift+Home")
        page.keyboard.insert_text(edited)
        command(page, "notebook:run-all-cells")
        expect(notebook.locator(".jp-OutputArea", has_text=NOTICE).first).to_be_attached(
            timeout=LONG
        )
        page.wait_for_function(ALL_RUN, timeout=LONG)
        after = caption(page).text_content()
        assert re.findall(r"\d+%", after) != re.findall(r"\d+%", before)

        picture = notebook.locator(".widget-vbox .initlab-picture svg").first
        picture.scroll_into_view_if_needed()
        drawn = picture.evaluate("svg => svg.outerHTML")
        readout = notebook.locator(".widget-html-content[role=status]").first.element_handle()
        said = readout.text_content()
        notebook.get_by_role("slider").first.press("ArrowRight")
        expect(picture).not_to_have_js_property("outerHTML", drawn)
        assert readout.text_content() != said  # in the same live region
        command(page, "docmanager:save")

    cells = nbformat.read(clone / "notebooks/00-index.ipynb", 4).cells
    code = [cell for cell in cells if cell.cell_type == "code" and cell.source]
    assert all(cell.execution_count for cell in code)
    assert not [o for c in code for o in c.outputs if "ename" in o or o.get("name") == "stderr"]
    with lab(page, clone, *START):
        expect(caption(page)).to_have_text(after, timeout=LONG)
        expect(page.locator(f"{SHOWING} .jp-OutputArea", has_text=NOTICE).first).to_be_attached()
        expect(page.locator(f"{SHOWING} .initlab-picture img").first).to_be_visible()
    assert WIDGET not in (clone / "notebooks/00-index.ipynb").read_text("utf-8")
    assert git(clone, "status", "--porcelain") == ""


def test_a_link_opens_another_notebook_at_its_section(page, clone):
    with lab(page, clone, *START):
        page.locator(SHOWING).get_by_role("link", name="Counting fans").click()
        page.wait_for_function("jupyterapp.shell.currentWidget.title.label.endsWith('-he.ipynb')")
        page.wait_for_function(KERNEL_IS_IDLE)
        heading = page.locator(f"{SHOWING} h2, {SHOWING} h3", has_text="Fans of a convolution")
        expect(heading).to_be_in_viewport(timeout=30_000)
