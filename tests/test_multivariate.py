"""MultivariateKDE, against direct sums, closed forms, quadrature and R."""

import pickle
import warnings

import dask.array as da
import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse, stats
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import kdenb
from kdenb import KDE, AdaptiveKDE, MultivariateKDE, datasets
from kdenb.plot.contours import pairs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
TILT = np.array([[1, 0.6], [0, 0.8]])


def normal(n, d=2, seed=0):
    rows = np.random.default_rng(seed).normal(size=(n, d))
    return rows @ TILT if d == 2 else rows


def quietly(work, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return work(*arguments, **options)


def direct(rows, covariance, points, weights=None):
    "The textbook sum, one point at a time."
    root = np.linalg.cholesky(covariance)
    weights = np.ones(len(rows)) if weights is None else weights
    squares = (np.square(np.linalg.solve(root, (rows - point).T)).sum(axis=0) for point in points)
    logs = np.array([logsumexp(np.log(weights / weights.sum()) - q / 2) for q in squares])
    return logs - np.log(np.sqrt(2 * np.pi) * np.diag(root)).sum()


def assert_promise(model, found, exact):
    log_h = np.linalg.slogdet(model.covariance_)[1] / 2
    assert np.max(np.abs(found - exact) / np.maximum(1, np.abs(exact + log_h))) <= 1e-3


def area(model, n_points=300):
    (x, y), density = model.grid(n_points)
    return np.trapezoid(np.trapezoid(density, y), x)


def assert_same_kernel(found, expected, within):
    "No direction's width differs by more than the share `within`."
    ratios = np.sqrt(np.linalg.eigvals(np.linalg.solve(expected, found)).real)
    assert_allclose(ratios, 1, atol=within)


# Known answers


def test_small_cases_with_known_answers():
    rows, turn = np.array([[0, 0], [1000, 0], [0, 10]]), np.array([[0.6, 0.8], [-0.8, 0.6]])
    assert_allclose(MultivariateKDE(50).fit(rows).pdf([[0, 0]]), 4.20211e-5, rtol=1e-5)
    assert_allclose(MultivariateKDE(50).fit(rows @ turn).pdf([0, 0]), 4.20211e-5, rtol=1e-5)
    assert_allclose(MultivariateKDE(1).fit([[0, 0]]).level(0.95), 0.007958, rtol=1e-4)
    weighted = MultivariateKDE(1).fit([[0, 0], [1, 2]], sample_weight=[1, 3])
    assert_allclose(weighted.logpdf([[0, 0]]), -3.004028, atol=1e-6)


# From R 4.5.3 with ks 1.15.1: Hns(x), Hpi(x), and kde(x, H = Hpi) at three points.
FROM_R = {
    ("eruptions", "waiting"): (
        [[0.201062413147119, 2.15732759110876], [2.15732759110876, 28.5255338738254]],
        [[0.0632680246460253, 0.604186243470225], [0.604186243470224, 11.191777455098]],
        [[3.6, 79], [4.63, 57.3], [6.91, 111.68]],
        [0.0096703852324608, 1.77163643200852e-12, 4.5206748249569e-15],
    ),
    ("bill_length_mm", "bill_depth_mm"): (
        [[4.26229682423499, -0.362385935048951], [-0.362385935048951, 0.557657899431917]],
        [[2.26541293752134, 0.161707581009721], [0.161707581009722, 0.320073611400541]],
        [[39.1, 18.7], [38.46, 15.18], [60.3, 23.08]],
        [0.0164901578762722, 0.000327069770268153, 6.13825064925345e-10],
    ),
    ("bill_length_mm", "bill_depth_mm", "flipper_length_mm"): (
        [
            [5.27986751509757, -0.448901098467404, 8.9233026443873],
            [-0.448901098467404, 0.690791831063194, -2.871878217982],
            [8.9233026443873, -2.871878217982, 35.0251873813392],
        ],
        [
            [1.73271715960886, 0.0199497049047939, 2.11737159626678],
            [0.0199497049047943, 0.213354328704252, -0.448304419918187],
            [2.11737159626678, -0.448304419918185, 9.25250905473935],
        ],
        [[39.1, 18.7, 181], [49.38, 19.13, 214.98], [60.3, 23.08, 243.1]],
        [0.000671935672535314, 8.76809045771036e-05, 6.27576303696713e-49],
    ),
}


@pytest.mark.parametrize("names", FROM_R)
def test_agrees_with_r(names):
    reference, plug_in, points, density = FROM_R[names]
    table = (
        datasets.faithful(as_frame=True)
        if "waiting" in names
        else datasets.penguins(as_frame=True)[0]
    )
    X, d = table[list(names)].dropna(), len(names)
    assert_allclose(MultivariateKDE(plug_in).fit(X).pdf(points), density, rtol=1e-9)
    scott = MultivariateKDE("scott").fit(X).covariance_
    assert_allclose(scott * (4 / (d + 2)) ** (2 / (d + 4)), reference, rtol=1e-9)
    # The two plug-in rules use different pilots, and R's own variants differ by as much.
    assert_allclose(MultivariateKDE().fit(X).bandwidth_, np.sqrt(np.diag(plug_in)), rtol=0.45)


def test_scott_is_scipys_default():
    X, points = normal(200, 4), normal(20, 4, seed=1)
    assert_allclose(MultivariateKDE("scott").fit(X).pdf(points), stats.gaussian_kde(X.T)(points.T))


# Fast never means wrong

SAMPLES = {
    "normal": lambda r, d: r.normal(size=(6000, d)),
    "cauchy": lambda r, d: r.standard_cauchy((6000, d)),
    "lognormal": lambda r, d: r.lognormal(0, 3, (6000, d)),
    "square": lambda r, d: r.uniform(size=(6000, d)),
    "rounded": lambda r, d: r.normal(size=(6000, d)).round(1),
    "far from zero": lambda r, d: 1e9 + r.normal(size=(6000, d)),
    "far clusters": lambda r, d: r.normal(size=(6000, d)) + 1e4 * r.integers(3, size=(6000, 1)),
    "outlier": lambda r, d: np.vstack([r.normal(size=(6000, d)), np.full(d, -3.4e38)]),
}


@pytest.mark.parametrize("d", [1, 2, 3, 5])
@pytest.mark.parametrize("name", SAMPLES)
def test_the_error_bound_holds_everywhere(name, d):
    rng = np.random.default_rng(d)
    X = SAMPLES[name](rng, d)
    model = MultivariateKDE(quietly(MultivariateKDE().fit, X[-400:]).covariance_ / 3).fit(X)
    steps = rng.normal(size=(240, d)) * np.geomspace(0.1, 3000, 240)[:, None] ** rng.random(
        (240, 1)
    )
    edges = X[np.r_[X.argmin(axis=0), X.argmax(axis=0)]]
    starts = np.vstack([edges.repeat(12, axis=0), X[: 240 - 24 * d]])
    points = starts + rng.permutation(steps) @ np.linalg.cholesky(model.covariance_).T
    assert_promise(model, model.logpdf(points), direct(X, model.covariance_, points))


@pytest.mark.parametrize("seed", range(12))
def test_the_lattice_with_any_weights_and_kernel(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([1, 3, 40, 3000]))
    X = rng.standard_t(rng.uniform(0.7, 5), (n, 2)) * 10 ** rng.uniform(-1, 1.5)
    weights, root = 10 ** rng.uniform(-4 * seed, 0, n), np.tril(rng.uniform(0.1, 2, (2, 2)))
    model = quietly(MultivariateKDE(root @ root.T, method="binned").fit, X, sample_weight=weights)
    points = X[rng.integers(n, size=400)] + rng.normal(size=(400, 2)) @ root.T * rng.uniform(
        0, 7, (400, 1)
    )
    assert_promise(model, model.logpdf(points), direct(X, root @ root.T, points, weights))


def test_an_answer_does_not_depend_on_the_batch():
    model, points = MultivariateKDE().fit(normal(5000)), 3 * normal(50, seed=1)
    assert_allclose([model.logpdf(point) for point in points], model.logpdf(points), atol=1e-6)


@pytest.mark.parametrize("method", ["exact", "binned"])
@pytest.mark.parametrize("h", [0.01, 0.2, 0.7, 30])
def test_bounds_reflect(method, h):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.beta(1, 3, 100), rng.exponential(size=100)])
    model = MultivariateKDE([h, 0.3], bounds={0: (0, 1), 1: (0, None)}, method=method).fit(X)
    shifts = 2 * np.arange(-int(5 * h) - 2, int(5 * h) + 3)
    images = np.vstack([X * [a, b] + [k, 0] for a in (1, -1) for b in (1, -1) for k in shifts])
    points = np.vstack([[[0, 0], [1, 0], [1, 30]], rng.uniform(0, [1, 8], (25, 2))])
    exact = direct(images, model.covariance_, points) + np.log(4 * len(shifts))
    assert_promise(model, model.logpdf(points), exact)
    assert model.pdf([[-0.01, 1], [0.5, -0.01], [1.01, 1]]).tolist() == [0, 0, 0]
    draws = model.sample(500, 0)
    assert draws.min() >= 0 and draws[:, 0].max() <= 1


