"""The likelihood families on tied, skewed and noisy columns, and what they say matters."""

import datetime as dt
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit, logsumexp
from test_naive_bayes import COUNTS, NUMERIC, blobs, both

from kdenb import KDE, Histogram, NaiveBayes, NaiveBayesCV, load
from kdenb.classify.model import read_batch
from kdenb.data.tables import read_table


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "likelihood", [*NUMERIC, *COUNTS[:3], pytest.param(stats.norm, id="norm"), None], ids=str
)
@pytest.mark.parametrize("n", [150, 40_000])
@pytest.mark.parametrize("shift", [0, 100])
def test_row_sums_are_a_constant_column(likelihood, n, shift):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    sums = np.where(y, *(rng.dirichlet(np.ones(k), n).sum(axis=1) for k in (3, 30))) * (1 + shift)
    assert len(np.unique(sums)) > 2
    model = NaiveBayesCV() if likelihood is None else NaiveBayes(likelihood)
    assert_allclose(model.fit(sums[:, None], y).predict_proba(sums[:99, None]), 0.5, atol=1e-6)


@both
@pytest.mark.parametrize("n", [200, 4000, 60_000])
@pytest.mark.parametrize("stored, asked", [(float, np.float32), (np.float32, float)])
def test_a_point_mass_is_the_same_in_float32(make, n, stored, asked):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    x = np.where(rng.random(n) < np.where(y, 0.7, 0.05), 0.1, rng.random(n))
    model = make().fit(x.astype(stored)[:, None], y)
    same, other, beside = (np.full((99, 1), v) for v in (stored(0.1), asked(0.1), 0.1001))
    assert_allclose(model.predict_proba(other), model.predict_proba(same), atol=1e-5)
    assert model.predict_proba(other)[0, 1] > 0.85 and model.predict_proba(beside)[0, 1] < 0.6


@pytest.mark.parametrize("n", [200, 3000, 50_000])
@pytest.mark.parametrize("likelihood", ["auto", "kde"])
def test_a_difference_of_rounded_readings_is_rounded(n, likelihood):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    before = rng.normal(30, 5, n).round(1)
    change = (before + 0.3 + rng.normal(0, 0.04 + 0.2 * y, n)).round(1) - before
    noisy, clean = (NaiveBayes(likelihood).fit(x[:, None], y) for x in (change, change.round(1)))
    expected = clean.predict_proba(change.round(1)[:, None])
    assert_allclose(noisy.predict_proba(change[:, None]), expected, atol=2e-3)


@pytest.mark.parametrize("n", [5000, 100_000])
def test_heaps_do_not_make_a_comb(n):
    rng, y = np.random.default_rng(0), np.arange(n) % 10 == 0
    hours = rng.normal(40 + 5 * y, 10)
    X = np.where(rng.random(n) < 0.6, 5 * (hours / 5).round(), hours.round())[:, None]
    curve = NaiveBayes().fit(X, y).predict_proba(np.arange(25, 60)[:, None])[:, 1]
    assert abs(np.diff(curve)).sum() < 1.1 * (curve[-1] - curve[0])


@pytest.mark.parametrize("rows", [100, 5000, 20_000])
@pytest.mark.parametrize("heavy", [(500, 10_000), (1, 30_000)])
def test_a_heavy_row_is_so_many_repeats(rows, heavy):
    rng, y = np.random.default_rng(0), np.append(np.arange(2 * rows) % 2, [0, 1])
    X = np.append(rng.normal(10, 1, 2 * rows), [9.99, 9.99])[:, None]
    weights, new = np.append(np.ones(2 * rows, int), heavy), [[9.9], [9.99], [11]]
    repeated = NaiveBayes().fit(np.repeat(X, weights, axis=0), np.repeat(y, weights))
    weighted = NaiveBayes().fit(X, y, sample_weight=weights)
    assert_allclose(weighted.predict_proba(new), repeated.predict_proba(new), atol=2e-3)


@pytest.mark.filterwarnings("ignore:sample_weight")
@both
def test_light_weights_do_not_make_text_an_identifier(make):
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    X = {"town": [f"town {i}" for i in 2 * rng.integers(25, size=2000) + y]}
    model = make().fit(X, y, sample_weight=np.full(2000, 0.02))
    assert model.likelihoods_ == {"town": "categorical"}


@pytest.mark.parametrize("weighted", [False, True])
def test_scipy_distributions_are_fitted(weighted):
    X, y = blobs(300, p=2)
    weights = np.random.default_rng(0).uniform(0.5, 2, 300) if weighted else None
    ours, expected = (NaiveBayes(name).fit(X, y, weights) for name in (stats.norm, "gaussian"))
    assert_allclose(ours.predict_proba(X), expected.predict_proba(X), atol=1e-6)
    laplace = NaiveBayes(stats.laplace).fit(X, y).distribution(1, 2)
    assert_allclose(laplace.median(), np.median(X[y == 2, 1]))


