import json
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

from kdenb import datasets

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