@pytest.mark.parametrize("adaptive", [False, True])
def test_bounds_remove_the_bias_at_a_corner(adaptive):
    X = np.random.default_rng(0).uniform(size=(3000, 2))
    model = MultivariateKDE(bounds={0: (0, 1), 1: (0, 1)}, adaptive=adaptive).fit(X)
    assert model.bandwidth_.min() > 0.06
    assert_allclose(model.pdf([[0, 0], [1, 1], [0, 0.5], [0.5, 0.5]]), 1, atol=0.25)
    assert_allclose(area(model), 1, atol=1e-3)


# The kernel's choice


@pytest.mark.parametrize(
    "options", [{}, {"diagonal": True}, {"adaptive": True}, {"bandwidth": "scott"}], ids=str
)
@pytest.mark.parametrize(("n", "d"), [(300, 2), (6000, 2), (1500, 3)])
def test_units_and_order_do_not_matter(n, d, options):
    rng = np.random.default_rng(0)
    X = normal(n, d) + 3 * (rng.random((n, 1)) < 0.3)
    scales, shifts = np.array([1000, 1e-6, -7])[:d], np.array([1e6, 0, 3])[:d]
    expected = MultivariateKDE(**options).fit(X).logpdf(X[:50])
    rescaled = MultivariateKDE(**options).fit(X * scales + shifts).logpdf(X[:50] * scales + shifts)
    assert_allclose(rescaled + np.log(abs(scales)).sum(), expected, atol=0.03)
    shuffled = MultivariateKDE(**options).fit(rng.permutation(X)).logpdf(X[:50])
    assert_array_equal(shuffled, expected)
    assert_allclose(
        MultivariateKDE(**options).fit(X[:, ::-1]).logpdf(X[:50, ::-1]), expected, atol=0.03
    )
    assert_allclose(
        MultivariateKDE(**options).fit(X.astype("f4")).logpdf(X[:50]), expected, atol=0.03
    )


