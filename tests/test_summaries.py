"""Tails, moments, modes and regions, against dense grids and closed forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kdenb import KDE, AdaptiveKDE, Histogram, bias_variance, datasets
from kdenb.core.kernels import KERNELS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of edges and piles in the data
ALL = [KDE, AdaptiveKDE, Histogram]
SETTINGS = [
    {},
    {"bounds": (1, None)},
    {"bounds": (1, 6)},
    {"transform": "log"},
    {"transform": "log", "bounds": (1, 6)},
    {"period": (1, 6)},
]


def two_groups(n):
    rng = np.random.default_rng(0)
    return 1 + 5 * np.where(rng.random(n) < 0.6, rng.beta(1, 7, n), rng.beta(9, 3, n))


def slices(model, count=20_000):
    """The middle, length and mass of thin slices that cover the estimate."""
    low, high = model.ppf([1e-9, 1 - 1e-9])
    edges = np.linspace(low, high, count + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    return middles, edges[1] - edges[0], model.pdf(middles) * (edges[1] - edges[0])


def inside(region, x):
    start, end = region.T[:, :, None]
    return np.where(start <= end, (x >= start) & (x <= end), (x >= start) | (x <= end)).any(axis=0)


def check_against_slices(model, periodic=False):
    x, length, mass = slices(model)
    assert_allclose(model.sf(x[::400]), 1 - model.cdf(x[::400]), atol=1e-9)
    if not periodic:
        mean = mass @ x
        assert_allclose([model.mean(), model.std()], [mean, np.sqrt(mass @ (x - mean) ** 2)], 2e-3)
    assert model.pdf(model.modes()[0]) >= mass.max() / length * (1 - 2e-3)
    assert np.all(np.diff(model.logpdf(model.modes(None))) <= 2e-3)
    for share in (0.3, 0.9):
        region = model.hdi(share)
        wraps = region[:, 0] > region[:, 1]
        assert np.diff(model.cdf(region)).sum() + wraps.sum() == pytest.approx(share, abs=1e-6)
        fewest = np.searchsorted(np.cumsum(np.sort(mass)[::-1]), share)
        assert inside(region, x).sum() == pytest.approx(fewest, rel=5e-3, abs=2 * len(region))


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel(kernel, settings):
    model = KDE(0.15, kernel=kernel, **settings).fit(two_groups(30))
    check_against_slices(model, "period" in settings)


@pytest.mark.parametrize(
    "model",
    [
        *(KDE(**settings) for settings in SETTINGS),
        AdaptiveKDE(),
        AdaptiveKDE(bounds=(1, 6)),
        Histogram(),
        Histogram([1, 1.5, 3, 5.5, 6]),
    ],
    ids=repr,
)
def test_every_estimator_on_a_large_sample(model):
    check_against_slices(model.fit(two_groups(10_000)), model._period is not None)


@pytest.mark.parametrize("n", [50, 20_000])
@pytest.mark.parametrize("bounds", [None, (-50, None), (-50, 50)])
def test_far_tails_keep_their_digits(n, bounds):
    data, x = np.random.default_rng(1).normal(size=n), np.array([2, 5, 7, 10, 20])
    model = KDE(0.5, bounds=bounds).fit(data)
    for sign, tail in ((1, model.sf), (-1, model.cdf)):
        exact = special.logsumexp(special.log_ndtr((sign * data - x[:, None]) / 0.5), axis=1)
        assert_allclose(np.log(tail(sign * x)), exact - np.log(n), rtol=1e-9 if n == 50 else 1e-3)


def test_tails_at_the_ends():
    for make in ALL:
        assert_allclose(make().fit(two_groups(99)).sf([-np.inf, np.nan, np.inf]), [1, np.nan, 0])
    rare = Histogram([0, 1, 2]).fit([0.5, 1.5], sample_weight=[1, 1e-30])
    assert rare.sf(1.5) == pytest.approx(0.5e-30, rel=1e-12, abs=0)
    assert_allclose(KDE(1, transform="log").fit([1]).sf([-1, 1e9]), stats.lognorm(1).sf([-1, 1e9]))


def test_closed_forms():
    half = KDE(2, bounds=(0, None)).fit([0])
    assert_allclose([half.mean(), half.std() ** 2], stats.halfnorm(scale=2).stats())
    assert half.modes().tolist() == [0]
    assert_allclose(half.hdi(0.9), [[0, stats.halfnorm(scale=2).ppf(0.9)]], atol=1e-6)
    assert_allclose(KDE(3, transform="log").fit([1]).modes(), [np.exp(-9)], rtol=1e-5)
    for h in (0.5, 0.8, 1.5):  # the variance, and then the mean, become infinite
        model, c = KDE(h, kernel="laplace", transform="log").fit([1]), np.sqrt(2) / h
        mean = c**2 / (c**2 - 1) if c > 1 else np.inf
        variance = c**2 / (c**2 - 4) - mean**2 if c > 2 else np.inf
        assert_allclose([model.mean(), model.std() ** 2], [mean, variance])


def test_flat_tops_and_close_peaks():
    assert_allclose(KDE(1, kernel="uniform").fit([0, 1]).modes(), [0.5], atol=1e-6)
    assert (
        len(KDE(1).fit([0, 1.95]).modes(None)) == 1 and len(KDE(1).fit([0, 2.05]).modes(None)) == 2
    )
    flat = KDE(50, bounds=(0, 1)).fit([0.2, 0.3])
    assert flat.modes().tolist() == [0.5] and np.ptp(flat.hdi(0.4)) == pytest.approx(0.4)
    assert len(KDE(30).fit(np.arange(20_000.0)).modes(None)) == 1  # binning makes no ripples


@pytest.mark.parametrize("make", ALL)
def test_an_outlier_moves_no_region(make):
    z = np.random.default_rng(2).normal(size=2000)
    model = make().fit(np.append(z, [1e9, -3.4e38]))
    assert_allclose(model.hdi(0.8)[[0, -1], [0, 1]], [-1.28, 1.28], atol=0.2)
    assert abs(model.modes()[0]) < 0.5


@given(
    st.lists(st.integers(-20, 20), min_size=1, max_size=8),
    st.sampled_from([1e-150, 1e-3, 1e150]),
    st.floats(0.05, 0.99),
)
def test_summaries_follow_the_units(data, unit, mass):
    plain, scaled = KDE(1.3).fit(data), KDE(1.3 * unit).fit(np.multiply(data, unit))
    assert_allclose(
        [scaled.mean() / unit, scaled.std() / unit], [plain.mean(), plain.std()], 0, 1e-9
    )
    assert_allclose(np.sort(scaled.modes(None)) / unit, np.sort(plain.modes(None)), atol=1e-4)
    assert np.diff(scaled.hdi(mass)).sum() / unit == pytest.approx(np.diff(plain.hdi(mass)).sum())


@pytest.mark.parametrize("mass", [0, 1, 95, np.nan, "most", True])
def test_a_bad_mass_is_named(mass):
    with pytest.raises(ValueError, match="mass must lie between 0 and 1"):
        KDE(1).fit([0]).hdi(mass)


@pytest.mark.parametrize("unit", [1e-4, 200])
def test_a_logged_band_follows_the_units(unit):
    data, x = np.random.default_rng(0).lognormal(size=1000), np.array([-1, 0, 0.2, 1, 30, np.nan])
    plain, scaled = (KDE(0.3, transform="log").fit(c * data).band(c * x) for c in (1, unit))
    assert_allclose(np.multiply(scaled, unit), plain)


def test_a_pipeline_can_set_its_output():
    frame = pd.DataFrame({"size": two_groups(200)})
    pipeline = make_pipeline(StandardScaler(), KDE(0.3)).set_output(transform="pandas")
    scaled = stats.zscore(frame.to_numpy())
    assert clone(pipeline).fit(frame).score(frame) == pytest.approx(
        KDE(0.3).fit(scaled).score(scaled)
    )
    model = clone(KDE().set_params(transform="log").set_output(transform="pandas"))
    assert model.transform == model.get_params()["transform"] == "log"


@pytest.mark.parametrize("method", ["exact", "asymptotic", "simulated"])
def test_a_list_of_bandwidths_equals_one_at_a_time(method):
    options = {"method": method, "x": [0, 1], "n_simulations": 5}
    listed = bias_variance("bimodal", 50, [0.2, 0.5], **options)
    singles = [bias_variance(datasets.marron_wand(6), 50, h, **options) for h in (0.2, 0.5)]
    assert_allclose(listed.mise, [single.mise for single in singles])
    assert_allclose([one.mse for one in listed], [single.mse for single in singles])


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"density": "clow"}, "'Claw'"),
        ({"bandwidth": []}, "empty"),
        ({"bandwidth": [0.1, -1]}, "positive"),
        ({"bandwidth": [0.1], "estimator": Histogram()}, "list of bandwidths"),
    ],
)
def test_a_bad_study_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bias_variance(**{"density": "claw", "n": 10} | arguments)
