"""Every control moves the picture, and the picture shows the right numbers."""

import io
import pickle
from functools import partial

import ipywidgets as widgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from numpy.testing import assert_allclose
from passengers import passengers
from scipy import stats
from sklearn.model_selection import cross_val_score

import kdenb
from kdenb import KDE, NaiveBayes, datasets, explore
from kdenb.core.kernels import KERNELS, direct_kde
from kdenb.density.bandwidth.selection import RULES
from kdenb.explore.controls import ends_of, notch_of, read_number, value_at
from kdenb.plot.labels import percent, readable

EXPLORERS = [getattr(explore, name) for name in explore.__all__]
eruptions = datasets.faithful()["eruptions"]


def nudge(control):
    if isinstance(control, widgets.Button):
        control.click()
    elif isinstance(control, widgets.Dropdown | widgets.ToggleButtons):
        step = 2 if len(control.options) > 3 else 1
        control.index = (control.index + step) % len(control.options)
    elif isinstance(control, widgets.Checkbox):
        control.value = not control.value
    elif isinstance(control, widgets.Text):
        control.value = "1.5" if "lower" in control.description else "5.2"
    else:
        control.value *= 0.8 if control.value * 1.3 > ends_of(control)[1] else 1.3


def from_code(explorer, **data):
    """Run the imports that are on the screen, and then the explorer's `code`."""
    exec("\n".join(explorer.pasteable().splitlines()[:-1]), data)
    return eval(explorer.code, data)


@pytest.mark.parametrize("make", EXPLORERS)
def test_every_control_changes_the_picture(make):
    if make is explore.multivariate:  # Old Faithful has no other column to change to
        make = partial(make, datasets.penguins(as_frame=True)[0].dropna())
    other = make()
    untouched = other.image.value
    for name in other.controls:
        explorer = make()
        nudge(explorer.controls[name])
        assert explorer.image.value != untouched and not explorer.message.value, name
    assert other.image.value == untouched and not plt.get_fignums()


def sliders(explorer):
    return {
        name: control for name, control in explorer.controls.items() if hasattr(control, "step")
    }


def pixels(explorer):
    return plt.imread(io.BytesIO(explorer.image.value))


def assert_nothing_is_cut_off(explorer):
    """Every curve and bar that is within its Axes from side to side is below the top."""
    for ax in explorer.figure.axes:
        drawn = [a.get_xydata() for a in ax.lines if a.get_transform() == ax.transData]
        drawn += [patch.get_path().vertices for patch in ax.patches]
        (left, right), top = ax.get_xlim(), ax.get_ylim()[1]
        for x, y in (points.T for points in drawn if ax.get_ylabel().startswith(("dens", "prior"))):
            assert np.nanmax(y[(x >= left) & (x <= right)], initial=0) <= top


@pytest.mark.parametrize("make", EXPLORERS)
def test_a_slider_shows_the_whole_curve_at_its_ends_and_comes_back_to_the_same_picture(make):
    explorer = make()
    if make is explore.bandwidth:
        explorer.controls["show"].value = "Shares"  # where both its sliders are
    first = explorer.image.value
    explorer.figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert pdf.getvalue().startswith(b"%PDF")
    assert len(pickle.loads(pickle.dumps(explorer.figure)).axes) == len(explorer.figure.axes)
    for name, control in sliders(explorer).items():
        for value in (*ends_of(control), control.value):
            control.value = value
            assert "#D55E00" not in explorer.message.value
            assert_nothing_is_cut_off(explorer)
        assert explorer.image.value == first, name


@pytest.mark.parametrize("make", EXPLORERS)
def test_a_short_drag_keeps_the_axes_still(make):
    explorer = make()
    before = [(ax.axis(), ax.get_position().bounds) for ax in explorer.figure.axes]
    for notches in (3, -6):
        explorer.parts[explorer.main].handle.value += notches
        assert [(ax.axis(), ax.get_position().bounds) for ax in explorer.figure.axes] == before


