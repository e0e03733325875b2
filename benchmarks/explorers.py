"""The kernel time of one slider step, against the same figure under `interact`."""

import itertools
import pickle

import numpy as np
from classifier_speed import table
from IPython.core.pylabtools import print_figure
from measure import compare, seconds, start_comparison

from kdenb import explore


def stepper(explorer):
    control = explorer.controls["width_x" if explorer.main == "tilt" else explorer.main]
    values = itertools.cycle(control.value * np.geomspace(0.4, 2.5, 21))
    return lambda: setattr(control, "value", next(values))


def inline(explorer):
    """What `interact` does on each step: build the figure afresh, and render it as inline does.

    Unpickling stands in for building. It skips the estimate, which flatters the peer.
    """
    saved = pickle.dumps(explorer.figure)
    return lambda: print_figure(pickle.loads(saved), "png", bbox_inches="tight")


def main(_):
    start_comparison("Explorers")
    rng = np.random.default_rng(0)
    makers = {
        "bandwidth": lambda n: explore.bandwidth(rng.normal(size=n)),
        "bandwidth, 3 groups": lambda n: explore.bandwidth(rng.normal(size=n), by=np.arange(n) % 3),
        "histogram": lambda n: explore.histogram(rng.normal(size=n)),
        "classifier": lambda n: explore.classifier(*table(n, 2, classes=3)),
        "bias_variance": lambda n: explore.bias_variance(n=n),
        "multivariate": lambda n: explore.multivariate(rng.normal(size=(n, 2))),
    }
    for name, make in makers.items():
        small = make(10**3)
        a, b, c = seconds(stepper(small), inline(small), stepper(make(10**6)), repeats=21)
        compare(f"`{name}`, one step", a, "inline", b, 0.2)
        compare(f"`{name}`, 10⁶ points", c, "10³ points", a, 1.5)
