import json
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from changed import changed_files, is_touched, touched_files
from hypothesis import settings

from kdenb import datasets

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--changed-since", metavar="COMMIT", help="run only what an edit touched")


def pytest_collection_modifyitems(config, items):
    if commit := config.getoption("--changed-since"):
        touched = touched_files(changed_files(commit))
        config.hook.pytest_deselected(items=[t for t in items if not is_touched(t, touched)])
        items[:] = [test for test in items if is_touched(test, touched)]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def penguins():
    return datasets.penguins(as_frame=True)


@pytest.fixture(scope="session")
def r_values():
    return json.loads((Path(__file__).parent / "data" / "r_values.json").read_text())