def test_a_column_times_1000_has_1000_times_the_width():
    X = normal(1000)
    first, second = MultivariateKDE().fit(X), MultivariateKDE().fit(X * [1, 1000])
    assert_allclose(second.bandwidth_, first.bandwidth_ * [1, 1000], rtol=1e-6)


def test_a_large_sample_gets_the_best_kernel():
    model = MultivariateKDE().fit(normal(200_000))
    assert_same_kernel(model.covariance_, TILT.T @ TILT * 200_000 ** (-1 / 3), within=0.05)


RECORDINGS = {
    "rounded": lambda X, r: X.round(1),
    "one column rounded": lambda X, r: np.column_stack([(3 * X[:, 0]).round() / 3, X[:, 1:]]),
    "rounding error": lambda X, r: (X + (b := r.normal(3, 0.5, X.shape).round(1))).round(1) - b,
    "three copies": lambda X, r: np.tile(X, (3, 1)),
    "rounded copies": lambda X, r: np.tile(X.round(1), (5, 1)),
    "heaped": lambda X, r: np.where(r.random((len(X), 1)) < 0.4, (2 * X).round() / 2, X.round(2)),
    "outliers": lambda X, r: np.vstack([X, 1e4 * X[:5], 3e38 * np.ones(X.shape[1])]),
    "a pile": lambda X, r: np.vstack([X, 0 * X[:1000]]),
    "a column of zeros": lambda X, r: np.vstack([X, X * (np.arange(X.shape[1]) > 0)]),
}


