"""Pictures of groups agree with the rows that they show, and can be read."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from test_naive_bayes import blobs

from kdenb import KDE, AdaptiveKDE, Histogram, NaiveBayes, plot
from kdenb.plot.curves import stems_on


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def area(line):
    return np.trapezoid(line.get_ydata(), line.get_xdata())


def stems(ax):
    """For each estimate, the value of each stem and the share that its axis gives it."""
    ax.figure.canvas.draw()
    share_axis = ax.child_axes[0] if ax.child_axes else ax
    unit = share_axis.get_ylim()[1] / ax.get_ylim()[1]
    return [{x: unit * y for _, (x, y) in drawn.get_segments()} for drawn in stems_on(ax)]


def test_densities_by_group():
    X, y = blobs(300)
    line = plot.densities(X[:, 0], by=y, estimator=KDE(0.5), ls=":").lines[2]
    assert_allclose(line.get_ydata(), KDE(0.5).fit(X[y == 2, 0]).pdf(line.get_xdata()))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_densities_by_name_and_by_share(frame):
    X, y = blobs(300, p=2, classes=2)
    data = frame({"a": X[:, 0], "b": X[:, 1], "kind": y.astype(str), "w": 1 + 2 * y})
    ax = plot.densities("a", "kind", data=data, sample_weight="w", scale="count")
    shares = np.bincount(y, 1 + 2 * y) / np.sum(1 + 2 * y)
    assert_allclose(list(map(area, ax.lines)), shares, atol=0.005)
    assert (ax.get_xlabel(), ax.get_legend().get_title().get_text()) == ("a", "kind")
    assert legend_texts(plot.densities(data, sample_weight="w")) == ["a", "b"]


def test_stacked_densities_are_bayes_rule():
    X, y = blobs(300, p=1, classes=2)
    first, both = plot.densities(X, y, scale="fill", estimator=KDE(0.4)).lines
    model = NaiveBayes("kde", bandwidth=0.4).fit(X, y)
    expected = model.predict_proba(first.get_xdata()[:, None])[:, 0]
    assert_allclose(first.get_ydata(), expected, atol=0.005)
    assert_allclose(both.get_ydata(), 1)
    assert_allclose(both.axes.get_xlim(), [X.min(), X.max()])  # no shares where there are no rows


def test_a_shared_bandwidth_is_one_bandwidth():
    x = np.random.default_rng(0).normal(size=200)
    lines = plot.densities({"narrow": x, "wide": 9 * x}, shared_bandwidth=True).lines
    for line, sample in zip(lines, (x, 9 * x)):
        expected = (
            KDE(3 * KDE().fit(x).bandwidth_, textbook=False).fit(sample).pdf(line.get_xdata())
        )
        assert_allclose(line.get_ydata(), expected, rtol=0.02, atol=1e-5)


@pytest.mark.parametrize("estimator", [KDE(), AdaptiveKDE(), Histogram()], ids=repr)
def test_a_constant_group_is_a_stem_that_flattens_nothing(estimator):
    x = np.append(np.zeros(9), np.random.default_rng(0).uniform(0.005, 0.1, 99))
    for unit in (1, 1000):
        ax = plot.densities(unit * x, np.where(x > 0, "some", "none"), estimator=estimator)
        assert stems(ax) == [{0: pytest.approx(1)}]
        assert ax.lines[1].get_ydata().max() > 0.6 * ax.get_ylim()[1]


def test_twelve_groups_of_dates_have_a_legend_that_fits():
    months = np.repeat(pd.date_range("2024-01-01", periods=12, freq="MS"), 3)
    ax = plot.densities(np.repeat(np.arange(12.0), 3), months)
    ax.figure.canvas.draw()
    assert legend_texts(ax)[1] == "2024-02-01"
    assert all(ax.figure.bbox.contains(*p) for p in ax.get_legend().get_window_extent().corners())


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"x": "age"}, "pass the table as data="),
        ({"x": "aeg", "data": {"age": [1, 2]}}, "not a column. There are 'age'"),
        ({"x": [1, 2], "scale": "width"}, "scale must be"),
        ({"x": [1, 2], "by": [1]}, "2 rows, but by has 1"),
        ({"x": {"name": ["a", "b"]}}, "no column of numbers"),
        ({"x": {"a": [1, 2], "b": np.array([1, 2], "m8[s]")}}, "cannot share an axis"),
        ({"x": np.arange(600), "by": np.arange(600)}, "limit is 500"),
        ({"x": [1, 2, 4], "estimator": Histogram(), "rug": True}, "no rug"),
    ],
)
def test_a_refused_plot_leaves_no_figure(arguments, message):
    with pytest.raises(ValueError, match=message):
        plot.densities(**arguments)
    assert not plt.get_fignums()
