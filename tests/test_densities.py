"""The density estimators: awkward inputs, rules, and methods that agree with each other."""

import pickle
import warnings
from contextlib import nullcontext

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from kdenb import KDE, AdaptiveKDE, Histogram, effective_weights
from kdenb.core.kernels import KERNELS
from kdenb.density.bandwidth.selection import RULES

z = np.random.default_rng(0).normal(size=1000)
ALL = [KDE, AdaptiveKDE, Histogram]


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize("data", [[5, 5, 5], [5]])
def test_a_few_equal_values_give_a_bump(make, data):
    with pytest.warns(UserWarning, match=r"(bandwidth of|width) \d") as caught:
        model = make().fit(data)
    x = np.linspace(-5, 15, 200_001)
    assert len(caught) == 1 and np.trapezoid(model.pdf(x), x) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("make", ALL)
def test_many_equal_values_are_a_mass(make):
    assert np.ptp(make().fit(np.full(9000, 5.0)).cdf([5 - 1e-9, 5])) > 0.999


@pytest.mark.parametrize("sample", ["precip", "galaxies", "rivers", "lake_huron"])
def test_rules_match_r(r_values, sample):
    values = r_values["bandwidths"][sample]
    # R's bw.ucv divides by n² where the textbook has n(n − 1).
    for rule, tolerance in {
        "silverman": 1e-12,
        "scott": 1e-12,
        "sheather-jones": 2e-3,
        "lscv": 0.02,
    }.items():
        assert KDE(rule).fit(values["x"]).bandwidth_ == pytest.approx(values[rule], rel=tolerance)


def test_small_samples():
    assert KDE("silverman").fit([3, 3, 3, 3, 9]).bandwidth_ == pytest.approx(1.750, abs=1e-3)
    with pytest.warns(UserWarning, match="fell back"):
        assert KDE("isj").fit([10, 20, 40]).bandwidth_ > 0
    assert KDE(1).fit([0, 1]).logpdf(100) == pytest.approx(-4902.112086, abs=1e-6)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(
        st.integers(-9, 9) | st.floats(-1e6, 1e6).map(lambda v: round(v, 6)),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from([*RULES, None]),
)
def test_any_small_sample_gives_a_density(data, rule):
    model = (KDE(rule) if rule else AdaptiveKDE()).fit(data)
    assert 0 < model.bandwidth_ < np.inf and np.isfinite(model.logpdf(data)).all()
    assert_allclose(model.cdf([-np.inf, np.inf]), [0, 1])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("n", [1000, 20_000])
def test_rules_follow_the_units(rule, n):
    data = np.random.default_rng(0).normal(size=n)
    width = KDE(rule).fit(data).bandwidth_
    tolerance = 1e-6 if n == 1000 else 0.02
    for a in (1e-6, 1e6):
        assert KDE(rule).fit(a * data).bandwidth_ == pytest.approx(a * width, rel=tolerance)
    assert KDE(rule).fit(1.7e9 + data).bandwidth_ == pytest.approx(width, rel=0.02)
    assert KDE(f"0.5*{rule}").fit(data).bandwidth_ == pytest.approx(width / 2, rel=0.02)


@pytest.mark.filterwarnings("ignore:The data has ties")
@pytest.mark.parametrize("model", [*map(KDE, RULES), KDE(np.std), AdaptiveKDE(), Histogram()])
def test_weights_count_repeats(model):
    repeats = np.random.default_rng(1).integers(0, 4, 200)
    weighted = clone(model).fit(z[:200], sample_weight=repeats).pdf(z)
    assert_allclose(weighted, clone(model).fit(z[:200].repeat(repeats)).pdf(z))


@pytest.mark.parametrize(
    "truth", [stats.cauchy(), stats.lognorm(1), stats.gumbel_l()], ids=lambda d: d.dist.name
)
@pytest.mark.parametrize("outliers", [[], [1e4, -1e7]], ids=["clean", "outliers"])
def test_adaptive_beats_a_fixed_bandwidth(truth, outliers):
    x = truth.ppf(np.linspace(1e-3, 1 - 1e-3, 2000))
    samples = [np.append(truth.rvs(1000, random_state=seed), outliers) for seed in range(8)]
    fixed, adaptive = (
        sum(np.trapezoid((model.fit(s).pdf(x) - truth.pdf(x)) ** 2, x) for s in samples)
        for model in (KDE(textbook=True), AdaptiveKDE())
    )
    assert adaptive < 0.9 * fixed


