"""What MultivariateKDE states is true: its ends, contours, conditionals and p-values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import kdenb
from kdenb import MultivariateKDE, explore, plot

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def ridge(rng, n=2000, folded=False):
    x, noise = rng.normal(size=(n, 2)).T
    x = abs(x) if folded else x
    return np.column_stack([x, x + 0.01 * noise])


def area(model, n_points=256):
    (x, y), density = model.grid(n_points)
    return np.trapezoid(np.trapezoid(density, y), x)


def inside(pieces, points):
    return sum(Path(piece).contains_points(points) for piece in pieces) % 2 == 1


# Ends


@pytest.mark.parametrize("adaptive", [False, True])
def test_the_default_keeps_to_the_ends_through_every_method(adaptive, rng, tmp_path):
    X = rng.exponential(size=(1000, 2))
    model = MultivariateKDE(adaptive=adaptive).fit(X)
    negative = (model.sample(100_000, 0) < 0).mean(axis=0)
    assert_allclose(negative, 1 / 1000, rtol=0.4)
    assert_allclose([model.marginal(j).cdf(0) for j in (0, 1)], negative, rtol=0.4)
    assert model.conditional({0: 1}).cdf(0) < 0.003
    assert np.isfinite(model.logpdf([[-0.1, 1], [-50, -50]])).all()
    assert model.pdf([-0.05, 0.5]) < model.level(0.95) < model.pdf([0.05, 0.5])
    assert_allclose(area(model), 1, atol=0.005)
    model.save(tmp_path / "model")
    for copy in (kdenb.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.logpdf(X[:50] - 0.2), model.logpdf(X[:50] - 0.2))
        assert_array_equal(copy.sample(50, 1), model.sample(50, 1))


@pytest.mark.parametrize("bandwidth", ["scott", 0.3])
def test_a_number_or_a_named_rule_is_the_textbook_sum(bandwidth, rng):
    model = MultivariateKDE(bandwidth).fit(X := rng.exponential(size=(300, 2)))
    bumps = stats.multivariate_normal([-0.1, 0.2], model.covariance_).pdf(X)
    assert_allclose(model.pdf([-0.1, 0.2]), bumps.mean())


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_fast_sum_with_ends_is_the_exact_one(d, rng):
    X = rng.uniform(size=(1500, d)).cumsum(axis=1) % [1, 9, 1.5][:d]
    fast, exact = (MultivariateKDE(method=method).fit(X) for method in ("auto", "exact"))
    points = X[:300] + rng.normal(size=(300, d)) * np.geomspace(0.01, 30, 300)[:, None]
    logs, log_h = exact.logpdf(points), np.linalg.slogdet(exact.covariance_)[1] / 2
    assert np.max(abs(fast.logpdf(points) - logs) / np.maximum(1, abs(logs + log_h))) < 1e-3


def test_tilted_bumps_among_many_ends_have_their_draws_as_their_density(rng):
    "The mean of q/f over draws from f is the mass of q, which is 1 for a box inside the data."
    X = rng.uniform(size=(200, 4)) @ (np.eye(4) + 0.3)
    model = MultivariateKDE(bounds={1: (0, None)}).fit(X)
    draws, (low, high) = model.sample(30_000, 0), np.quantile(X, [0.25, 0.75], axis=0)
    within = draws[((draws > low) & (draws < high)).all(axis=1)]
    assert_allclose(np.sum(1 / model.pdf(within)) / 30_000, np.prod(high - low), rtol=0.05)
    assert ((draws < X.min(axis=0)) | (draws > X.max(axis=0))).mean(axis=0).max() < 6 / 200


@pytest.mark.parametrize("bounds", [None, {0: (0, None)}, {0: (-100, None)}], ids=str)
def test_bounds_keep_a_correlated_kernel(bounds, rng):
    model, x = MultivariateKDE(bounds=bounds).fit(ridge(rng, folded=True)), np.linspace(0.1, 2, 20)
    heights = model.pdf(np.column_stack([x, x])) / (
        2 * stats.norm.pdf(x) * stats.norm.pdf(0, 0, 0.01)
    )
    assert 0.9 < heights.mean() < 1.03 and heights[0] > 0.75
    assert np.mean(abs(np.diff(model.sample(20_000, 0))) > 0.05) < 0.002  # no spur at the bound


def test_an_end_where_the_density_falls_to_zero_is_not_raised(rng, tmp_path):
    truth, points = stats.gamma([2, 3]), np.mgrid[-1:9:0.1, -1:11:0.1].reshape(2, -1).T
    model = MultivariateKDE().fit(X := truth.rvs((2000, 2), rng))
    plain, heights = MultivariateKDE(model.covariance_).fit(X), truth.pdf(points).prod(axis=1)
    assert np.std(model.pdf(points) - heights) < np.std(plain.pdf(points) - heights)
    first, given = model.marginal(0), model.conditional({1: 2.0})
    assert type(first) is type(given) is kdenb.KDE and not model.marginal([1, 0]).adaptive
    assert_allclose(first.cdf(X[:, 0].min()), 1 / 2000, rtol=0.1)
    assert_allclose(first.cdf(0.5), np.mean(model.sample(100_000, 0)[:, 0] < 0.5), rtol=0.04)
    for each, at in [(model, X[:9]), (first, X[:9, 0]), (given, X[:9, 0])]:
        each.save(tmp_path / "model")
        assert_allclose(kdenb.load(tmp_path / "model").pdf(at), each.pdf(at), rtol=1e-12)


# A steady default


def test_a_stray_value_does_not_decide_the_step_of_a_nearly_constant_column(rng):
    X = np.column_stack([np.arange(1000) >= 997, rng.binomial(16, 0.4, 1000)]).astype(float)
    widths = MultivariateKDE().fit(X).bandwidth_
    for i in (0, -1):
        nudged = X + 0.01 * X.std(axis=0) * (np.arange(1000) == i % 1000)[:, None]
        assert_allclose(MultivariateKDE().fit(nudged).bandwidth_, widths, rtol=0.05)


def test_one_row_moves_no_width_much(rng):
    sharp = rng.normal(size=(700, 3)) * np.where(rng.random((700, 1)) < 0.3, [0.05, 0.2, 0.1], 1)
    claims = rng.lognormal(size=(700, 2)).round(1) * (rng.random((700, 2)) < 0.15)
    for X in (sharp, claims):
        widths = MultivariateKDE().fit(X).bandwidth_
        for i in range(3):
            assert_allclose(MultivariateKDE().fit(np.delete(X, i, 0)).bandwidth_, widths, rtol=0.1)


def test_noise_in_the_last_bit_moves_nothing(rng):
    X = np.where(rng.random((1000, 2)) < [0, 0.45], 0.22, rng.normal(0.4, 0.07, (1000, 2)).round(2))
    noisy = X * (1 + rng.integers(-1, 2, X.shape) * 2.0**-52)
    assert_allclose(*(MultivariateKDE().fit(rows).bandwidth_ for rows in (X, noisy)), rtol=1e-6)


@pytest.mark.parametrize("bandwidth", ["auto", "scott"])
def test_fractional_weights_are_relative(bandwidth, rng):
    X, weights = rng.normal(size=(500, 2)), rng.dirichlet(np.ones(500))
    first, second = (MultivariateKDE(bandwidth).fit(X, sample_weight=k * weights) for k in (1, 1e4))
    assert_allclose(first.covariance_, second.covariance_, rtol=1e-6)
    assert_allclose(first.p_values(X[:20] + 1), second.p_values(X[:20] + 1), rtol=1e-6)
    assert_allclose(first.bandwidth_, (weights @ weights) ** (1 / 6), rtol=0.2)


# Scores, levels and grids


@pytest.mark.parametrize("d", [1, 2, 3, 5])
@pytest.mark.parametrize("far", [1e11, -1e18, 1e200])
def test_one_far_point_changes_no_other_score(far, d, rng):
    model, points = MultivariateKDE(0.3).fit(rng.normal(size=(2000, d))), rng.normal(size=(200, d))
    with_far = model.logpdf(np.vstack([points, np.full(d, far), np.eye(d)[0] * far]))
    assert_allclose(with_far[:200], model.logpdf(points), atol=1e-5)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_levels_in_the_far_tail_of_one_bump(d):
    outside, model = np.array([1e-3, 1e-6, 1e-9]), MultivariateKDE(1.0).fit(np.zeros((1, d)))
    expected = np.exp(-stats.chi2(d).isf(outside) / 2) / (2 * np.pi) ** (d / 2)
    assert_allclose(model.level(1 - outside), expected, rtol=0.01)
    with pytest.raises(ValueError, match="at most 1 - 1e-12"):
        model.level(1 - 1e-14)


def test_far_levels_leave_out_their_share(rng):
    model = MultivariateKDE(0.3).fit(rng.normal(size=(20_000, 2)))
    density = model.pdf(np.mgrid[-7:7:0.05, -7:7:0.05].reshape(2, -1).T)
    for outside in (1e-3, 1e-5, 1e-8):
        left = density[density < model.level(1 - outside)].sum() * 0.05**2
        assert_allclose(left, outside, rtol=0.15)


@pytest.mark.parametrize("clump", [0, 0.3])
def test_a_grid_of_many_rows_is_within_a_thousandth_of_the_peak(clump, rng):
    X = rng.normal(size=(70_000, 2)) * np.where(rng.random((70_000, 1)) < clump, 1e-3, 1)
    model = MultivariateKDE([[0.02, 0.01], [0.01, 0.02]]).fit(X)
    (x, y), density = model.grid(200)
    exact = model.pdf(np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)[50:150, 50:150])
    assert abs(density[50:150, 50:150] - exact).max() < 1e-3 * exact.max()


def test_a_grid_of_a_thin_ridge_adds_up(rng):
    assert_allclose(area(MultivariateKDE().fit(ridge(rng))), 1, atol=0.01)


# Contours

CLOUDS = {
    "ridge": lambda r: (ridge(r), None),
    "bounded ridge": lambda r: (ridge(r, folded=True), {0: (0, None)}),
    "distant clusters": lambda r: (
        r.normal(size=(2000, 2)) + 1e4 * r.integers(3, size=(2000, 1)),
        None,
    ),
    "a small distant cluster": lambda r: (
        r.normal(size=(2000, 2)) + 500 * (r.random((2000, 1)) < 0.08),
        None,
    ),
    "corner": lambda r: (r.exponential(size=(2000, 2)).cumsum(1), {0: (0, None), 1: (0, None)}),
    "long tails": lambda r: (r.lognormal(0, 1.5, (2000, 2)), None),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_drawn_contours_hold_their_share(name, rng):
    X, bounds = CLOUDS[name](rng)
    model = MultivariateKDE(bounds=bounds).fit(X)
    ax, draws = model.plot(Figure().subplots(), fill=True), model.sample(10_000, 0)
    outer, inner = ax.collections[-1].allsegs
    assert_allclose(
        [inside(inner, draws).mean(), inside(outer, draws).mean()], [0.5, 0.95], atol=0.015
    )
    assert sorted(text.get_text() for text in ax.texts) == ["50%", "95%"]
    vertices, (left, right, bottom, top) = np.vstack(outer), ax.axis()
    assert ((vertices >= [left, bottom]) & (vertices <= [right, top])).all()
    assert not bounds or left == 0
    assert "ridge" not in name or len(outer) == 1


@pytest.mark.parametrize("bounded", [False, True])
def test_contours_of_dates_lie_on_the_date_axis(bounded, rng):
    days = pd.date_range("2024", periods=300, tz="Asia/Tokyo")
    X = pd.DataFrame({"day": days, "wait": pd.to_timedelta(rng.normal(9, 1, 300), "h")})
    bounds = {"day": (days[0], None)} if bounded else None
    alone = MultivariateKDE(bounds=bounds).fit(X).plot(Figure().subplots(), fill=True)
    for ax in (alone, plot.pairs(X, bounds=bounds)[1, 0]):
        outline = np.vstack(ax.collections[-1].allsegs[0])
        assert_allclose(
            [outline[:, 0].min(), outline[:, 0].max()], date2num(days[[0, -1]]), atol=40
        )
        assert_allclose(ax.get_xlim(), date2num(days[[0, -1]]), atol=100)
        assert_allclose(np.median(outline[:, 1]), 9 * 3600, rtol=0.3)


def test_contours_too_fine_to_draw_are_refused(rng):
    with pytest.raises(ValueError, match="too fine to draw"):
        MultivariateKDE(0.001).fit(rng.normal(size=(2000, 2))).plot(Figure().subplots())


@pytest.mark.parametrize("adaptive", [False, True])
def test_a_corner_plot_of_a_weighted_posterior(adaptive, rng):
    chain = pd.DataFrame({"rate": rng.exponential(size=3000), "shift": rng.normal(0, 1.5, 3000)})
    chain["w"] = stats.norm.pdf(chain["shift"], 1, 0.7) / stats.norm.pdf(chain["shift"], 0, 1.5)
    axes = plot.pairs(chain, bounds={"rate": (0, None)}, sample_weight="w", adaptive=adaptive)
    truth = np.column_stack([rng.exponential(size=5000), rng.normal(1, 0.7, 5000)])
    outer, inner = axes[1, 0].collections[-1].allsegs
    assert axes.shape == (2, 2) and np.vstack(outer)[:, 0].min() == 0
    assert_allclose(
        [inside(inner, truth).mean(), inside(outer, truth).mean()], [0.5, 0.95], atol=0.05
    )
    x, height = axes[1, 1].lines[0].get_data()
    assert abs(x[np.argmax(height)] - 1) < 0.25
    with pytest.raises(ValueError, match=r"'shift' has .* outside its bounds"):
        plot.pairs(chain, bounds={"shift": (0, None)})


@pytest.mark.parametrize("stretch, tilt", [(1, None), (0.7, -0.6), (4, 0.9)])
@pytest.mark.parametrize("n", [800, 20_000])
def test_the_explorers_code_draws_what_it_shows(n, stretch, tilt, rng):
    X = pd.DataFrame({"siblings": rng.geometric(0.7, n) - 1, "fare": rng.lognormal(3, 1, n)})
    explorer = explore.multivariate(X)
    explorer.controls["width_y"].value *= stretch
    explorer.controls["tilt"].value = tilt or explorer.controls["tilt"].value
    model = eval(explorer.code, {"MultivariateKDE": MultivariateKDE, "X": X})
    draws, drawn = model.sample(4000, 0), model.plot(Figure().subplots()).collections[-1].allsegs
    for patch, pieces in zip(explorer.contours.patches, drawn[::-1]):
        shown = patch.get_path().to_polygons()
        assert np.mean(inside(shown, draws) != inside(pieces, draws)) < 0.02


# Conditionals


def test_a_conditional_widens_as_the_rows_run_out(rng):
    income = rng.lognormal(6.8, 0.4, 235)
    model = MultivariateKDE().fit(np.column_stack([income, income * rng.normal(0.6, 0.08, 235)]))
    ends = np.array(
        [model.conditional({0: x}).ppf([0.025, 0.975]) for x in (1000, 3000, 4000, 6000)]
    )
    assert (np.diff(np.ptp(ends, axis=1)) > 0).all()
    assert (ends[1:, 0] < 0.5 * np.array([3000, 4000, 6000])).all()
    assert (ends[1:, 1] > 0.7 * np.array([3000, 4000, 6000])).all()


def test_a_conditional_at_1e20(rng):
    X = rng.normal(size=(300, 2))
    ((low, high),) = MultivariateKDE().fit(X).conditional({0: 1e20}).hdi()
    assert high - low > 1e19
    with pytest.raises(ValueError, match="bandwidths from the nearest row"):
        MultivariateKDE(0.3).fit(X).conditional({0: 1e20})


@pytest.mark.parametrize("bandwidth", ["auto", "scott"])
def test_a_column_that_is_fixed_by_the_given_ones_is_named(bandwidth, rng):
    z, other = rng.normal(size=(2, 500))
    with pytest.warns(UserWarning, match="collinear"):
        model = MultivariateKDE(bandwidth).fit({"a": z, "b": 2 * z, "c": other})
    with pytest.raises(ValueError, match=r"'b' follows exactly from 'a'. Here it is 2,.*marginal"):
        model.conditional({"a": 1})
    assert_allclose(model.marginal(["a", "c"]).conditional({"a": 1}).std(), 1, atol=0.2)


def test_a_constant_column_stays_constant(rng):
    with pytest.warns(UserWarning, match="constant"):
        model = MultivariateKDE().fit({"year": np.full(200, 2024), "x": rng.normal(size=200)})
    assert_allclose(model.marginal("year").ppf([0.01, 0.99]), 2024, atol=0.01)


# p-values


def test_p_values_are_leave_one_out_ranks(rng):
    X, new = rng.normal(size=(60, 2)), np.vstack([2 * rng.normal(size=(30, 2)), [1e9, 0]])
    left_out = [MultivariateKDE(0.5).fit(np.delete(X, i, 0)).logpdf(X[i]) for i in range(60)]
    model = MultivariateKDE(0.5).fit(X)
    ranks = np.sum(np.array(left_out) <= model.logpdf(new)[:, None], axis=1)
    assert_allclose(model.p_values(new), (1 + ranks) / 61)
    assert np.isnan(model.p_values([np.nan, 0])) and model.p_values([np.inf, 0]) == 1 / 61


SOURCES = {
    "many rows": lambda r, n: r.standard_t(3, (n, 2)),
    "ends": lambda r, n: r.exponential(size=(n, 4)),
    "wide": lambda r, n: r.standard_t(5, (n, 40)),
    "ties": lambda r, n: r.poisson(2, (n, 2)),
    "a pile": lambda r, n: r.lognormal(size=(n, 2)) * (r.random((n, 1)) < 0.5),
}


@pytest.mark.parametrize("name", SOURCES)
def test_p_values_flag_new_rows_at_the_stated_rate(name, rng):
    n, times = (3000, 1) if name == "many rows" else (200, 5)
    draws = [(SOURCES[name](rng, n), SOURCES[name](rng, 2000)) for _ in range(times)]
    p = np.concatenate([MultivariateKDE().fit(seen).p_values(new) for seen, new in draws])
    assert np.mean(p <= 0.01) < 0.02 and 0.06 < np.mean(p <= 0.1) < 0.125


@pytest.mark.parametrize("kind", ["copies", "counts", "fractions", "adaptive"])
def test_p_values_with_copies_and_weights(kind, rng):
    X, times, new = rng.normal(size=(1000, 3)), rng.geometric(0.4, 1000), rng.normal(size=(5000, 3))
    rows, weights = {
        "copies": (X.repeat(times, axis=0), None),
        "counts": (X, times),
        "fractions": (1.3 * X, np.exp(-0.69 * (X**2).sum(axis=1) / 2)),  # importance weights
        "adaptive": (X, None),
    }[kind]
    p = MultivariateKDE(adaptive=kind == "adaptive").fit(rows, sample_weight=weights).p_values(new)
    assert np.mean(p <= 0.01) < 0.02 and 0.07 < np.mean(p <= 0.1) < 0.125


# Tables and limits


def test_a_table_that_gaps_would_empty_is_refused(rng):
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=["pulse", "protein", "acidity"])
    X = X.mask(rng.random((300, 3)) < [0.05, 0.5, 0.7])
    with pytest.raises(ValueError, match=r"Only \d+ of the 300 rows.*in 'acidity'.*Leave out"):
        MultivariateKDE().fit(X)
    assert MultivariateKDE().fit(X.dropna()).n_features_in_ == 3


def test_five_hundred_columns(rng):
    seen, new = np.split(rng.normal(size=(700, 500)), [600])
    model = MultivariateKDE().fit(seen)
    assert np.mean(model.p_values(new) <= 0.05) < 0.12 and model.p_values(2 * new).max() < 0.05
    with pytest.raises(ValueError, match="at most 100 columns"):
        MultivariateKDE(adaptive=True).fit(seen)


# Columns that follow from the others


@pytest.mark.parametrize("options", [{}, {"adaptive": True}, {"bandwidth": "scott"}], ids=str)
def test_a_constant_or_collinear_column_adds_the_stated_height(options, rng):
    free = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "c"])
    X = free.assign(b=2 * free["a"] + 1, year=2024)
    with pytest.warns(UserWarning, match="'year' are constant.*'b' are collinear") as said:
        model = MultivariateKDE(**options).fit(X)
    stated = float(str(said[0].message).split("plus ")[1].split(". ")[0])
    expected = stats.norm.logpdf(0, 0, [0.01 * X["b"].std(), 2024e-6]).sum()
    middle = X[free.abs().max(axis=1) < 2][:100]
    gained = model.logpdf(middle) - MultivariateKDE(**options).fit(free).logpdf(middle)
    assert_allclose([stated, *gained], expected, atol=2e-3)


def test_the_order_of_collinear_columns_does_not_matter(rng):
    X = rng.gamma([2, 9], size=(400, 2)) @ [[1, 0, 1], [0, 1, 1]]
    with pytest.warns(UserWarning, match="collinear"):
        first, second = (MultivariateKDE().fit(rows).logpdf(rows) for rows in (X, X[:, ::-1]))
    assert_allclose(first, second, atol=1e-6)


def test_few_rows_in_many_columns_do_not_bind_new_ones_to_their_flat(rng):
    seen, new = np.split(rng.normal(size=(240, 60)), [40])
    with pytest.warns(UserWarning, match="only 40 distinct rows.*diagonal"):
        model = MultivariateKDE().fit(seen)
    assert model.logpdf(new).mean() > stats.norm.logpdf(new).sum(axis=1).mean() - 25
    assert np.mean(model.p_values(new) <= 0.1) < 0.15 and model.p_values(2 * new).max() <= 0.1


# Shapes that a rule must see


def test_distant_clusters_in_many_columns_get_a_kernel_of_their_own_size(rng):
    def draw():
        return rng.normal(size=(500, 6)) + 300 * rng.integers(3, size=(500, 1))

    assert MultivariateKDE().fit(draw()).logpdf(draw()).mean() > -11  # the truth is -9.6


def test_prices_that_recur_are_not_drawn_as_stripes(rng):
    X = np.column_stack([rng.choice(rng.normal(size=60), 3000), rng.normal(size=3000)])
    assert MultivariateKDE().fit(X).bandwidth_[0] > 0.1
