"""Which notebooks and tests an edit touched, for `make test-changed`.

These are the edited files, the notebooks that import an edited module, and the test files nearest
to it. The choice is quick and not complete: a distant effect shows only in `make test`.
"""

import ast
import json
import re
import subprocess
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "kdenb"
# Quick checks of the whole project, which any edit may break.
ALWAYS = {"test_package_is_exactly_the_export", "test_links_lead_somewhere"}


def changed_files(commit: str) -> set[Path]:
    listings = [["diff", "--name-only", commit], ["ls-files", "--others", "--exclude-standard"]]
    names = [subprocess.check_output(["git", *asked], cwd=ROOT, text=True) for asked in listings]
    return {ROOT / name for name in "".join(names).splitlines()}


def code_of(path: Path) -> str:
    if path.suffix == ".py":
        return path.read_text("utf-8")
    cells = json.loads(path.read_text("utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


@cache
def imported_names(path: Path) -> list[str]:
    """The dotted name of everything that a file imports, or reaches as `kdenb.name`."""
    package, code = ".".join(path.relative_to(ROOT).parent.parts), code_of(path)
    names = re.findall(r"\bkdenb\.\w+", code)
    for node in ast.walk(ast.parse(re.sub(r"^[%!].*", "", code, flags=re.M))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{source}.{alias.name}" for alias in node.names]
    return names


@cache
def home_of(name: str) -> Path | None:
    """The file that a dotted name comes from. A public name is followed to its own module."""
    *parents, last = name.split(".")
    for folder in (ROOT, ROOT / "tests", ROOT / "scripts", ROOT / "nbs" / "problems"):
        whole, parent = folder.joinpath(*parents, last), folder.joinpath(*parents)
        for file in (whole / "__init__.py", whole.with_suffix(".py"), parent.with_suffix(".py")):
            if file.is_file():
                return file
        if (index := parent / "__init__.py").is_file():
            own = [n for n in imported_names(index) if n.endswith(f".{last}") and n != name]
            return home_of(own[0]) if own else index
    return None


def importers(modules: set[Path], among: list[Path]) -> set[Path]:
    return {file for file in among if modules & set(map(home_of, imported_names(file)))}


def nearest_tests(module: Path) -> set[Path]:
    """The test files that import a module. Failing those, the ones that import its importers."""
    tests, reached = list(ROOT.glob("tests/test_*.py")), {module}
    sources = [*PACKAGE.rglob("*.py"), *ROOT.glob("scripts/*.py")]
    while not (found := importers(reached, tests)):
        if not (further := importers(reached, sources) - reached):
            break
        reached |= further
    return found


def touched_files(changed: set[Path]) -> set[Path]:
    modules = {path for path in changed if path.suffix == ".py" and path.exists()}
    modules -= {PACKAGE / "_modidx.py"}
    notebooks = [p for p in ROOT.glob("nbs/**/*.ipynb") if ".ipynb_checkpoints" not in p.parts]
    formulas = [path for path in changed if path.parent.name == "broken_formulas"]
    chapters = {ROOT / "nbs" / f"{path.stem}.ipynb" for path in formulas}
    sheets = {ROOT / "nbs/problems" / p.name for p in changed if p.parent.name == "solutions"}
    return changed.union(
        chapters, sheets, importers(modules, notebooks), *map(nearest_tests, modules)
    )


def is_touched(test, touched: set[Path]) -> bool:
    """A test of one notebook or module goes by that file, and any other by the file it is in."""
    given = test.callspec.params.values() if hasattr(test, "callspec") else []
    subjects = {PACKAGE / value for value in given if isinstance(value, Path)}
    return bool(touched & {test.path, *subjects}) or test.originalname in ALWAYS