def test_adaptive_keeps_a_repeated_value_wide():
    data = np.append(np.ones(500), [-40, 30, 90])
    assert AdaptiveKDE().fit(data).pdf(1) < 10 * KDE().fit(data).pdf(1)


def test_rounded_data():
    assert KDE("isj").fit(z).bandwidth_ == pytest.approx(0.28, abs=0.01)
    assert KDE().fit(np.round(3 * z)).bandwidth_ == pytest.approx(0.8, abs=0.08)
    many = np.random.default_rng(0).normal(size=10**6)
    assert KDE().fit(np.round(3 * many)).bandwidth_ >= 0.5
    assert KDE().fit(np.round(3000 * many)).bandwidth_ == pytest.approx(
        3000 * KDE().fit(many).bandwidth_, rel=0.02
    )
    heaped = np.where(many > 0, 5 * np.round(8 + 2 * many[::-1]), np.round(40 + 10 * many[::-1]))
    assert KDE(resolution=5).fit(heaped).bandwidth_ >= 2.5
    for rule in ("lscv", "mlcv"):
        with pytest.warns(UserWarning, match="ties"):
            assert KDE(rule).fit(np.repeat([1, 2, 3, 4], 5)).bandwidth_ >= 0.5


@pytest.mark.parametrize("make", ALL)
def test_an_outlier_spoils_nothing(make):
    model = make().fit(np.append(z, 1e5))
    assert model.pdf(0) == pytest.approx(0.39, abs=0.05)
    x, density = model.grid(1024)
    assert np.all(np.diff(x) > 0) and density.min() >= 0 and np.sum(abs(x) < 4) > 700
    assert np.trapezoid(density, x) == pytest.approx(1, abs=0.02)
    assert np.ptp(model.plot().get_xlim()) < 12


