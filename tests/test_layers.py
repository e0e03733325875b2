"""Imports point downwards, and every module has its place in the layout."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import kdenb

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("base", "data", "core", "density", "datasets", "multivariate", "classify"),
    *("on_dask", "persist", "plot", "explore"),
]
FOLDERS = {
    *("", "data", "core", "multivariate", "persist", "persist/older", "plot", "explore"),
    *("density", "density/bandwidth", "density/curve"),
    *("classify", "classify/families", "classify/search", "classify/joint"),
}
# `.plot`, `.save` and Dask input import these inside the method, on first use.
ON_FIRST_USE = {"plot", "persist", "on_dask"}
MODULES = sorted(
    p.relative_to(ROOT / "kdenb")
    for p in (ROOT / "kdenb").rglob("*.py")
    if p.parent != ROOT / "kdenb" or not p.name.startswith("_")
)


def imports(node, package, in_function=False):
    """The full name of everything imported below a node, and whether a function defers it."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, in_function) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((f"{source}.{alias.name}", in_function) for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package, in_function or isinstance(node, ast.FunctionDef))


def faults(path, source):
    own = path.with_suffix("").parts[0]
    if "/".join(path.parent.parts) not in FOLDERS or own not in LAYERS:
        return [f"{path} has no place in the layout"]
    found = []
    for name, deferred in imports(ast.parse(source), ".".join(["kdenb", *path.parent.parts])):
        top, layer, *_ = [*name.split("."), ""]
        if top == "kdenb" and not (deferred and layer in ON_FIRST_USE and own != "data"):
            found += [name] * (layer not in LAYERS[: LAYERS.index(own) + 1])
    return found


@pytest.mark.parametrize("path", MODULES, ids=Path.as_posix)
def test_imports_point_downwards(path):
    assert not faults(path, (ROOT / "kdenb" / path).read_text("utf-8"))


@pytest.mark.parametrize(
    "path, source",
    [
        ("data/checks.py", "from kdenb import plot"),
        ("data/checks.py", "from .. import plot"),
        ("data/checks.py", "import kdenb.plot.style"),
        ("data/checks.py", "def f():\n    from kdenb import plot"),
        ("data/checks.py", "from kdenb import KDE"),
        ("data/checks.py", "import kdenb"),
        ("density/kde.py", "if True:\n    from ..classify.bayes import decide"),
        ("density/kde.py", "def f():\n    from kdenb.classify import plan"),
        ("classify/families/kernel.py", "from ...persist import schema"),
        ("extras/tools.py", ""),
        ("classify/extras/tools.py", ""),
        ("tools.py", ""),
    ],
)
def test_a_wrong_import_or_place_is_noticed(path, source):
    assert faults(Path(path), source)


def test_no_module_hides_a_public_function():
    for package in (kdenb, kdenb.plot, kdenb.explore):
        beside = {path.stem for path in Path(package.__file__).parent.glob("*.py")}
        assert not beside & set(package.__all__) - {"datasets"}