def test_curves_that_once_left_the_picture():
    assert_nothing_is_cut_off(explore.bayes_rule(prior=0.89, sd_b=0.51))
    gains = np.append(np.zeros(900), np.random.default_rng(0).lognormal(8, 1, 100).round())
    explorer = explore.bandwidth(gains, bandwidth="scott")
    for explorer.controls["rule"].value in ("silverman", "scott"):
        assert_nothing_is_cut_off(explorer)
        y = explorer.idea.curve.get_ydata()
        assert y[0] < y.max() / 20 and y.max() > explorer.figure.axes[0].get_ylim()[1] / 5


@pytest.mark.parametrize("make", EXPLORERS)
def test_the_users_style_is_followed_after_its_block_has_ended(make):
    with plt.style.context(["dark_background", {"font.size": 17, "figure.figsize": (9, 6)}]):
        explorer = make()
    for control in explorer.controls.values():
        if isinstance(control, widgets.ToggleButtons) or control.description in ("density", "up"):
            nudge(control)  # these lay the figure out again
    figure = explorer.figure
    assert np.median(pixels(explorer)[..., :3]) < 0.4
    texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    assert {(text.get_color(), text.get_size() > 12) for text in texts} == {("white", True)}
    ink = figure.get_tightbbox()
    assert ink.x0 >= 0 and ink.y0 >= 0 and np.all(ink.max <= figure.get_size_inches())


@given(st.floats(-1e14, 1e14).filter(lambda value: abs(value) > 1e-7))
def test_a_number_reads_back(value):
    assert "e" not in readable(value)
    assert read_number(readable(value), "it") == pytest.approx(value, rel=5e-4)


@given(st.floats(1e-6, 1e9), st.floats(1.01, 1e5), st.booleans())
def test_every_notch_has_a_value_of_its_own_within_the_range(low, ratio, log):
    travel = 100, low, low * ratio, log
    values = [value_at(notch, *travel) for notch in range(101)]
    assert low <= min(values) and max(values) <= low * ratio and np.all(np.diff(values) >= 0)
    assert all(abs(notch_of(value, *travel) - notch) <= 1 for notch, value in enumerate(values))


def test_bayes_rule_numbers():
    explorer = explore.bayes_rule(prior=0.2, mean_a=0, mean_b=2, sd_a=1, sd_b=1, cost_ratio=2, x=1)
    x, posterior = explorer.panels.posteriors[1].get_data()
    a, b = 0.8 * stats.norm.pdf(x), 0.2 * stats.norm.pdf(x, 2)
    assert_allclose(posterior, b / (a + b))
    cut = 1 + np.log(2) / 2
    assert explorer.panels.cuts[0].get_xdata()[0] == pytest.approx(cut)
    errors = 0.8 * stats.norm.sf(cut) + 0.2 * stats.norm.cdf(cut, 2)
    assert f"= 0.200, so answer A. Error rate {errors:.1%}" in explorer.readout.value


@pytest.mark.parametrize("windows", ["fixed", "moving"])
def test_histogram_numbers(windows):
    explorer = explore.histogram(eruptions, width=0.4123, origin=1.5123, windows=windows)
    x, y = explorer.bars.get_xy()[1:-2].T
    if windows == "fixed":
        x, y = (x[::2] + x[1::2]) / 2, y[::2]
    assert_allclose(y, explorer.estimator.pdf(x))
    assert_allclose(from_code(explorer, x=eruptions).pdf(x), y, atol=0.01)


@pytest.mark.parametrize("kernel", KERNELS)
def test_bandwidth_numbers(kernel):
    explorer = explore.bandwidth(eruptions, bandwidth=0.25, kernel=kernel, probe=4)
    x, y = explorer.idea.curve.get_data()
    assert_allclose(y, direct_kde(x, eruptions, 0.25, KERNELS[kernel].pdf), atol=2e-3)
    assert_allclose(from_code(explorer, x=eruptions).pdf(x), explorer.estimator.pdf(x))
    at, share = (values[1::3] for values in explorer.idea.stems.get_data())
    assert_allclose(share, KERNELS[kernel].pdf((at - 4) / 0.25) / KERNELS[kernel].pdf(np.zeros(1)))


