"""Imports run one way: see docs/structure.md."""

import ast
import graphlib

import pytest
from support import ROOT

LIBRARY = ROOT / "lib" / "initlab"
LEVELS = [
    ["arrays", "checks", "markup", "palette", "seed"],
    ["charts", "datasets"],
    ["activations", "initializers", "layers", "losses", "theory"],
    [
        "bookmark",
        "differencing",
        "divergence",
        "network",
        "observing",
        "optimizers",
        "history",
        "measure",
        "training",
    ],
    [
        "adjusting",
        "architectures",
        "diagnosis",
        "frameworks",
        "mup",
        "widths",
        "sampling",
        "transformers",
    ],
    ["reproduce"],
    ["experiments"],
    ["exercises", "explorers", "plots", "notebook", "reader", "words", "cli"],
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names}
MODULES = sorted(set(LIBRARY.rglob("*.py")) - {LIBRARY / "__init__.py"})


def module_name(path):
    return ".".join(path.relative_to(LIBRARY.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


PATHS = {module_name(path): path for path in LIBRARY.rglob("*.py")}


def imported(path):
    """The library's modules that a file imports anywhere, even inside a function."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            parent = getattr(node, "module", None)
            for alias in node.names:
                name = f"{parent}.{alias.name}" if parent else alias.name
                if name in PATHS or parent in PATHS:
                    yield name if name in PATHS else parent


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(imported(path)) for name, path in PATHS.items()}
    graphlib.TopologicalSorter(graph).prepare()  # its CycleError lists the circle


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.relative_to(LIBRARY).as_posix())
def test_a_module_imports_nothing_from_above(path):
    name = path.relative_to(LIBRARY).as_posix()
    own = LEVEL[name.split("/")[0].removesuffix(".py")]
    exported = LEVEL["architectures"]  # the highest level behind `from initlab import mlp, ...`
    parts = {name.removeprefix("initlab.").partition(".")[0] for name in imported(path)}
    above = {part for part in parts if LEVEL.get(part, exported) > own}
    assert not above
