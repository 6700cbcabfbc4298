"""A JupyterLab of its own, for the benchmark and the tests."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Thread

import nbformat
from playwright.sync_api import Page

from booksite.copies import KERNEL

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=18888",  # or the next that is free
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
]
KERNEL_IS_IDLE = """() => {
    const notebook = window.jupyterapp?.shell.currentWidget;
    return notebook?.sessionContext?.session?.kernel?.status === "idle" && notebook.context.isReady;
}"""


@contextmanager
def lab(page: Page, folder: Path, *arguments: str) -> Iterator[str]:
    """Start JupyterLab with these arguments to Python, and open the address that it prints.

    Yields what it printed until then. The user's own settings and workspaces are left alone.
    """
    private = ("JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "JUPYTERLAB_SETTINGS_DIR")
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [sys.executable, *arguments, *OPTIONS],
            cwd=folder,
            env=os.environ | {name: str(Path(scratch, name)) for name in private},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as server,
        ExitStack() as cleanup,
    ):
        cleanup.callback(server.terminate)
        address, log = _address(server)
        page.goto(address)
        cleanup.callback(page.goto, "about:blank")
        page.wait_for_function(KERNEL_IS_IDLE)
        yield log


@contextmanager
def run_in_lab(page: Page, sources: list[str]) -> Iterator[None]:
    """Open a notebook of these code cells in `page`, and run them all."""
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook, Path(folder, "cells.ipynb"))
        first_page = "--LabApp.default_url=/lab/tree/cells.ipynb"
        with lab(page, Path(folder), "-m", "jupyterlab", first_page):
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            yield


def _address(server: subprocess.Popen[str]) -> tuple[str, str]:
    assert server.stdout is not None
    log = ""
    for line in server.stdout:
        log += line
        if found := re.search(r"http://127\.0\.0\.1:(\d+)/\S*\?token=\w+", line):
            Thread(target=server.stdout.read, daemon=True).start()  # a full pipe would stall it
            if _comes_to_listen(server, int(found[1])):
                return found[0], log
            break
    raise RuntimeError(f"JupyterLab did not start:\n{log}")


def _comes_to_listen(server: subprocess.Popen[str], port: int) -> bool:
    """Jupyter prints its address before it opens the port."""
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.02)
    return False