def test_bandwidth_rules_columns_and_bounds(penguins):
    X = penguins[0].dropna().rename(columns={"body_mass_g": "<b>$a$"})
    explorer = explore.bandwidth(X, bandwidth="scott", bounds=(0, None))
    explorer.controls["column"].value = "<b>$a$"
    for rule in RULES:
        explorer.controls["rule"].value = rule
        expected = KDE(rule, textbook=True).fit(X["<b>$a$"]).bandwidth_
        assert explorer.estimator.bandwidth_ == pytest.approx(expected)
    assert from_code(explorer, X=X).pdf(4000) == pytest.approx(
        explorer.estimator.pdf(4000), rel=1e-4
    )
    assert "<b>" not in explorer.readout.value


def test_a_long_column_is_drawn_accurately():
    data = np.random.default_rng(0).lognormal(size=100_000)
    explorer = explore.bandwidth(data, bandwidth=0.1)
    for explorer.controls["bandwidth"].value in (0.01, 1.0):
        x, y = (values[::20] for values in explorer.idea.curve.get_data())
        assert_allclose(y, direct_kde(x, data, explorer.controls["bandwidth"].value), atol=1e-3)


@pytest.mark.parametrize(
    "density", [datasets.marron_wand("Claw"), stats.gamma(3)], ids=["claw", "gamma"]
)
def test_bias_variance_numbers(density):
    explorer = explore.bias_variance(density, n=500, bandwidth=0.2)
    x, mean = explorer.above.mean.get_data()
    assert_allclose(mean, kdenb.bias_variance(density, 500, 0.2, x=x).mean, atol=0.01)
    for lines, method in [
        (explorer.below.exact, "exact"),
        (explorer.below.asymptotic, "asymptotic"),
    ]:
        h, mise = lines[2].get_xydata()[90]
        assert mise == pytest.approx(
            kdenb.bias_variance(density, 500, h, method=method).mise, rel=0.01
        )


@pytest.mark.parametrize("likelihood", ["auto", "kde", "gaussian", "histogram"])
def test_classifier_numbers(penguins, likelihood):
    X, y = penguins
    explorer = explore.classifier(X, y, likelihood=likelihood, bandwidth=0.6, priors="uniform")
    model = explorer.estimator
    assert_allclose(from_code(explorer, X=X, y=y).predict_proba(X), model.predict_proba(X))
    assert f"{model.score(X, y):.1%} in training" in explorer.readout.value
    x, density = explorer.panels.edges[0].curves[1].get_data()
    assert_allclose(density, model.distribution("bill_length_mm", "Chinstrap").pdf(x), atol=1e-3)


@pytest.mark.parametrize(
    "make, name, bad, good, cause",
    [
        (explore.bandwidth, "lower", "3", "", "outside bounds"),
        (explore.bandwidth, "upper", "<b>", "", "must be a number"),
        (explore.classifier, "y", "bill_length_mm", "bill_depth_mm", "different columns"),
    ],
)
def test_an_impossible_setting_keeps_the_last_picture(make, name, bad, good, cause):
    explorer = make()
    picture, code = explorer.image.value, explorer.code
    explorer.controls[name].value = bad
    assert cause in explorer.message.value and (explorer.image.value, explorer.code) == (
        picture,
        code,
    )
    explorer.controls[name].value = good
    assert not explorer.message.value and explorer.image.value == picture


@pytest.mark.parametrize("make", [explore.histogram, explore.bandwidth])
def test_a_far_outlier_does_not_stop_an_explorer(make):
    data = np.append(eruptions, 1e9)
    explorer = make(data)
    assert explorer.figure.axes[0].get_xlim()[1] < 7
    assert from_code(explorer, x=data).pdf(4.4) == pytest.approx(
        explorer.estimator.pdf(4.4), rel=1e-4
    )


@pytest.mark.parametrize("probe", [30.0, 41.3, 95.0, 400.0])
@pytest.mark.parametrize("n", [500, 20_000])
def test_the_nearest_observations_share(n, probe):
    data = np.random.default_rng(0).gamma(9, 4, n)
    explorer = explore.bandwidth(data, bandwidth=2.0, probe=probe, bounds=(0, None))
    logs = stats.norm.logpdf(data, probe, 2)
    assert f"gives {percent(1 / np.exp(logs - logs.max()).sum())} of it" in explorer.numbers


