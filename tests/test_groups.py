"""Pictures of groups agree with the rows that they show, and can be read."""

from functools import partial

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
        ({"x": [1, 2], "kind": "box"}, "kind must be"),
        ({"x": [1, 2], "kind": "ridge", "scale": "fill"}, "needs kind='curve'"),
        ({"x": [1, 2], "by": ["a", "b"], "order": ["c"]}, "order lists 'c'"),
        ({"x": [-1, 2], "log": True}, "negative values"),
        ({"x": [0, 0], "log": True}, "above zero"),
        ({"x": [1, np.inf]}, "infinity"),
        ({"x": [-1, 2, 3], "bounds": (0, None)}, "outside bounds"),
    ],
)
def test_a_refused_plot_leaves_no_figure(arguments, message):
    with pytest.raises(ValueError, match=message):
        plot.densities(**arguments)
    assert not plt.get_fignums()


seeded = np.random.default_rng(0)
PAY = pd.DataFrame(
    {"team": seeded.choice(list("abc"), 3000), "site": seeded.choice(["in", "out"], 3000)}
)
PAY["bonus"] = seeded.lognormal(7 + (PAY.team == "b"), 1.2) * (seeded.random(3000) < 0.6)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def drawn_texts(ax):
    ax.figure.canvas.draw()
    return [text for text in ax.texts if text.get_text()]


def assert_apart(texts):
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_on_a_log_axis_area_is_mass_and_zeros_are_a_stem():
    ax = plot.densities("bonus", "team", data=PAY, log=True)
    for (_, rows), line, found in zip(PAY.groupby("team").bonus, ax.lines, stems(ax), strict=False):
        x, y = line.get_data()
        assert found == {0: pytest.approx(np.mean(rows == 0))}
        for low, high in [(1, 1000), (1000, 1e6)]:
            part = (x >= low) & (x <= high)
            counted = rows.between(low, high).mean()
            assert np.trapezoid(y[part], np.log10(x[part])) == pytest.approx(counted, abs=0.02)
    places = ax.transData.transform([[x, 0] for x in (0, 100, 1000, 10_000)])[:, 0]
    assert ax.bbox.x0 < places[0] < places[1] and np.ptp(np.diff(places[1:])) < 1e-6