@pytest.mark.parametrize(("n", "d"), [(1000, 2), (8000, 2), (1000, 3)])
@pytest.mark.parametrize("name", RECORDINGS)
def test_the_recording_does_not_fool_the_rule(name, n, d):
    X = normal(n, d)
    recorded = quietly(MultivariateKDE().fit, RECORDINGS[name](X, np.random.default_rng(1)))
    within = 0.6 if name == "heaped" else 0.15  # the kernel must cover the heaps' spacing
    assert_same_kernel(recorded.covariance_, MultivariateKDE().fit(X).covariance_, within)


@pytest.mark.parametrize("n", [2000, 100_000])
def test_repeats_of_uneven_length(n):
    "As in a Metropolis chain, which stays put for a geometric number of steps."
    X, stays = normal(n), np.random.default_rng(1).geometric(0.3, n)
    chain, counted = (
        MultivariateKDE().fit(X.repeat(stays, axis=0)),
        MultivariateKDE().fit(X, sample_weight=stays),
    )
    best = TILT.T @ TILT * (stays.sum() ** 2 / (stays @ stays)) ** (-1 / 3)
    assert_same_kernel(chain.covariance_, best, within=0.15)
    assert_same_kernel(counted.covariance_, chain.covariance_, within=0.03)


@pytest.mark.parametrize("n, d", [(60, 5), (60, 10), (300, 10), (200, 20)])
def test_many_columns_score_new_rows_as_well_as_scotts_rule(n, d):
    seen, new = np.random.default_rng(d).normal(size=(2, n, d))
    auto, scott = (MultivariateKDE(rule).fit(seen).logpdf(new).mean() for rule in ("auto", "scott"))
    assert auto > scott - 0.1


@pytest.mark.parametrize("n", [700, 20_000])
def test_a_long_tail_is_not_drawn_as_specks(n):
    z = np.random.default_rng(n).normal(size=(n, 2))
    model = MultivariateKDE().fit(np.column_stack([z[:, 0], np.exp(1.3 * z[:, 1])]))
    mesh = np.stack(np.meshgrid(np.linspace(-4, 4, 100), np.linspace(-2, 40, 800)), axis=-1)
    inside = model.pdf(mesh.reshape(-1, 2)).reshape(800, 100) > model.level(0.95)
    assert ndimage.label(inside)[1] <= 12  # the plug-in rule alone leaves 27 and 31 pieces


def test_a_sharp_kernel_does_not_depend_on_the_order_of_the_columns():
    X = np.exp(np.random.default_rng(0).normal(size=(400, 2)) * [2.5, 0.7])
    with warnings.catch_warnings(action="ignore"):
        first, second = (MultivariateKDE().fit(rows).covariance_ for rows in (X, X[:, ::-1]))
    assert_allclose(first, second[::-1, ::-1], rtol=1e-6)


def test_a_coarse_column_is_not_drawn_as_stripes():
    X = normal(20_000)
    X[:, 0] = X[:, 0].round()
    widths = MultivariateKDE().fit(X).bandwidth_
    assert 0.5 <= widths[0] < 0.6 and 0.1 < widths[1] < 0.3


def test_rows_on_a_line_do_not_starve_the_others():
    X = normal(3000)
    X[:1000, 1] = X[:1000, 0]
    model = MultivariateKDE().fit(X)
    assert np.median(model.logpdf(normal(200, seed=1))) > -3.5


DEGENERATE = {
    "collinear": ([[0, 0], [1, 2], [2, 4], [3, 6]], "collinear"),
    "many collinear": (normal(2000)[:, :1].astype("f4") * np.float32([1, 1.8]) + 32, "collinear"),
    "constant": (normal(100) * [1, 0] + 7, "constant"),
    "last bits": (np.column_stack([normal(99)[:, 0], np.resize([1, 1 + 2e-16], 99)]), "constant"),
    "one row": ([[3, 0]], "constant"),
    "two rows": ([[3, 0], [4, 7]], "only 2 distinct rows"),
}