def test_bounds_belong_to_their_column():
    explorer = explore.bandwidth(passengers()[0], column="age", bounds=(0, 100))
    explorer.controls["column"].value = "fare"
    assert explorer.estimator.bounds is None and "fare" in explorer.code
    explorer.controls["column"].value = "age"
    assert explorer.estimator.bounds == (0, 100)


def test_the_cross_validation_curve_of_a_rounded_column_has_a_dip():
    ages = np.random.default_rng(0).normal(40, 12, 3000)
    explorer = explore.bandwidth(ages.round())
    explorer.controls["show"].value = "Rules"
    widths, errors = explorer.idea.below[0].lines[0].get_data()
    assert widths[errors.argmin()] == pytest.approx(KDE("lscv").fit(ages).bandwidth_, rel=0.35)
    assert explorer.idea.below[0].get_xscale() == "log"


@pytest.mark.parametrize("make", [explore.histogram, explore.bandwidth])
def test_the_log_scale_shows_the_estimators_density(make):
    X = passengers()[0]
    explorer = make(X, column="fare")
    explorer.controls["scale"].value = "log"
    assert f"Left out {(X.fare == 0).sum()} value" in explorer.message.value
    if make is explore.bandwidth:
        x, y = explorer.idea.curve.get_data()
        expected = x * np.exp(explorer.estimator._shape.curve_logpdf(x))
    else:
        edges, y = explorer.bars.get_xy()[1:-2].T
        x, y = np.sqrt(edges[::2] * edges[1::2]), y[::2]
        expected = np.diff(explorer.estimator.cdf(edges))[::2] / explorer.values["width"]
    assert_allclose(y, np.log(10) * expected, atol=2e-3 * y.max())
    assert_allclose(from_code(explorer, X=X).pdf(x), explorer.estimator.pdf(x), 1e-4, 1e-5)


TABLES = {
    "pandas": lambda X: X,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dict": lambda X: {name: X[name].to_numpy() for name in X},
    "records": lambda X: X.to_dict("records"),
    "structured": lambda X: X.to_records(index=False),
    "array": lambda X: X.to_numpy(),
    "rows": lambda X: X.to_numpy().tolist(),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", TABLES)
def test_the_code_on_the_screen_runs_as_it_stands(kind, monkeypatch):
    X, y = passengers(120)
    mine = {"trips": TABLES[kind](X[["age", "fare"]]), "lived": y}
    for name, value in mine.items():
        monkeypatch.setattr(f"__main__.{name}", value, raising=False)
    for make, method, at in [
        (explore.bandwidth, "pdf", [20, 30]),
        (explore.histogram, "pdf", [20, 30]),
        (lambda X: explore.classifier(X, y), "predict_proba", mine["trips"]),
    ]:
        explorer, space = make(mine["trips"]), dict(mine)
        *imports, line = explorer.pasteable().splitlines()
        exec("\n".join(imports), space)
        pasted, shown = (
            getattr(model, method)(at) for model in (eval(line, space), explorer.estimator)
        )
        assert_allclose(pasted, shown, rtol=1e-4)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
def test_the_code_finds_the_frame_that_a_series_came_from(frame, monkeypatch):
    X, y = passengers(120)
    monkeypatch.setattr("__main__.trips", trips := frame(X.assign(lived=y)), raising=False)
    assert explore.histogram(trips["fare"]).pasteable().endswith(".fit(trips['fare'])")
    assert explore.classifier(trips, trips["lived"]).pasteable().endswith("trips['lived'])")
    assert "# Replace x with your values." in explore.bandwidth(trips["fare"] + 1).pasteable()


def test_the_code_says_what_to_replace():
    assert "# Replace X with your table." in explore.bandwidth(passengers()[0]).pasteable()


@pytest.mark.parametrize(
    "columns", [("cabin", "age"), ("fare", "sex"), ("sex", "port"), ("siblings", "fare")]
)
def test_the_colour_under_a_row_is_its_prediction(columns):
    X, y = passengers()
    explorer = explore.classifier(X, y, columns=columns, bandwidth=1.5)
    rows = np.column_stack([ruler.positions for ruler in explorer.panels.rulers])
    ax, image = explorer.panels.regions.axes, explorer.panels.regions.get_array()
    places = ax.transLimits.transform(rows)
    drawn = ((places > 0) & (places < 1)).all(axis=1)
    across, up = (places[drawn] * image.shape[1::-1]).astype(int).T
    red, _, blue, _ = image[up, across].T.astype(int)
    chance = explorer.estimator.predict_proba(X[drawn])[:, 1]
    wrong = (red > blue) != (chance > 0.5)
    # Only a row that shares its pixel with another value can differ.
    assert drawn.mean() > 0.75 and wrong.mean() < 0.01
    assert f"{explorer.estimator.score(X, y):.1%} in training" in explorer.numbers


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 0], [1, 2], [2, 4], [3, 6]],
        [[1, 5], [2, 5], [4, 5]],
        [[1, 2]],
        [[0, 1]] * 9 + [[1e9, 3]],
    ],
)
def test_degenerate_clouds_open(rows):
    explorer = explore.multivariate(np.array(rows))
    assert_allclose(
        from_code(explorer, X=np.array(rows)).pdf(rows), explorer.estimator.pdf(rows), rtol=1e-3
    )


