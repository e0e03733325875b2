"""Promise 1: the fast path stays within its bound of the direct sum, whatever the data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from sklearn.base import clone

from kdenb import KDE
from kdenb.core.kernels import KERNELS, direct_kde

SHAPES = {
    "normal": lambda r, n: r.normal(size=n),
    "outliers": lambda r, n: np.append(r.normal(size=n), [1e5, -1e12]),
    "cauchy": lambda r, n: r.standard_cauchy(n),
    "lognormal": lambda r, n: r.lognormal(0, 3, n),
    "clusters": lambda r, n: r.normal(size=n) + r.choice([0, 1e4, 1e11], n),
    "offset": lambda r, n: 1.7e9 + r.normal(size=n),
    "coarse floats": lambda r, n: 1e15 + 50 * r.normal(size=n),
    "ties": lambda r, n: r.normal(size=n).round(1),
    "fine ties": lambda r, n: r.normal(size=n).round(4),
    "zero-heavy": lambda r, n: np.where(r.random(n) < 0.7, 0.37, r.normal(size=n)),
    "nearly constant": lambda r, n: np.append(np.ones(n), r.normal(size=3)),
    "sorted": lambda r, n: np.sort(r.exponential(size=n)),
    "tiny": lambda r, n: 1e-200 * r.normal(size=n),
    "vast": lambda r, n: 1e200 * r.normal(size=n),
}


def assert_promise(model, data, weights=None):
    rng, h = np.random.default_rng(0), model.bandwidth_
    near = rng.choice(data, 60) + h * rng.normal(size=60) * rng.choice([0.5, 3, 30], 60)
    ends = [
        edge + h * np.array([-1e4, -40, -9, -2, 0, 2, 9, 40, 1e4])
        for edge in (min(data), max(data))
    ]
    points = np.concatenate([near, *ends, np.linspace(min(data), max(data), 23)])
    shares = np.ones(len(data)) / len(data) if weights is None else weights / weights.sum()
    exact = logsumexp(-(((points[:, None] - data) / h) ** 2) / 2 + np.log(shares), axis=1)
    exact -= np.log(2 * np.pi) / 2
    error = abs(model.logpdf(points) + np.log(h) - exact) / np.maximum(1, abs(exact))
    assert error.max() <= 1e-3


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rule", ["auto", "silverman"])
@pytest.mark.parametrize("n", [300, 30_000])
def test_bound_on_awkward_data(shape, rule, n):
    data = SHAPES[shape](np.random.default_rng(1), n)
    assert_promise(KDE(rule, method="binned", textbook=True).fit(data), data)


@given(
    st.sampled_from(list(SHAPES)[:-2]), st.floats(-3, 2), st.integers(1, 9000), st.integers(0, 99)
)
def test_bound_at_any_bandwidth_and_weights(shape, log_h, n, seed):
    rng = np.random.default_rng(seed)
    data = SHAPES[shape](rng, n)
    weights = np.append(5, 10 ** rng.uniform(-12, 2, len(data) - 1))
    assert_promise(KDE(10**log_h, method="binned").fit(data, sample_weight=weights), data, weights)


@pytest.mark.parametrize("shape", ["normal", "cauchy", "zero-heavy", "offset"])
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_bound_after_streaming(shape, order):
    data = SHAPES[shape](np.random.default_rng(2), 40_000)
    model = KDE(textbook=True)
    for batch in np.array_split(np.sort(data) if order == "sorted" else data, 30):
        model.partial_fit(batch)
    assert model.bandwidth_ == pytest.approx(clone(model).fit(data).bandwidth_, rel=5e-3)
    assert_promise(model, data)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("shape", ["normal", "cauchy", "ties", "zero-heavy", "offset"])
def test_stated_bound_for_every_kernel(name, shape):
    rng, h = np.random.default_rng(3), 0.2
    data = SHAPES[shape](rng, 20_000)
    points = rng.choice(data, 300) + h * rng.normal(0, 2, 300)
    exact = direct_kde(points, data, h, KERNELS[name].pdf)
    assert np.allclose(KDE(h, kernel=name, method="exact").fit(data).pdf(points), exact)
    bound = 0.015
    if name == "uniform":  # only values within a step of the window's ends can be miscounted
        bound = (
            np.mean(abs(abs(points[:, None] - data) - h * 3**0.5) < h / 21, axis=1) / 12**0.5
            + 1e-12
        )
    assert np.all(h * abs(KDE(h, kernel=name).fit(data).pdf(points) - exact) <= bound)


def test_a_point_does_not_depend_on_the_others_asked_for():
    model = KDE().fit(np.random.default_rng(4).standard_cauchy(20_000))
    points = np.linspace(-60, 60, 301)
    assert np.allclose(model.logpdf(points), [model.logpdf(p) for p in points], rtol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_bound_on_the_default_curves_own_axis(shape):
    rng = np.random.default_rng(1)
    data = SHAPES[shape](rng, 30_000)
    fitted = KDE().fit(data)._shape
    curve, rest = fitted.smooth, np.sort(data[~np.isin(data, fitted.values)])
    centres = curve.transform.forward(rest).clip(*curve.domain.inside)
    h, shares = curve.widths[0], np.full(len(rest), 1 / len(rest))
    exact = replace(curve, centres=centres, weights=shares, widths=h + 0 * shares, tabulate=False)
    t = rng.choice(centres, 80) + h * rng.normal(size=80) * rng.choice([0.5, 3, 30], 80)
    x = curve.from_scale(np.append(t, centres[[0, -1]]))
    logs = exact.logpdf(x)
    size = abs(logs + np.log(h) + curve.log_stretch(curve.to_scale(x)))
    assert np.max(abs(curve.logpdf(x) - logs) / np.maximum(1, size)) <= 1e-3
