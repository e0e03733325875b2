"""Figures draw the right numbers, show text as typed, and follow the user's style."""

import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import dates
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from test_naive_bayes import COUNTS, NUMERIC, blobs

from kdenb import (
    KDE,
    AdaptiveKDE,
    Histogram,
    NaiveBayes,
    NaiveBayesCV,
    SemiNaiveBayes,
    datasets,
    plot,
)
from kdenb.data.columns import Column
from kdenb.plot.rulers import Ruler
from kdenb.plot.style import COLOURS


@pytest.fixture(scope="module")
def passengers():
    """A table with levels, a point mass, text and gaps, and a rare class that sorts first."""
    rng, n = np.random.default_rng(0), 900
    X = pd.DataFrame(
        {
            "deck": rng.integers(1, 4, n),
            "tip": np.where(rng.random(n) < 0.6, 0, rng.integers(1, 60, n)),
            "port": rng.choice(["north", "south", "west"], n),
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(1, 80, n)),
        }
    )
    risk = 1.5 * (X.deck - 3) + 3 * (X.tip == 0) + (X.port == "west") - 2
    return X, np.where(rng.random(n) < expit(risk), "lost", "saved")


def legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def area(line):
    return np.trapezoid(line.get_ydata(), line.get_xdata())


def classes_under(ax, points):
    """The class whose colour the regions' picture has at each point."""
    image = ax.images[0]
    left, right, bottom, top = image.get_extent()
    place = (points - [left, bottom]) / [right - left, top - bottom] * len(image.get_array())
    tints = (
        1
        - np.asarray(image.get_array())[place[:, 1].astype(int), place[:, 0].astype(int), :3] / 255
    )
    inks = 1 - to_rgba_array(COLOURS[:2])[:, :3]
    return (tints @ inks.T / np.linalg.norm(inks, axis=1)).argmax(axis=1)


def test_density_with_rug_kernels_and_band():
    model = KDE(0.3, bounds=(1.5, None)).fit(datasets.faithful()["eruptions"])
    ax = model.plot(rug=True, kernels=True, band=0.9, color="red", lw=3, label="fit")
    line, *kernels, rug = ax.lines
    assert (line.get_color(), line.get_linewidth(), line.get_label()) == ("red", 3, "fit")
    assert_allclose(line.get_ydata(), model.pdf(line.get_xdata()))
    assert_allclose(sum(k.get_ydata() for k in kernels), line.get_ydata())
    assert_array_equal(rug.get_xdata(), np.unique(datasets.faithful()["eruptions"]))
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose(heights.max(), model.band(line.get_xdata(), 0.9)[1].max())


@pytest.mark.parametrize("estimator", [KDE(), AdaptiveKDE(), Histogram()], ids=repr)
def test_a_filled_density_takes_its_series_name(estimator):
    ax = estimator.fit(datasets.faithful(as_frame=True).waiting).plot(fill=True)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert abs(np.trapezoid(y, x)) == pytest.approx(1, abs=0.01)
    assert ax.get_xlabel() == "waiting"