@pytest.mark.parametrize(
    "options", [{}, {"diagonal": True}, {"adaptive": True}, {"bandwidth": "scott"}], ids=str
)
@pytest.mark.parametrize("name", DEGENERATE)
def test_rows_that_do_not_fill_the_plane(name, options):
    X, cause = DEGENERATE[name]
    with pytest.warns(UserWarning, match=cause) as said:
        model = MultivariateKDE(**options).fit(X)
    assert len(said) == 1 and np.isfinite(model.logpdf(X)).all()
    assert_allclose(area(model), 1, atol=0.005)


@pytest.mark.parametrize("adaptive", [False, True])
def test_fewer_rows_than_columns(adaptive):
    X = normal(3, 5)
    with pytest.warns(UserWarning, match="only 3 distinct rows"):
        model = MultivariateKDE(adaptive=adaptive).fit(X)
    assert np.isfinite(model.logpdf(np.vstack([X, np.ones(5)]))).all()
    assert_allclose(area(model.marginal([0, 3])), 1, atol=0.005)


@pytest.mark.parametrize("d", [1, 2, 4])
def test_adaptive_beats_the_fixed_kernel(d):
    parts = [stats.multivariate_normal(np.full(d, m), s**2) for m, s in [(0, 1), (2, 0.3)]]
    X, fresh = (
        np.vstack([part.rvs(n, random_state=n + k).reshape(n, d) for k, part in enumerate(parts)])
        for n in (400, 1000)
    )
    truth = np.mean([part.pdf(fresh) for part in parts], axis=0)
    fixed, adaptive = (
        abs(MultivariateKDE(adaptive=a).fit(X).pdf(fresh) / truth - 1).mean() for a in (False, True)
    )
    assert adaptive < 0.75 * fixed


@pytest.mark.parametrize("name", SAMPLES)
def test_adaptive_on_awkward_samples(name):
    X, fresh = (SAMPLES[name](np.random.default_rng(seed), 2)[-2000:] for seed in (0, 1))
    fixed, adaptive = (quietly(MultivariateKDE(adaptive=a).fit, X) for a in (False, True))
    assert np.isfinite(adaptive.logpdf(X[-5:])).all()
    assert np.median(adaptive.logpdf(fresh[:500]) - fixed.logpdf(fresh[:500])) > -0.05


# What a fit gives

KINDS = [{}, {"adaptive": True}, {"bounds": {"waiting": (40, None), "eruptions": (1.5, 5.2)}}]


@pytest.fixture(scope="module", params=[*KINDS, KINDS[1] | KINDS[2]], ids=lambda o: "+".join(o))
def geyser(request):
    return MultivariateKDE(**request.param).fit(datasets.faithful(as_frame=True))


def test_grid_and_levels(geyser):
    (x, y), density = geyser.grid((300, 280))
    assert_allclose(density[70, 90], geyser.pdf([x[70], y[90]]), atol=1e-3 * density.max())
    cells = density * np.outer(*(np.convolve(np.diff(axis), [0.5, 0.5]) for axis in (x, y)))
    masses = np.array([0.1, 0.5, 0.9, 0.99, 0.999])
    held = [cells[density > level].sum() for level in geyser.level(masses)]
    assert_allclose([*held, cells.sum()], [*masses, 1], atol=0.003)


def test_a_level_in_four_columns():
    model = MultivariateKDE(2).fit([[1, 2, 3, 4]])
    assert_allclose(
        model.level(0.9), np.exp(-stats.chi2(4).ppf(0.9) / 2) / (8 * np.pi) ** 2, rtol=1e-4
    )


def test_marginals_conditionals_and_draws(geyser):
    (x, y), density = geyser.grid(400)
    marginal, given = geyser.marginal("eruptions"), geyser.conditional({"eruptions": x[100]})
    assert isinstance(marginal, AdaptiveKDE if geyser.adaptive else KDE)
    assert_allclose(marginal.pdf(x), np.trapezoid(density, y), atol=1e-3)
    assert_allclose(given.pdf(y), density[100] / marginal.pdf(x[100]), rtol=0.01, atol=1e-6)
    draws = geyser.sample(4000, random_state=0)
    assert stats.kstest(draws[:, 0], marginal.cdf).pvalue > 0.01
    assert_array_equal(draws, geyser.sample(4000, random_state=0))
    assert geyser.sample(0).shape == (0, 2)