def test_survey_weights():
    rng = np.random.default_rng(2)
    age, weights = (
        (17 + rng.gamma(3, 7, 30_000)).round(),
        rng.integers(10**4, 10**6, 30_000, np.int32),
    )
    with pytest.warns(UserWarning, match="effective_weights"):
        KDE().fit(age, sample_weight=weights)
    density = KDE().fit(age, sample_weight=effective_weights(weights)).pdf(np.linspace(17, 60, 500))
    assert np.sum(np.diff(np.sign(np.diff(density))) < 0) <= 3


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("transform", [None, "log"])
@pytest.mark.parametrize("bounds", [None, (1, None), (None, 4), (1, 4)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_methods_agree(kernel, bounds, transform, n):
    rng = np.random.default_rng(3)
    data, weights = 1 + 3 * rng.beta(1, 1.5, n), rng.uniform(0.2, 3, n)
    model = KDE(0.3, kernel=kernel, bounds=bounds, transform=transform).fit(
        data, sample_weight=weights
    )
    x, density = model.grid(1500)
    assert_allclose(integrate.cumulative_trapezoid(density, x), model.cdf(x[1:]), atol=2e-3)
    q = np.array([0, 1e-4, 0.3, 0.9, 1])
    assert_allclose(model.cdf(model.ppf(q)), q, atol=1e-8)
    assert stats.kstest(model.sample(1000, 0), model.cdf).pvalue > 1e-4
    low, high = model.band(x[::50])
    assert np.all((low >= 0) & (low <= density[::50]) & (density[::50] <= high))


@pytest.mark.parametrize(
    "model",
    [
        KDE(bounds=(0, 1)),
        KDE(50, bounds=(0, 1)),
        KDE("lscv", bounds=(0, 1)),
        KDE("mlcv", bounds=(0, 1)),
        AdaptiveKDE(bounds=(0, 1)),
    ],
    ids=repr,
)
def test_two_bounds(model):
    model.fit((np.arange(1000) + 0.5) / 1000)
    assert_allclose(model.pdf([-0.01, 0, 0.5, 1, 1.01]), [0, 1, 1, 1, 0], atol=0.03)
    assert_allclose(model.ppf([0, 0.25, 1]), [0, 0.25, 1], atol=0.01)
    assert stats.kstest(model.sample(2000, 0), "uniform").pvalue > 1e-3


def test_band_covers_at_a_bound():
    rng = np.random.default_rng(4)
    bands = np.array(
        [KDE(0.05, bounds=(0, 1)).fit(rng.random(200)).band([0, 0.5]) for _ in range(500)]
    )
    assert_allclose(((bands[:, 0] <= 1) & (bands[:, 1] >= 1)).mean(axis=0), 0.95, atol=0.03)


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize(
    "data, weights, cause",
    [
        ([1, np.inf], None, "infinity"),
        ([], None, "no values"),
        ([np.nan], None, "only NaN"),
        ([1, 2], [1, -1], "negative"),
        ([1, 2], [1], "one weight per row"),
        ([1, 2], [0, 0], "zero weight"),
        (np.ones((4, 2)), None, "one column"),
        (["a", "b"], None, "real numbers"),
    ],
)
def test_bad_samples_are_named(make, data, weights, cause):
    with pytest.raises(ValueError, match=cause):
        make().fit(data, sample_weight=weights)


@pytest.mark.parametrize(
    "model, cause",
    [
        (KDE(0), "bandwidth"),
        (KDE("silvermann"), "'silverman'"),
        (KDE(lambda x: -1), "function's result"),
        (KDE(kernel="box"), "'uniform'"),
        (KDE(bounds=(0, None)), "outside bounds"),
        (KDE(bounds=3), "low, high"),
        (KDE(transform="log"), "positive values"),
        (KDE(resolution=-1), "resolution"),
        (KDE(method="fft"), "method"),
        (Histogram(0), "bins"),
        (Histogram([1, 0]), "increasing"),
        (Histogram([0, 1]), "outside the edges"),
    ],
)
def test_bad_settings_are_named(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(z)


@pytest.mark.parametrize("make", ALL)
def test_input_forms_and_shapes(make):
    expected, frozen = make().fit(z).pdf(0), z.copy()
    frozen.flags.writeable = False
    for data in (frozen, list(z), z[:, None], pd.Series(z), pd.DataFrame(z), pl.Series(z)):
        assert make().fit(data).pdf(0) == expected
    with pytest.warns(UserWarning, match="Skipped 2 missing"):
        model = make().fit(pd.Series([*z, None, None], dtype="Float64"))
    assert model.pdf(0) == expected and np.isnan(model.cdf(np.nan))
    for method in (model.pdf, model.logpdf, model.cdf, model.ppf):
        assert method(np.full((2, 3), 0.5)).shape == (2, 3) and method([]).shape == (0,)
    assert model.score(z) == pytest.approx(model.score_samples(z[:, None]).sum())
    assert pickle.loads(pickle.dumps(model)).pdf(0) == expected
    with pytest.raises(NotFittedError):
        clone(model).pdf(0)


def test_grid_search():
    assert GridSearchCV(KDE(), {"bandwidth": [0.01, 0.3, 3]}).fit(z).best_params_ == {
        "bandwidth": 0.3
    }


@pytest.mark.parametrize("bins", [7, "sturges", "sqrt", "fd", "scott"])
def test_histogram_matches_numpy(bins):
    heights, edges = np.histogram(z, bins, density=True)
    model = Histogram(bins).fit(z)
    assert_allclose(model.edges_, edges)
    assert_allclose(model.pdf(edges[:-1]), heights)


def test_single_rows_equal_one_fit_and_a_bad_batch_changes_nothing():
    model = KDE(bounds=(-9, 9))
    with warnings.catch_warnings(action="error"):
        for value in z[:300]:
            model.partial_fit([value])
    with pytest.raises(ValueError, match="outside bounds"):
        model.partial_fit([0, 10])
    assert_allclose(model.pdf(z), KDE(bounds=(-9, 9)).fit(z[:300]).pdf(z))
    with pytest.raises(ValueError, match="bounds="):
        model.merge(KDE().fit(z))


def test_a_stream_warns_once_when_its_lattice_is_too_coarse():
    rng = np.random.default_rng(5)
    model = KDE("silverman").partial_fit(rng.normal(0, 1000, 6000))
    with pytest.warns(UserWarning, match="finer lattice") as caught:
        for _ in range(4):
            model.partial_fit(rng.normal(size=20_000))
    assert len(caught) == 1


@pytest.mark.parametrize("rule", ["auto", "isj", "lscv", "mlcv"])
def test_copied_rows_do_not_make_a_comb(rule):
    width = KDE(rule).fit(z).bandwidth_
    with nullcontext() if rule == "auto" else pytest.warns(UserWarning, match="ties"):
        assert KDE(rule).fit(z.repeat(4)).bandwidth_ == pytest.approx(width, rel=0.01)
    weights = effective_weights(np.random.default_rng(0).lognormal(0, 0.7, 1000))
    assert KDE(rule).fit(z, sample_weight=weights).bandwidth_ > width / 2
