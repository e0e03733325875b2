"""The notebooks run, the package is what they export, and a wheel works on its own."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from isolated import isolated, notebook_failure
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(
    p for p in (ROOT / "nbs").rglob("*.ipynb") if ".ipynb_checkpoints" not in p.parts
)
# What the tests have, and a user lacks after `pip install .` alone.
DATA_PACKAGES = ["pandas", "polars", "pyarrow", "dask", "statsmodels"]
NOT_INSTALLED = ["nbdev", "fastcore", *DATA_PACKAGES]
RUN_ON_A_PLAIN_INSTALL = ["nbs/index.ipynb", "nbs/api/*", "guides/spam.ipynb", "guides/text.ipynb"]


def run(tool, *arguments, cwd=ROOT, **environment):
    command = [shutil.which(tool, path=Path(sys.executable).parent), *map(str, arguments)]
    env = {k: v for k, v in os.environ.items() if k != "IN_TEST"} | environment
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)


def copy_project(target, *names):
    for name in ("pyproject.toml", "settings.ini", *names):
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, target / name, ignore=shutil.ignore_patterns(".*", "__pycache__")
            )
        else:
            shutil.copy(ROOT / name, target)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda p: str(p.relative_to(ROOT / "nbs")))
def test_notebook(notebook):
    plain = any(notebook.match(pattern) for pattern in RUN_ON_A_PLAIN_INSTALL)
    if failure := isolated(notebook_failure, notebook, DATA_PACKAGES if plain else ()):
        pytest.fail(failure, pytrace=False)


@pytest.mark.parametrize(
    "source, failure",
    [
        ("import sys; assert 'kdenb' not in sys.modules", None),
        ("assert 1 + 1 == 3, 'a wrong sum'", "a wrong sum"),
        ("np.zeros(3)", "NameError"),
        ("import pandas", "No module named"),
    ],
)
def test_a_notebook_starts_clean_and_can_fail(tmp_path, source, failure):
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), tmp_path / "page.ipynb")
    found = isolated(notebook_failure, tmp_path / "page.ipynb", ["pandas"])
    assert failure in found if failure else found is None


def test_package_is_exactly_the_export(tmp_path):
    copy_project(tmp_path, "nbs")
    result = run("nbdev-export", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    fresh, committed = (
        {str(p.relative_to(root)): p.read_text("utf-8") for p in (root / "kdenb").rglob("*.py")}
        for root in (tmp_path, ROOT)
    )
    differing = [
        name for name in fresh.keys() | committed.keys() if fresh.get(name) != committed.get(name)
    ]
    assert not differing, f"Run `make export`, and delete modules with no notebook: {differing}"


def test_prepare_leaves_the_readme_alone(tmp_path):
    copy_project(tmp_path, "README.md")
    for name in ("index.ipynb", "_quarto.yml"):
        (tmp_path / "nbs").mkdir(exist_ok=True)
        shutil.copy(ROOT / "nbs" / name, tmp_path / "nbs")
    result = run("nbdev-readme", cwd=tmp_path)  # the step of nbdev-prepare that would write it
    assert result.returncode == 0, result.stdout + result.stderr
    assert (tmp_path / "README.md").read_bytes() == (ROOT / "README.md").read_bytes()


def test_wheel_works_without_the_development_tools(tmp_path):
    copy_project(tmp_path, "kdenb", "setup.py", "MANIFEST.in", "README.md")
    result = run("python", "-m", "build", "--no-isolation", cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    site = tmp_path / "site"
    zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))).extractall(site)
    script = f"""
import sys
sys.modules.update(dict.fromkeys({NOT_INSTALLED}))
import kdenb
X, y = kdenb.datasets.penguins()
assert "site" in kdenb.__file__ and kdenb.NaiveBayesCV().fit(X, y).score(X, y) > 0.95
assert "matplotlib" not in sys.modules
assert kdenb.explore.bandwidth().estimator.bandwidth_ > 0
"""
    result = run("python", "-c", script, cwd=site)
    assert result.returncode == 0, result.stderr


def test_readme_example_runs(tmp_path):
    example = (ROOT / "README.md").read_text("utf-8").split("```python")[1].split("```")[0]
    script = f"import sys; sys.modules.update(dict.fromkeys({NOT_INSTALLED}))\n{example}"
    result = run(
        "python", "-W", "error::UserWarning:__main__", "-c", script, cwd=tmp_path, MPLBACKEND="Agg"
    )
    assert result.returncode == 0, result.stderr
