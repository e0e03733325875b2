"""Run a notebook, or anything else that leaves state behind, in a process of its own.

Starting Python and importing the scientific stack costs more than most notebooks do. So one server
imports the third-party packages, and each job runs in a fork of it. kdenb itself is not imported
there: every job imports it afresh, and a missing or circular import still shows.
"""

import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

THIRD_PARTY = [
    *("scipy.stats", "scipy.signal", "scipy.optimize", "scipy.integrate", "scipy.ndimage"),
    *("sklearn.model_selection", "sklearn.naive_bayes", "sklearn.linear_model", "sklearn.datasets"),
    *("matplotlib.pyplot", "matplotlib.backends.backend_agg", "ipywidgets", "pandas", "narwhals"),
    *("numpy.testing", "nbdev.test", "pytest"),
]
FORKS = "forkserver" in multiprocessing.get_all_start_methods()  # Windows cannot fork
CONTEXT = multiprocessing.get_context("forkserver" if FORKS else "spawn")
if FORKS:
    CONTEXT.set_forkserver_preload(THIRD_PARTY)


def isolated(job, *arguments):
    """What `job(*arguments)` returns or raises in a new process, which has not imported kdenb."""
    with ProcessPoolExecutor(1, CONTEXT) as process:
        return process.submit(job, *arguments).result()


def uninstall(packages) -> None:
    """Make this process behave as if the packages were not installed."""

    def find_spec(name, *_):
        if name in packages:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

    sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
    for name in [name for name in sys.modules if name.split(".")[0] in packages]:
        del sys.modules[name]


def notebook_failure(notebook: Path, without=()) -> str | None:
    """Run a notebook as `nbdev-test` does, and give its traceback if it fails."""
    from nbdev.test import test_nb

    uninstall(without)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as report:
        os.dup2(report.fileno(), sys.__stderr__.fileno())
        passed, _ = test_nb(notebook)
        sys.__stderr__.flush()
        report.seek(0)
        return None if passed else report.read() or "The notebook failed."


def run_script(code: str, folder: Path) -> dict:
    """Run code as a plain script, as if it were copied from a page, and give its names."""
    import matplotlib

    matplotlib.use("Agg")
    os.chdir(folder)
    sys.path.insert(0, str(folder))
    script = sys.modules["script"] = type(sys)("script")  # a dataclass looks its module up
    exec(compile(code, "<script>", "exec"), vars(script))
    return vars(script)


def fails_a_check(code: str, folder: Path) -> bool:
    """Whether a script stops at an assertion. Any other error is raised."""
    try:
        run_script(code, folder)
    except AssertionError:
        return True
    return False