@pytest.mark.parametrize("estimator", [AdaptiveKDE(), Histogram(), KDE(0.3)], ids=repr)
def test_every_estimator_has_area_one_on_a_log_axis(estimator):
    x, y = (
        plot.densities(PAY.bonus[PAY.bonus > 0], log=True, estimator=estimator).lines[0].get_data()
    )
    assert np.trapezoid(y, np.log10(x)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("kind", ["ridge", "violin"])
def test_a_row_shows_its_quartiles_size_and_mass_and_no_impossible_values(kind):
    ax = plot.densities("bonus", "team", data=PAY, kind=kind)
    bars = [line.get_xdata() for line in ax.lines if line.get_linewidth() > 2]
    rings = [line.get_xdata()[0] for line in ax.lines if line.get_markerfacecolor() == "#ffffff"]
    groups = PAY.groupby("team").bonus
    assert_allclose(np.insert(bars, 1, rings, axis=1), groups.quantile([0.25, 0.5, 0.75]).unstack())
    for text, (_, rows) in zip(ax.texts, groups):
        assert text.get_text().startswith(f"n = {len(rows):,}, {np.mean(rows == 0):.0%} at 0")
    assert min(np.min(line.get_xdata(), initial=1) for line in ax.lines) == 0


@pytest.mark.parametrize("kind", ["ridge", "violin"])
def test_thirty_long_names_can_be_read(kind, rng):
    names = np.array(
        [f"Department of a rather long name, number {k} of those in the north" for k in range(30)]
    )
    ax = plot.densities(rng.normal(size=900), names.repeat(30), kind=kind)
    texts = [*ax.get_yticklabels(), *drawn_texts(ax), *ax.get_xticklabels()]
    assert_apart(texts)
    assert len({text.get_text() for text in texts[:30]}) == 30 and ax.bbox.width > 4 * ax.figure.dpi
    assert all(ax.figure.bbox.count_contains(t.get_window_extent().corners()) == 4 for t in texts)


@pytest.mark.parametrize("kind", ["curve", "ridge", "violin"])
@pytest.mark.parametrize("others", [[0.5], [1e9], [0.5, 0.5001]])
def test_a_tiny_group_changes_nothing_else(kind, others):
    x, by = np.random.default_rng(1).normal(size=400), ["a", "b"] * 200
    without = plot.densities(x, by, kind=kind)
    ax = plot.densities(np.append(x, others), by + ["c"] * len(others), kind=kind)
    assert_allclose(ax.get_xlim(), without.get_xlim(), atol=0.3)
    assert np.max(ax.lines[0].get_ydata()) == pytest.approx(
        np.max(without.lines[0].get_ydata()), 0.01
    )
    assert ax.get_ylim()[1] == pytest.approx(without.get_ylim()[1], 0.01)
    assert any("further out" in text.get_text() for text in ax.texts) == (others[0] > 9)


LEVELS = ["low", "medium", "unused", "high"]


@pytest.mark.parametrize(
    "declare",
    [
        lambda v: pd.Series(pd.Categorical(v, LEVELS, True)),
        lambda v: pl.Series(v, dtype=pl.Enum(LEVELS)),
    ],
)
def test_groups_come_in_the_declared_order_unless_one_is_given(declare, rng):
    x, by = rng.normal(size=90), declare(["high", "low", "medium"] * 30)
    assert legend_texts(plot.densities(x, by)) == ["low", "medium", "high"]
    ax = plot.densities(x, by, order=["high", "low"], kind="ridge")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["high", "low"]


def test_bounds_need_no_estimator_and_a_flat_density_starts_at_zero(rng):
    ax = plot.densities(rng.random(5000), bounds=(0, 1))
    assert_allclose(ax.lines[0].get_xdata()[[0, -1]], [0, 1])
    assert (
        ax.get_ylim()[0]
        == 0
        == KDE(bounds=(0, 1)).fit(rng.random(5000)).plot(plt.figure().gca()).get_ylim()[0]
    )


def test_stacked_shares_agree_with_the_counts(rng):
    """Most rows are zero, the rest on a few dozen values, and one group has none under 3,000."""
    rich = rng.random(20_000) < 0.25
    amounts = np.where(
        rich,
        rng.choice(np.geomspace(3100, 3e4, 30), 20_000),
        rng.choice(np.geomspace(100, 6e3, 60), 20_000),
    )
    x = amounts.round() * (rng.random(20_000) < np.where(rich, 0.2, 0.04))
    ax = plot.densities(x, rich, scale="fill")
    assert ax.patches[0].get_height() == pytest.approx(np.mean(~rich[x == 0]))
    for low, high in [(1, 2800), (3100, 6000), (7000, 25_000)]:
        rows = (x >= low) & (x <= high)
        drawn = np.nanmean(np.interp(x[rows], *ax.lines[0].get_data()))
        assert drawn == pytest.approx(np.mean(~rich[rows]), abs=0.04)


def test_facets_share_their_axes_and_one_legend():
    axes = plot.facets("bonus", "site", data=PAY, col="team", wrap=2, log=True)
    assert [ax.get_title() for ax in axes] == ["team = a", "team = b", "team = c"]
    assert len({ax.axis() for ax in axes}) == 1 and axes[0].figure.axes == list(axes)
    assert len(axes[0].figure.legends) == 1 and not any(ax.get_legend() for ax in axes)
    zeros = (PAY.bonus == 0)[PAY.team == "c"].groupby(PAY.site).mean()
    assert stems(axes[2]) == [{0: pytest.approx(share)} for share in zeros]
    assert [bool(ax.get_xticklabels()) for ax in axes] == [False, True, True]


@pytest.mark.parametrize("options", [{}, {"kind": "violin"}, {"scale": "fill"}, {"rug": True}])
def test_facets_with_an_empty_panel(options):
    data = PAY[(PAY.team != "a") | (PAY.site == "in")]
    axes = plot.facets("bonus", "team", data=data, row="site", col="team", **options)
    axes[0, 0].figure.canvas.draw()
    assert axes.shape == (2, 3) and not axes[1, 0].lines and axes[1, 1].lines


def test_counts_are_stems_on_an_axis_of_shares(rng):
    x = rng.poisson(9, 5000)
    ax = KDE(textbook=False).fit(x.clip(0, 19)).plot()
    shares = pd.Series(x.clip(0, 19)).value_counts(normalize=True).to_dict()
    assert stems(ax) == [pytest.approx(shares, abs=1e-3)] and ax.get_ylabel() == "share of the rows"
    assert_apart(labels := drawn_texts(ax))
    assert len(labels) >= 12


def test_the_axis_of_the_stems_goes_with_the_ticks_of_the_main_one():
    ax = KDE().fit(PAY.bonus).plot()
    assert ax.get_tightbbox().x1 > ax.bbox.x1 + 30
    ax.set(xticks=[], yticks=[])
    assert ax.get_tightbbox().x1 < ax.bbox.x1 + 5


def test_two_calls_put_their_stems_on_one_scale(rng):
    for share in (0.9, 0.1):
        ax = KDE().fit(rng.gamma(3, size=2000) * (np.arange(2000) >= 2000 * share)).plot()
    assert stems(ax) == [{0: pytest.approx(0.9)}, {0: pytest.approx(0.1)}]


@pytest.mark.parametrize("width", [2.5, 4, 9])
@pytest.mark.parametrize(
    "make",
    [
        lambda z: 1e9 + z,
        lambda z: 3e7 * z,
        lambda z: 1e-6 * z,
        lambda z: pd.to_datetime(9 * z, unit="D"),
    ],
)
def test_ticks_never_overlap(width, make):
    ax = KDE().fit(make(np.random.default_rng(1).normal(size=200))).plot()
    ax.figure.set_figwidth(width)
    ax.figure.canvas.draw()
    assert_apart(labels := ax.get_xticklabels())
    assert len({label.get_text() for label in labels}) >= 1 + (width > 3)


def test_a_note_keeps_clear_of_the_curve_and_names_a_far_date(rng):
    days = np.datetime64("2024-01-01") + np.append(
        rng.triangular(0, 0, 365, 500).astype(int), [2_913_173] * 100
    )
    ax = KDE().fit(days).plot()
    (note,), line = drawn_texts(ax), ax.lines[0]
    assert note.get_text() == "17% is further out, at 9999-12-31"
    assert not note.get_window_extent().count_contains(ax.transData.transform(line.get_xydata()))


def test_a_cycle_of_dates_in_every_kind(rng):
    times = pd.Timestamp("2024-05-01 09:00") + pd.to_timedelta(
        rng.normal(0, 1, 200) + 24 * np.arange(200), "h"
    )
    daily = KDE(period=pd.Timedelta(days=1))
    for options in ({"rug": True}, {"kind": "ridge"}, {"scale": "fill"}):
        ax = plot.densities(times, np.arange(200) % 2, estimator=daily, **options)
        x, (left, right) = ax.lines[0].get_xdata(), ax.get_xlim()
        assert right - left == pytest.approx(1) and left <= x.min() < x.max() <= right


def test_dates_are_refused_on_an_axis_of_periods():
    days = pd.date_range("2024-01-01", periods=24, freq="MS")
    ax = pd.Series(np.arange(24.0), days).plot()
    for draw in (KDE().fit(days).plot, partial(plot.densities, days)):
        with pytest.raises(ValueError, match="x_compat"):
            draw(ax=ax)
    assert len(ax.lines) == 1


def test_a_legend_that_has_no_room_inside_goes_beside_the_axes(rng):
    by = np.arange(4000) % 4
    for x, beside in [(rng.uniform(by, by + 1), True), (rng.exponential(size=4000), False)]:
        ax = plot.densities(x, by)
        ax.figure.canvas.draw()
        box, curves = ax.get_legend().get_window_extent(), [line.get_xydata() for line in ax.lines]
        assert not box.count_contains(ax.transData.transform(np.vstack(curves)))
        assert (box.x0 >= ax.bbox.x1) == beside