def test_point_masses_are_drawn_at_their_probability():
    X, y = passengers()
    explorer = explore.classifier(X, y)
    stems = [line for ax in explorer.figure.axes for line in ax.lines if line.get_markevery()]
    for label, line in zip((0, 1), stems, strict=True):
        shares = X.cabin[y == label].value_counts(normalize=True).sort_index()
        drawn = line.get_xydata()[1::3] * [1, explorer.panels.tallest / 0.9]
        assert_allclose(drawn, np.c_[shares.index, shares], atol=0.01)


@pytest.mark.parametrize("likelihood", ["auto", "gaussian", "histogram"])
def test_the_held_out_accuracy_is_that_of_cross_validation(likelihood):
    X, y = passengers(12_000)
    explorer = explore.classifier(X, y, columns=["age", "cabin"], likelihood=likelihood)
    truth = cross_val_score(NaiveBayes(likelihood), X[["age", "cabin"]], y, cv=10).mean()
    assert explorer.scene[-1].held_out == pytest.approx(truth, abs=0.005)
    assert "all 12,000 rows" in explorer.numbers
    assert f"scores {pd.Series(y).value_counts(normalize=True).max():.1%}" in explorer.numbers


def test_the_baseline_is_counted_on_the_rows_that_are_scored():
    rng = np.random.default_rng(0)
    explorer = explore.classifier(rng.normal(size=(9000, 2)), rng.random(9000) < 0.3)
    share = np.mean(explorer.scene[0].scored.codes == 0)
    assert "6,000 of the 9,000" in explorer.numbers and f"{share:.1%} on them" in explorer.numbers


def test_rows_beyond_the_axes_are_counted_by_class():
    rng, ill = np.random.default_rng(0), np.arange(2000) < 60
    X = np.c_[rng.normal(size=2000), np.where(ill, rng.uniform(200, 400, 2000), rng.random(2000))]
    explorer = explore.classifier(X, np.where(ill, "ill", "well"))
    assert "60 of the 60 in class ill" in explorer.guide.value


@pytest.mark.parametrize("typed, cause", [("0,5", "must be a number"), ("-1", "must lie between")])
def test_a_value_that_cannot_be_typed_is_put_back(typed, cause):
    explorer = explore.bandwidth(bandwidth=0.2)
    explorer.parts["bandwidth"].box.value = typed
    assert cause in explorer.message.value and explorer.parts["bandwidth"].box.value == "0.2"


@pytest.mark.parametrize("data", [[5.0], [0, 0, 0], [1, 2], 1e9 + eruptions, 1e-9 * eruptions])
def test_awkward_columns_open_on_every_view(data):
    explorer = explore.bandwidth(data)
    for idea in explorer.controls["show"].options:
        explorer.controls["show"].value = idea
        assert "#D55E00" not in explorer.message.value
    assert explore.histogram(data).estimator.counts_.sum() == len(data)