@pytest.mark.parametrize("adaptive", [False, True])
def test_the_chain_rule_in_four_columns(adaptive):
    X = datasets.penguins(as_frame=True)[0].select_dtypes("number").dropna()
    model, row = MultivariateKDE(adaptive=adaptive, method="exact").fit(X), X.iloc[200]
    given = ["body_mass_g", "bill_depth_mm"]
    rest, marginal = model.conditional(row[given]), model.marginal(given)
    assert list(marginal.feature_names_in_) == given
    assert_allclose(rest.logpdf(row) + marginal.logpdf(row), model.logpdf(row))
    assert_allclose(clone(marginal).fit(X[given]).covariance_, marginal.covariance_)


def test_a_conditional_far_from_the_data():
    given = MultivariateKDE(1).fit([[0, 5], [1, 9]]).conditional({0: 1e4})
    assert_allclose(given.pdf([9, 10]), stats.norm.pdf([0, 1]))


def test_saving(geyser, tmp_path):
    points = geyser.sample(20, 0)
    for name, model in {"joint": geyser, "turned": geyser.marginal([1, 0])}.items():
        model.save(tmp_path / name)
        for copy in (kdenb.load(tmp_path / name), pickle.loads(pickle.dumps(model))):
            assert_array_equal(copy.logpdf(points), model.logpdf(points))
            assert copy.level(0.5) == model.level(0.5)
    (given := geyser.conditional({"eruptions": 2})).save(tmp_path / "given")
    assert_array_equal(kdenb.load(tmp_path / "given").pdf([50, 60]), given.pdf([50, 60]))


# Input


def test_storage_does_not_matter():
    X = (10 * normal(200)).round()
    table, expected = {"a": X[:, 0], "b": X[:, 1]}, MultivariateKDE().fit(X).logpdf(X)
    frames = [table, pd.DataFrame(table).astype("Int64"), pl.DataFrame(table), pa.table(table)]
    for stored in [X.tolist(), X.astype("i2"), sparse.csr_array(X), *frames]:
        assert_array_equal(MultivariateKDE().fit(stored).logpdf(stored), expected)
    model = MultivariateKDE().fit(table)
    assert_array_equal(
        model.logpdf(pd.DataFrame({"note": "x", "b": X[:, 1], "a": X[:, 0]})), expected
    )
    assert_array_equal(model.logpdf(X.reshape(10, 20, 2)), expected.reshape(10, 20))
    X[:] = 0
    assert_array_equal(model.logpdf(frames[1]), expected)


def test_bandwidths_are_matched_by_name():
    X = pd.DataFrame(normal(50) * [1, 10], columns=["a", "b"])
    for widths in ({"b": 3, "a": 2}, pd.Series({"b": 3, "a": 2}), (2, 3)):
        assert MultivariateKDE(widths).fit(X).bandwidth_.tolist() == [2, 3]
    assert_allclose(MultivariateKDE(X[["b", "a"]].cov()).fit(X).covariance_, X.cov())
    with pytest.warns(UserWarning, match="only the diagonal"):
        assert MultivariateKDE(X.cov(), diagonal=True).fit(X).covariance_[0, 1] == 0