def rising_once(n, seed, sigma=1.0):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, sigma, n)
    return x[:, None], rng.random(n) < 0.1 + 0.6 * expit(3.5 * np.log(x) / sigma - 3)


@both
@pytest.mark.parametrize("n, seed", [(1000, 0), (5000, 1), (5000, 2), (40_000, 3)])
def test_curves_are_steady_in_sparse_tails(make, n, seed):
    X, y = rising_once(n, seed)
    grid = np.geomspace(*np.quantile(X, [0.001, 0.999]), 1000)[:, None]
    curve = make().fit(X, y).predict_proba(grid)[:, 1]
    assert 0.5 < abs(np.diff(curve)).sum() <= 1.5


@pytest.mark.parametrize("n", [200, 3000, 50_000])
def test_a_distribution_on_the_axis_is_a_whole_kde(n, tmp_path):
    X, y = rising_once(n, 0)
    model = NaiveBayes().fit(X, y)
    kde, x = model.distribution(0, False), np.quantile(X, [0.1, 0.5, 0.8])
    assert isinstance(kde, KDE)
    used = np.exp(model.explain(x[:, None]).contributions[:, 0, 0])
    assert_allclose(kde.pdf(x), used, rtol=3e-3)
    grid, density = kde.grid(5000)
    assert_allclose(np.trapezoid(density, grid), 1, rtol=1e-3)
    assert_allclose(kde.mean(), np.trapezoid(grid * density, grid), rtol=2e-3)
    assert_allclose(kde.cdf(kde.ppf([0.1, 0.9])), [0.1, 0.9])
    assert_allclose(np.diff(kde.cdf(kde.hdi(0.8))).sum(), 0.8, atol=1e-3)
    assert stats.kstest(kde.sample(2000, 0), kde.cdf).pvalue > 0.01
    low, high = kde.band(x)
    assert np.all((low < kde.pdf(x)) & (kde.pdf(x) < high))
    assert_allclose(
        NaiveBayes().fit(60 * X, y).distribution(0, False).bandwidth_,
        60 * kde.bandwidth_,
        rtol=0.01,
    )
    kde.save(tmp_path / "one.kdenb")
    assert_array_equal(load(tmp_path / "one.kdenb").pdf(x), kde.pdf(x))


def test_a_numeric_bandwidth_keeps_the_plain_axis():
    X, y = rising_once(200, 0)
    kde, x = NaiveBayes(bandwidth=0.3).fit(X, y).distribution(0, True), np.linspace(0, 9, 7)
    assert_allclose(kde.pdf(x), stats.norm.pdf(x[:, None], X[y, 0], 0.3).mean(axis=1))


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "rounded": lambda rng, n: rng.exponential(3, n).round(),
    "zeros": lambda rng, n: rng.lognormal(0, 2, n) * (rng.random(n) < 0.4),
    "far apart": lambda rng, n: rng.normal(size=n) + 1e6 * (rng.random(n) < 0.1),
    "wild": lambda rng, n: np.append(-3e38, rng.normal(1e9, 1, n - 1)),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.5, np.nan, rng.random(n)),
}


def untidy(seed, n):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, n, p=[0.7, 0.27, 0.03])
    return np.column_stack([make(rng, n) * (1 + y) for make in SHAPES.values()]), y


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([300, 1500]), st.sampled_from(["silverman", 0.05]))
def test_textbook_columns_keep_the_density_promise(seed, n, bandwidth):
    (X, y), new = untidy(seed, n), untidy(seed + 1, 40)[0]
    model = NaiveBayes("kde", bandwidth=bandwidth).fit(X, y)
    cells, widths = model.explain(new).contributions, model.summary()["bandwidth"]
    for j, k in np.ndindex(cells.shape[1:]):
        own, known, h = X[(y == k) & ~np.isnan(X[:, j]), j], ~np.isnan(new[:, j]), widths[j][k]
        if len(own):
            terms = stats.norm.logpdf(new[known, j, None], own, h)
            exact = logsumexp(terms, axis=1) - np.log(len(own))
            allowed = 1e-3 * np.maximum(1, abs(exact + np.log(h)))
            assert np.all(abs(cells[known, j, k] - exact) <= allowed)


@pytest.mark.parametrize("likelihood", ["auto", "kde", KDE(kernel="biweight")], ids=str)
def test_an_answer_does_not_depend_on_the_other_rows(likelihood):
    (X, y), new = untidy(0, 3000), untidy(1, 9000)[0][1:]
    model = NaiveBayes(likelihood).fit(X, y)
    fresh = pickle.loads(pickle.dumps(model))
    alone = np.vstack([fresh.predict_joint_log_proba(row[None]) for row in new[:30]])
    assert_allclose(model.predict_joint_log_proba(new)[:30], alone, rtol=1e-12)