def darkness_near(ax, x, y):
    """How far from white the page is, in a column of pixels that runs up from a point."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, 0]
    across, up = ax.transData.transform((x, y)).round().astype(int)
    return (255 - pixels[up : up + 20, across - 4 : across + 5].astype(float)).sum()


def test_the_fall_beyond_a_soft_end_is_fainter_than_the_curve_and_keeps_its_area():
    x = np.random.default_rng(0).uniform(1, 2, 3000)
    ours = KDE().fit(x).plot(plt.subplots()[1])
    (line,), solid = ours.lines, plt.subplots()[1]
    solid.plot(*line.get_data(), color=line.get_color())
    solid.axis(ours.axis())
    assert 0 < darkness_near(ours, 2, 0.4) < darkness_near(solid, 2, 0.4) / 2
    assert darkness_near(ours, 1.5, 0.97) == pytest.approx(darkness_near(solid, 1.5, 0.97), 0.05)
    assert area(line) == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_needle_gets_a_closer_view_a_true_note_and_an_overview(sign):
    x = sign * np.random.default_rng(0).lognormal(0, 2, 3000)
    ax = KDE().fit(x).plot()
    (note,), (inset,), renderer = ax.texts, ax.child_axes, ax.figure.canvas.get_renderer()
    assert np.ptp(ax.get_xlim()) < np.ptp(np.quantile(x, [0.05, 0.95]))
    for limits in (ax.get_xlim(), sorted([-sign, 40 * sign])):
        ax.set_xlim(limits)
        ax.figure.canvas.draw()
        counted = np.mean((x < limits[0]) | (x > limits[1]))
        assert float(note.get_text().split("%")[0]) == pytest.approx(100 * counted, abs=0.6)
        assert inset.has_room(renderer)
    assert pickle.loads(pickle.dumps(ax)).child_axes[0].get_xlim() == inset.get_xlim()
    ax.set_xscale("symlog")
    assert not inset.has_room(renderer)


@pytest.mark.parametrize("first", [True, False])
def test_a_long_tail_lines_up_with_a_histogram_drawn_before_or_after(first):
    x, ax = np.random.default_rng(0).lognormal(0, 2, 3000), plt.subplots()[1]
    steps = [lambda: ax.hist(x, 50, density=True), lambda: KDE().fit(x).plot(ax)]
    for step in steps[:: 1 if first else -1]:
        step()
    ax.figure.canvas.draw()
    assert ax.get_xlim()[1] > x.max() and not any(text.get_text() for text in ax.texts)
    assert area(ax.lines[0]) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("counts", [{0: 990, 5: 3, 9: 7}, {1: 200, 2: 180, 3: 500}, {7: 500}])
def test_a_few_counts_are_all_in_view_with_whole_ticks(counts):
    ax = KDE().fit(np.repeat(list(counts), list(counts.values()))).plot()
    ax.figure.canvas.draw()
    assert ax.lines[1].get_xdata().tolist() == list(counts) and not np.any(ax.get_xticks() % 1)
    assert len(counts) > 1 or ax.texts[0].get_text() == "100%"


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_are_drawn_where_matplotlib_puts_them(zone):
    days = pd.Series(pd.date_range("2023-01-01", "2023-03-31", tz=zone))
    line = KDE().fit(days).plot().lines[0]
    x, y = line.get_data()
    assert np.trapezoid(x * y, x) / area(line) == pytest.approx(
        dates.date2num(days.mean()), abs=0.01
    )
    assert y.max() == pytest.approx(1 / 90, rel=0.05)
    assert "Feb" in [tick.get_text() for tick in line.axes.get_xticklabels()]


def test_reliability_judges_the_rarer_class_unless_told(passengers):
    X, y = passengers[0][["deck", "tip"]], passengers[1]
    model = LogisticRegression().fit(X, y)
    for label, k in [(None, 0), ("saved", 1), ("a name for the legend", 0)]:
        ax = plot.reliability(model, X, y, n_bins=5, label=label)
        expected = calibration_curve(y == model.classes_[k], model.predict_proba(X)[:, k])
        assert_allclose(ax.lines[0].get_data(), expected[::-1])
    assert legend_texts(ax) == [label]
    with pytest.raises(ValueError, match="no class 7"):
        plot.reliability(model, X, y, label=7)


@pytest.mark.parametrize("columns", [["deck", "tip"], ["tip", "age"], ["port", "tip"]])
@pytest.mark.parametrize("costs", [None, {"lost": 1.3}])
def test_the_colour_under_each_row_is_its_answer(passengers, columns, costs):
    X, y = passengers[0][columns].dropna(), passengers[1]
    model = NaiveBayes(priors="uniform", costs=costs).fit(X, y[X.index])
    ax = plot.decision_regions(model, X, y[X.index], columns=columns)
    points = X.map(lambda cell: {"north": 0, "south": 1, "west": 2}.get(cell, cell)).to_numpy(float)
    assert_array_equal(model.classes_[classes_under(ax, points)], model.predict(X))
    assert len(set(model.predict(X))) == 2


def test_regions_take_a_pipeline_that_picks_columns_by_name(passengers):
    X, y = passengers[0][["deck", "port"]], passengers[1]
    coded = make_column_transformer((OneHotEncoder(), ["port"]), remainder="passthrough")
    model = make_pipeline(coded, LogisticRegression()).fit(X, y)
    points = np.column_stack([X.deck, X.port.factorize(sort=True)[0]])
    found = classes_under(plot.decision_regions(model, X, y), points)
    assert_array_equal(model.classes_[found], model.predict(X))


def test_regions_take_their_names_from_a_frame_that_the_model_never_saw():
    X, y = blobs(90, p=2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    ax = plot.decision_regions(NaiveBayes().fit(X, y), frame, y, columns=["b", "a"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")
    assert set(ax.lines[0].get_xdata()) == set(X[y == 0, 1])


@given(st.lists(st.integers(-40, 40), min_size=1), st.floats(1e-6, 1e6), st.booleans())
def test_a_ruler_gives_every_row_its_own_value(counts, unit, discrete):
    values = unit * np.array(counts, float)
    ruler = Ruler.of(Column("number", values), 400, values[:1], discrete)
    shown = (ruler.positions > ruler.limits[0]) & (ruler.positions < ruler.limits[1])
    pixels = np.searchsorted(ruler.edges, ruler.positions[shown], "right") - 1
    assert shown.any()
    assert_array_equal(ruler.cells.values[pixels], values[shown])


@pytest.mark.parametrize("likelihood", [*NUMERIC, *COUNTS], ids=repr)
def test_every_family_draws_its_own_distributions(likelihood):
    X, y = blobs(200, p=2)
    model = NaiveBayes(likelihood).fit(1 + abs(X).round(1 if likelihood in NUMERIC else 0), y)
    (ax,) = model.plot(0)
    each = [model.distribution(0, label) for label in model.classes_]
    assert len(ax.lines or ax.containers) == len(each)
    for bars, fitted in zip(ax.containers, each):
        levels = [tick.get_text() for tick in ax.get_yticklabels()]
        words = levels[0] in ("present", "one draw")
        expected = fitted.mean() if words else fitted.pmf(list(map(float, levels)))
        assert_allclose([bar.get_width() for bar in bars], expected)
    for line, fitted in zip(ax.lines, each):
        x, heights = (part[2:-2:2] for part in np.roll(line.get_data(), 1, axis=1))
        smooth, share = getattr(fitted, "smooth", fitted), getattr(fitted, "share", 1)
        logs = smooth.logpmf(x) if hasattr(smooth, "pmf") else smooth.logpdf(x)
        assert_allclose(heights, share * np.exp(logs), rtol=1e-6)
    assert plot.effects(model, 0)[0].has_data()


@pytest.mark.parametrize("zeros, scale", [(0, "log"), (300, "symlog")])
def test_a_heavy_tail_is_not_a_needle(zeros, scale):
    rng = np.random.default_rng(0)
    x = np.append(np.zeros(zeros), rng.lognormal(0, 2.5, 900))
    model = NaiveBayes().fit(x[:, None], x > np.exp(rng.normal(size=len(x))))
    for (ax,) in (model.plot(), plot.effects(model)):
        assert ax.get_xscale() == scale
        low, high = (ax.transScale + ax.transLimits).transform([[0.2, 1], [5, 1]])[:, 0]
        assert high - low > 0.1  # the middle half of the rows


def test_point_masses_are_drawn_at_their_probabilities(passengers):
    X, y = passengers
    (ax,) = NaiveBayes().fit(X, y).plot("tip")
    heads = [line for line in ax.figure.axes[1].lines if line.get_marker() != "None"]
    shares = [[[0, np.mean(X.tip[y == label] == 0)]] for label in ("lost", "saved")]
    assert_allclose([head.get_xydata() for head in heads], shares, atol=0.01)
    assert ax.get_xlim()[0] < 0


@pytest.mark.parametrize("kind", [NaiveBayes, NaiveBayesCV])
def test_effects_are_the_change_in_the_log_odds(passengers, kind):
    X, y = passengers
    model = kind().fit(X, y)
    tip, port = plot.effects(model, ["tip", "port"], label="lost")
    curve, mass = tip.lines[:2]

    def change(column, values):
        rows = [dict.fromkeys(X.columns) | {column: value} for value in [None, *values]]
        log_odds = logit(model.predict_proba(rows)[:, 0])
        unknown = model.explain(rows[:1]).contributions[0, X.columns.get_loc(column)] @ [1, -1]
        return log_odds[1:] - log_odds[0] + unknown  # centring moves a gap away from zero

    assert_allclose(curve.get_ydata(), change("tip", curve.get_xdata()), atol=0.01)
    assert_allclose(mass.get_xydata(), [[0, *change("tip", [0])]], atol=0.01)
    widths = [bar.get_width() for bar in port.patches]
    assert_allclose(widths, change("port", ["north", "south", "west"]), atol=1e-6)


def test_panels_are_ranked_by_importance(passengers):
    model = NaiveBayesCV().fit(*passengers)
    ranked = list(passengers[0].columns[np.argsort(-model.feature_importances_, kind="stable")])
    for axes in (model.plot(), plot.effects(model)):
        assert [ax.get_title() for ax in axes] == ranked


def test_a_class_keeps_its_colour(passengers):
    X, y = passengers
    model = NaiveBayes().fit(X, y)
    bars = model.explain(X).plot(0).patches[:-1]
    for k, label in enumerate(model.classes_):
        lines = [
            model.plot("age")[0].lines[k],
            plot.effects(model, "age", label=label)[0].lines[0],
            plot.densities(X.age.fillna(9), y, estimator=KDE(5)).lines[k],
            plot.decision_regions(model, X, y).lines[k],
            plot.reliability(model, X, y, label=label).lines[0],
        ]
        colours = {to_rgb(line.get_color()) for line in lines}
        colours |= {bar.get_facecolor()[:3] for bar in bars if (bar.get_width() >= 0) == k}
        assert colours == {to_rgb(COLOURS[k])}


def test_the_waterfall_adds_up():
    X, y = blobs(200, p=30, classes=2)
    model = NaiveBayes().fit(X, y)
    *steps, total = [bar.get_width() for bar in model.explain(X).plot(5, label=1).patches]
    assert_allclose([sum(steps), total], np.diff(model.predict_log_proba(X)[5])[0])


def test_the_joint_term_is_one_more_bar_and_one_more_line():
    X = np.random.default_rng(0).normal(size=(400, 2))
    model = SemiNaiveBayes().fit(X, X[:, 0] * X[:, 1] > 0)
    explanation, chance = model.explain([[1.0, 1.0]]), model.predict_proba([[1.0, 1.0]])[0, 1]
    *_, joint, total = [bar.get_width() for bar in explanation.plot().patches]
    assert joint > 1 and expit(total) == pytest.approx(chance)
    summary = explanation.summary()
    assert_allclose([summary["log_odds"][-1], summary["probability"][-1]], [joint, chance])


def test_a_waterfall_keeps_one_direction_and_agrees_with_predict(passengers):
    X, y = passengers
    model = NaiveBayes(costs={"lost": 4}).fit(X, y)
    explanation, saved = model.explain(X), model.predict_proba(X)[:, 1]
    for row in [saved.argmin(), np.abs(saved - 0.65).argmin(), saved.argmax()]:
        ax, answer = explanation.plot(row), model.predict(X)[row]
        total, threshold = ax.patches[-1].get_width(), ax.lines[-1].get_xdata()[0]
        assert_allclose([total, threshold], logit([saved[row], 0.8]), atol=0.01)
        assert (total > threshold) == (answer == "saved") and ax.get_title().endswith(answer)
        assert explanation.summary(row)["probability"][-1] == pytest.approx(saved[row], abs=1e-3)


@settings(max_examples=10)
@given(st.integers(2, 4), st.integers(1, 6))
def test_reasons_favour_the_answer_over_the_runner_up(n_classes, n):
    X, y = blobs(60, p=4, classes=n_classes)
    model = NaiveBayes("gaussian").fit(X, y)
    explanation = model.explain(X)
    ranked = np.argsort(-model.predict_proba(X), axis=1)
    for cells, (answer, rival, *_), found in zip(
        explanation.contributions, ranked, explanation.reasons(n)
    ):
        support = cells[:, answer] - cells[:, rival]
        expected = [j for j in np.argsort(-support) if support[j] > 0][:n]
        assert [j for j in found if j is not None] == expected


@pytest.fixture(scope="module")
def every_plot():
    """Functions that each draw one kind of plot, with labels that look like markup."""
    (X, y), nasty = blobs(90), [r"$\bad$", "<b>", "_$5-$10"]
    labels = np.array(nasty)[y]
    X = pd.DataFrame(
        {nasty[0]: X[:, 0], "when": pd.to_datetime(X[:, 1], unit="D"), nasty[1]: labels}
    )
    model = NaiveBayesCV(costs={"<b>": 3}).fit(X, labels)
    assert "<b>" not in model.summary()._repr_html_() and "<b>" in str(model.summary())
    return {
        "density": lambda: KDE().fit(X[nasty[0]]).plot(rug=True),
        "densities": lambda: plot.densities(X[nasty[0]], by=labels),
        "columns": lambda: model.plot()[0],
        "effects": lambda: plot.effects(model)[0],
        "waterfall": lambda: model.explain(X).plot(),
        "regions": lambda: plot.decision_regions(model, X, labels, columns=nasty[:2]),
        "reliability": lambda: plot.reliability(model, X, labels, label=nasty[0]),
        "cv_scores": lambda: plot.cv_scores(model, nasty[0]),
    }


PLOTS = ["density", "densities", "columns", "effects", "waterfall", "regions"]
PLOTS += ["reliability", "cv_scores"]


@pytest.mark.parametrize("name", PLOTS)
def test_our_text_stays_text_and_the_users_is_theirs(every_plot, name):
    before, ax = dict(plt.rcParams), every_plot[name]()
    ax.figure.savefig(io.BytesIO())  # would raise if "$\bad$" were parsed
    assert pickle.loads(pickle.dumps(ax)).get_xlabel() == ax.get_xlabel()
    assert any("bad$" in text.get_text() for text in ax.figure.findobj(Text))
    for label in (ax.set_xlabel(r"$\mu$"), ax.set_ylabel(r"$\mu$"), ax.set_title(r"$\mu$")):
        assert max(label.get_window_extent().size) < 2 * label.get_size()  # one letter, not five
    assert dict(plt.rcParams) == before


@pytest.mark.parametrize("name", PLOTS)
def test_a_dark_and_large_style_is_followed(every_plot, name):
    with plt.style.context(["dark_background", {"font.size": 20, "figure.figsize": (12, 8)}]):
        fig = every_plot[name]().figure
        fig.canvas.draw()
        inked = [*fig.findobj(Text), *(line for ax in fig.axes for line in ax.lines)]
        assert min(max(to_rgb(artist.get_color())) for artist in inked) >= 0.35
        assert fig.bbox_inches.padded(0.02).count_contains(fig.get_tightbbox().corners()) == 4
        assert fig.get_figwidth() > 9