def test_gaps():
    X = np.ma.masked_greater(normal(100), 2)
    with pytest.warns(UserWarning, match=f"Skipped {X.mask.any(axis=1).sum()} row"):
        model = MultivariateKDE().fit(X)
    complete = np.ma.compress_rows(X)
    assert_array_equal(model.covariance_, MultivariateKDE().fit(complete).covariance_)
    assert_array_equal(model.pdf([[np.nan, 0], [np.inf, 0], [1e308, -1e308]]), [np.nan, 0, 0])
    assert_allclose(model.score(X, sample_weight=np.full(100, 2)), 2 * model.logpdf(complete).sum())


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_and_durations(zone, tmp_path):
    days, start = 20 * normal(300), pd.Timestamp("2024-03-01", tz=zone)
    X = pd.DataFrame({"when": start + pd.to_timedelta(days[:, 0], "D"), "size": days[:, 1]})
    model, in_days = MultivariateKDE().fit(X), MultivariateKDE().fit(days)
    assert_allclose(model.pdf(X) * 86_400, in_days.pdf(days), rtol=1e-5)
    draws = model.sample(5, 0)
    assert abs(pd.Timestamp(draws[0, 0]) - start).days < 99 and (model.pdf(draws) > 0).all()
    assert pd.Timestamp(model.grid(4)[0][0][0]) < X["when"].min()
    assert abs(pd.Timestamp(model.marginal("when").ppf(0.5)) - start).days < 4
    assert_allclose(
        model.conditional({"when": start}).mean(), in_days.conditional({0: 0}).mean(), atol=1e-3
    )
    chosen = MultivariateKDE(
        [pd.Timedelta(days=2), 3], bounds={"when": (X["when"].min(), None)}
    ).fit(X)
    chosen.save(tmp_path / "dates")
    assert kdenb.load(tmp_path / "dates").bandwidth_.tolist() == [2 * 86_400, 3]
    assert_allclose(kdenb.load(tmp_path / "dates").pdf(pl.from_pandas(X)), chosen.pdf(X))
    with pytest.raises(ValueError, match="'when' holds plain numbers"):
        model.pdf(X.assign(when=1.0))
    with pytest.raises(ValueError, match="time zone"):
        model.pdf(X.assign(when=X["when"].dt.tz_localize(None if zone else "UTC")))


FRAME = pd.DataFrame(normal(30), columns=["a", "b"])


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"bandwidth": "isj"}, FRAME, "'auto', 'scott'"),
        ({"bandwidth": 0}, FRAME, "column 'a' must be a positive"),
        ({"bandwidth": None}, FRAME, "must be a positive"),
        ({"bandwidth": np.std}, FRAME, "must be a positive"),
        ({"bandwidth": [1, 2, 3]}, FRAME, "3 widths, but X has 2"),
        ({"bandwidth": {"a": 1}}, FRAME, "no entry for the column.*'b'"),
        ({"bandwidth": [[1, 2], [2, 1]]}, FRAME, "positive definite"),
        ({"bandwidth": [[1, 0], [0.5, 1]]}, FRAME, "symmetric"),
        ({"bandwidth": np.eye(3)}, FRAME, r"shape \(2, 2\)"),
        ({"bounds": (0, 1)}, FRAME, "dict by column"),
        ({"bounds": {"c": (0, 1)}}, FRAME, "'c', but the columns are 'a', 'b'"),
        ({"bounds": {"b": (1, 0)}}, FRAME, "column 'b'.*low < high"),
        ({"bounds": {"b": (0, None)}}, FRAME, "'b' has .* outside its bounds"),
        ({"adaptive": "yes"}, FRAME, "True or False"),
        ({"method": "fft"}, FRAME, "method must be"),
        ({"method": "binned"}, normal(9, 3), "two columns"),
        ({}, FRAME.assign(c="x"), "Column 'c' holds values such as 'x'"),
        ({}, FRAME.assign(b=np.inf), "infinity.*'b'"),
        ({}, FRAME.assign(b=np.nan), "every row has a gap.*'b'"),
        ({}, FRAME[:0], "X is empty"),
        ({}, np.zeros(5), "Reshape"),
        ({}, np.zeros((2, 1000)), "limit is 500.*X.T"),
        ({}, da.zeros((9, 2)), "needs its rows in memory"),
    ],
)
def test_a_bad_fit_is_named_and_loses_nothing(options, X, message):
    model = MultivariateKDE().fit(FRAME)
    before = model.pdf(FRAME)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X)
    assert_array_equal(model.pdf(FRAME), before)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda m: m.pdf(np.zeros((2, 5))), "5 features"),
        (lambda m: m.pdf([1, 2, 3]), r"shape \(m, 2\)"),
        (lambda m: m.pdf(FRAME[["a"]]), "lacks the column.*'b'"),
        (lambda m: m.level(95), "between 0 and 1"),
        (lambda m: m.grid(10**6), "limit is 2,048"),
        (lambda m: m.sample(10**10), "limit is"),
        (lambda m: m.marginal([]), "at least one"),
        (lambda m: m.marginal(["a", 0]), "twice"),
        (lambda m: m.conditional({"a": 0, "b": 0}), "but not all"),
        (lambda m: m.conditional({"a": [1, 2]}), "one finite value"),
        (lambda m: m.conditional({"a": -99}), "outside its bounds"),
        (lambda m: m.fit(FRAME.assign(c=FRAME["a"] ** 2)).plot(), "needs two columns"),
    ],
)
def test_a_bad_request_is_named(request_, message):
    with pytest.raises(ValueError, match=message):
        request_(MultivariateKDE(bounds={"a": (-9, None)}).fit(FRAME))