def test_one_row_of_a_wide_table_needs_little_memory():
    X, y = np.random.default_rng(0).lognormal(size=(400, 1500)), np.arange(400) % 5
    model = NaiveBayes().fit(X, y)
    tracemalloc.start()
    model.predict_proba(X[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize("n", [60, 2000, 40_000])
@pytest.mark.parametrize("likelihood", ["auto", "kde"])
def test_leaving_out_a_heavy_row_leaves_nothing_of_it(n, likelihood):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X, weights = np.append(12.3, rng.normal(size=n - 1))[:, None], np.append(7.5, np.ones(n - 1))
    X[1] = 30  # so that the heavy row stands in a gap, and is not the edge of the data
    make = NaiveBayes(likelihood, bandwidth=0.4)
    part = make.fit(X, y, sample_weight=weights)._model.parts[0]
    held_out = part.left_out(read_batch(read_table(X), y, weights))[0, 0]
    refitted = make.fit(X[1:], y[1:]).explain(X[:1]).contributions[0, 0]
    if likelihood == "kde":
        assert_allclose(held_out, refitted, rtol=1e-3)
    else:  # the floor keeps its centre and scale, so only the odds are the same
        assert_allclose(np.diff(held_out), np.diff(refitted), atol=1e-6)


def signal_and_noise(n=3000):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    shared = rng.normal(size=n)
    return pd.DataFrame(
        {
            "signal": y + shared + rng.normal(0, 0.3, n),
            "corrector": shared,
            "noise": rng.lognormal(size=n),
            "text": [f"word {i}" for i in rng.integers(n // 6, size=n)],
            "rare": np.where(rng.random(n) < 0.95, np.nan, y + rng.normal(size=n)),
        }
    ), y


@both
def test_importances_are_near_zero_for_noise(make):
    X, y = signal_and_noise()
    model = make().fit(X, y)
    found = dict(zip(X, model.feature_importances_))
    assert max(found["noise"], found["text"]) < 0.03 * found["signal"]
    assert found["rare"] < 0.15 * found["signal"] and min(found.values()) >= 0
    assert (found["corrector"] > 0.2 * found["signal"]) == (make is NaiveBayesCV)
    assert_allclose(model.summary()["mean_evidence"], model.feature_importances_)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("likelihood", [*NUMERIC, *COUNTS], ids=str)
def test_every_family_ranks_a_signal_above_noise(likelihood):
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    X = rng.poisson(np.column_stack([0.5 + 2 * y, 2.5 - 2 * y, np.full(4000, 1.5)]))
    found = NaiveBayes(likelihood).fit(X + (likelihood not in COUNTS), y).feature_importances_
    assert found[2] < 0.03 * found[:2].min()


@pytest.mark.parametrize("n", [400, 40_000])
def test_a_periodic_column_wraps_round(n, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(n) % 2
    X = rng.normal(12 * y, 3)[:, None]  # some are below 0
    model = NaiveBayes(KDE(period=24))
    for rows in np.array_split(np.arange(n), 2):
        model.partial_fit(X[rows], y[rows])
    new = np.array([[0.0], [5.5], [23.5]])
    alone = KDE(model.distribution(0, 0).bandwidth_, period=24, method="exact").fit(X[y == 0])
    assert_allclose(model.explain(new).contributions[:, 0, 0], alone.logpdf(new[:, 0]), atol=2e-3)
    model.save(tmp_path / "clock.kdenb")
    assert_allclose(
        load(tmp_path / "clock.kdenb").predict_proba(new + 48), model.predict_proba(new)
    )


@both
def test_dates_take_bounds_periods_and_bins(make):
    rng, y, start = np.random.default_rng(0), np.arange(600) % 2, np.datetime64("2024-01-01")
    hours = 24 * rng.integers(90, size=600) + rng.normal(12 * y, 2) % 24
    X = {"when": start + (3600 * hours).astype("m8[s]")}
    assert make({"when": KDE(period=dt.timedelta(days=1))}).fit(X, y).score(X, y) > 0.95
    bounded = make({"when": KDE(bounds=(start, None))}).fit(X, y).distribution("when", 0)
    first = (start - np.datetime64(0, "s")).astype(float)
    assert bounded.cdf(first) == 0 and bounded.pdf(first) * 86_400 == pytest.approx(1 / 90, rel=0.3)
    weeks = start + np.arange(0, 98, 7)
    assert len(make({"when": Histogram(weeks)}).fit(X, y).distribution("when", 0).edges_) == 14
    with pytest.raises(ValueError, match=r"'when'.*2024-02-01"):
        make({"when": KDE(bounds=(np.datetime64("2024-02-01"), None))}).fit(X, y)