# Other libraries


def test_scikit_learns_checks():
    quietly(check_estimator, MultivariateKDE())


def test_pipeline_and_grid_search():
    X = pd.DataFrame(normal(300) * [1, 100], columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), MultivariateKDE()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"multivariatekde__bandwidth": [0.01, 0.4, 5]}).fit(X)
    assert search.best_params_ == {"multivariatekde__bandwidth": 0.4}
    assert_allclose(search.score_samples(X).sum(), search.score(X))


def test_dask_is_scored_lazily():
    model, seen = MultivariateKDE().fit(FRAME), []
    frame = dd.from_pandas(FRAME[["b", "a"]], npartitions=3)
    array = da.from_array(FRAME.to_numpy(), chunks=(7, 1))
    watched = array.map_blocks(
        lambda block: seen.append(block.size) or block, meta=np.zeros((0, 0))
    )
    lazy = model.pdf(watched)
    assert not any(seen)
    assert_allclose(lazy.compute(), model.pdf(FRAME))
    assert_allclose(model.score_samples(frame).compute(), model.logpdf(FRAME))
    assert_allclose(model.score(frame), model.score(FRAME))


# Pictures


def test_the_drawn_contours_hold_their_mass(geyser):
    _, ax = plt.subplots()
    ax.set(xlim=(0, 2), ylim=(0, 50))  # what the axes show plays no part
    geyser.plot(ax, masses=(0.8, 0.3), color="red", label="geyser")
    assert_allclose(ax.collections[-1].levels, geyser.level([0.8, 0.3]))
    outline, (low, high) = ax.collections[-1].get_paths()[0].vertices, (1.65, 5.05)
    within = (outline[:, 0] > low) & (outline[:, 0] < high) & (outline[:, 1] > 43)  # of the ends
    assert_allclose(geyser.pdf(outline[within]), geyser.level(0.8), rtol=0.02)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("eruptions", "waiting")
    assert {text.get_text() for text in ax.texts} == {"30%", "80%"}
    assert ax.get_legend_handles_labels()[1] == ["geyser"]


def test_an_outlier_does_not_shrink_the_picture():
    _, ax = plt.subplots()
    MultivariateKDE().fit(np.vstack([normal(500), [1e30, 0]])).plot(ax, points=True, fill=True)
    assert ax.get_xlim()[1] < 6 and len(ax.collections[0].get_offsets()) == 500


def test_pairs():
    X = pd.DataFrame(
        normal(400, 3) + np.repeat([[0], [8]], 200, axis=0), columns=["$5-$10", "b", "c"]
    )
    axes = pairs(X.assign(group=np.repeat(["low", "<b>"], 200), note="x"), "group", fill=False)
    axes[0, 0].figure.canvas.draw()
    assert [ax.get_xlabel() for ax in axes[-1]] == list(X) and not axes[0, 1].get_visible()
    (legend,) = axes[0, 0].figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["<b>", "low"]
    for drawn, handle, centre in zip(axes[2, 1].collections, legend.legend_handles, (8, 0)):
        assert Path(max(drawn.allsegs[0], key=len)).contains_point((centre, centre))
        assert_allclose(drawn.get_edgecolor()[0], plt.matplotlib.colors.to_rgba(handle.get_color()))
    with pytest.raises(ValueError, match="from 2 to 10 columns"):
        pairs(normal(20, 11))
