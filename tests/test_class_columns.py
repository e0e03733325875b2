"""What a classifier keeps of its columns, and what it says at and beyond their ends."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp
from sklearn.datasets import load_iris

from kdenb import KDE, AdaptiveKDE, Histogram, NaiveBayes, NaiveBayesCV, SemiNaiveBayes, load
from kdenb.core.kernel_sum import FINENESS, SPLINE_FINENESS, KernelSums
from kdenb.core.kernels import GAUSSIAN
from kdenb.core.samples import end_to_end, pool, sort_columns
from kdenb.core.spread import sample_quantiles


def test_a_narrow_rounded_class_keeps_a_narrow_bandwidth():
    X, y = load_iris(return_X_y=True)
    model = NaiveBayes().fit(X[:, 3:], y)
    assert 0.05 <= model.distribution(0, 0).bandwidth_ < 0.15
    assert model.predict_proba([[1.0]])[0, 0] < 0.01


def two_bells(n):
    y = np.arange(n) % 2
    return np.random.default_rng(0).normal(20 + 5 * y, 1 + y)[:, None], y


HOLDING = {
    "auto": NaiveBayes(),
    "a number": NaiveBayes(bandwidth=0.4),
    "a kernel that ends": NaiveBayes(kernel="epanechnikov"),
    "KDE": NaiveBayes(KDE()),
    "bounded": NaiveBayes(KDE(bounds=(0, None))),
    "logged": NaiveBayes(KDE(transform="log")),
    "default curve": NaiveBayes(KDE(textbook=False)),
    "adaptive": NaiveBayes(AdaptiveKDE()),
    "cross-validated": NaiveBayesCV(["auto"]),
    "cross-validated textbook": NaiveBayesCV(["kde"]),
    "semi-naive": SemiNaiveBayes(),
}


@pytest.mark.parametrize(
    "name, n",
    [*((name, 600) for name in HOLDING), ("auto", 100), ("auto", 40_000), ("KDE", 40_000)],
)
def test_the_vote_at_the_edge_holds_beyond_it(name, n):
    X, y = two_bells(n)
    model = HOLDING[name].fit(X, y)
    above = model.predict_proba(X.max() + np.array([[0], [0.5], [4], [12], [1e9]]))[:, 1]
    below = model.predict_proba(X.min() - np.array([[0], [0.5], [4], [12]]))[:, 1]
    assert above[0] > 0.9
    assert_allclose(above, above[0], atol=1e-3)
    assert_allclose(below, below[0], atol=1e-3)


@pytest.mark.parametrize("n", [200, 5000])
@pytest.mark.parametrize("levels", [None, 3])
def test_a_mass_at_the_edge_gives_the_vote_beyond_it(n, levels):
    X, y = two_bells(n)
    X = np.minimum(X, 24) if levels is None else np.digitize(X, [20.3, 24]).astype(float)
    chances = NaiveBayes().fit(X, y).predict_proba(X.max() + np.array([[0], [0.01], [1], [1e9]]))
    assert chances[0, 1] > 0.95
    assert_allclose(chances, chances[[0, 0, 0, 0]], atol=1e-9)


def test_a_value_outside_the_bounds_is_still_left_out():
    model = NaiveBayes(KDE(bounds=(0, None))).fit(*two_bells(600))
    assert_allclose(model.predict_proba([[-1.0]]), 0.5)


@pytest.mark.parametrize("likelihood", ["auto", AdaptiveKDE(), KDE(textbook=False)], ids=str)
def test_an_equally_common_zero_is_no_evidence(likelihood):
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    X = np.where(np.arange(1000) % 10 < 6, 0, rng.lognormal(3 * y))[:, None]
    model = NaiveBayes(likelihood).fit(X, y)
    assert_allclose(model.predict_proba([[0.0]]), 0.5, atol=1e-6)
    share = 301 / 502 if likelihood == "auto" else 0.6  # with one imagined row for each part
    assert model.distribution(0, 1).masses_ == pytest.approx({0: share})


def saved_and_pickled(model, path):
    model.save(path)
    return path.read_bytes(), pickle.dumps(model)


@pytest.mark.parametrize(
    "likelihood", ["auto", "kde", "histogram", KDE(bounds=(-9, None))], ids=str
)
@pytest.mark.parametrize("weights", [(1,), (1, 2, 5), (0.25, 1.5)], ids=str)
@pytest.mark.parametrize("batches", [1, 3])
def test_nothing_shows_which_values_shared_a_row(likelihood, weights, batches, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X, w = rng.normal(y[:, None], size=(600, 4)), rng.choice(weights, 600).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    shuffled, batch = X.copy(), np.arange(600) * batches // 600
    for key in np.unique(keys := np.column_stack([y, w, batch]), axis=0):
        alike = (keys == key).all(axis=1)
        shuffled[alike] = rng.permuted(X[alike], axis=0)
    assert np.mean(shuffled == X) < 0.1
    models = NaiveBayes(likelihood), NaiveBayes(likelihood)
    for rows in batch == np.arange(batches)[:, None]:
        for model, table in zip(models, (X, shuffled)):
            model.partial_fit(table[rows], y[rows], sample_weight=w[rows])
    assert saved_and_pickled(models[0], tmp_path / "a") == saved_and_pickled(
        models[1], tmp_path / "b"
    )


@pytest.mark.parametrize("likelihood", ["auto", "kde", "gaussian", "categorical"])
def test_a_stream_with_fractional_weights_equals_one_fit(likelihood):
    rng, (X, y) = np.random.default_rng(0), two_bells(900)
    X, w = X.round(1), rng.uniform(0.1, 1, 900) * np.repeat([1, 30, 0.2], 300)
    stream = NaiveBayes(likelihood)
    for rows in np.split(np.arange(900), 3):
        stream.partial_fit(X[rows], y[rows], sample_weight=w[rows])
    whole = NaiveBayes(likelihood).fit(X, y, sample_weight=1e-3 * w)
    assert_allclose(stream.predict_proba(X), whole.predict_proba(X), atol=1e-6)


VAST = [
    "auto",
    "kde",
    KDE(kernel="biweight"),
    KDE(bounds=(None, None), method="exact"),
    AdaptiveKDE(),
    "histogram",
    Histogram(5),
    "gaussian",
    "categorical",
    "bernoulli",
    pytest.param(stats.norm, id="norm"),
]


@pytest.mark.parametrize("likelihood", VAST, ids=str)
@pytest.mark.parametrize("n", [6, 120, 600, 36_000])
@pytest.mark.parametrize("rows", [(0, 1), (0, 2)], ids=["two classes", "one class"])
def test_the_largest_floats_give_probabilities_or_a_named_error(likelihood, n, rows, tmp_path):
    if n > 600 and likelihood not in ("auto", "kde", "histogram"):
        n = 300
    X, y = two_bells(n)
    X = np.hstack([X, X[::-1] * -1])
    X[rows, 0] = 1.7e308, -1.7e308
    try:
        model = NaiveBayes(likelihood).fit(X, y)
    except ValueError as error:
        assert likelihood not in ("auto", "kde") and "olumn" in str(error)
        return
    chances = model.predict_proba(X[:200])
    assert_allclose(chances.sum(axis=1), 1)
    assert np.isfinite(model.feature_importances_).all()
    if likelihood in ("auto", "kde") and n > 6:
        clean = NaiveBayes(likelihood).fit(X[3:], y[3:]).predict_proba(X[3:200])
        assert np.abs(chances[3:] - clean).mean() < 0.01
        model.save(tmp_path / "model")
        assert np.array_equal(load(tmp_path / "model").predict_proba(X[:200]), chances)


@pytest.mark.parametrize("likelihood", ["auto", "kde"])
@pytest.mark.parametrize("n", [100, 1000, 40_000])
@pytest.mark.parametrize("scale, shift", [(1e-200, 0), (1e200, 0), (-1, 0), (1, 1e9)])
def test_no_unit_is_too_large_or_small(likelihood, n, scale, shift):
    X, y = two_bells(n)
    expected = NaiveBayes(likelihood).fit(X, y).predict_proba(X[:500])
    moved = scale * X + shift
    found = NaiveBayes(likelihood).fit(moved, y).predict_proba(moved[:500])
    assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("likelihood", ["auto", "kde"])
def test_the_number_of_rows_per_call_changes_no_total(likelihood):
    X, y = two_bells(3000)
    X = np.column_stack([X, np.where(X > 21, X, 0), np.exp(X / 2).round()])
    model, new = NaiveBayes(likelihood).fit(X, y), np.vstack([X, 1.5 * X, -X])
    expected = np.log(0.5) + model.explain(new).contributions.sum(axis=1)
    assert_allclose(model.predict_joint_log_proba(new), expected, rtol=1e-12)


columns = st.lists(
    st.lists(st.sampled_from([-3, 0, 0.5, 0.6, 2, 40, np.nan]), min_size=8, max_size=8),
    min_size=2,
    max_size=2,
)
repeats = st.lists(st.integers(1, 3), min_size=8, max_size=8)


@given(columns, columns, repeats)
def test_pooled_quantiles_are_numpys(first, second, counts):
    parts = [
        sort_columns(np.array(each, float), np.array(counts, float)) for each in (first, second)
    ]
    found = sample_quantiles(pool(end_to_end(parts), 2), (0, 0.3, 0.5, 1))
    for j in range(2):
        values = np.repeat(first[j] + second[j], 2 * counts)
        values = values[~np.isnan(values)]
        assert_allclose(found[:, j], np.quantile(values, (0, 0.3, 0.5, 1)) if len(values) else 0)


@settings(max_examples=40)
@given(columns, repeats, st.sampled_from([0, SPLINE_FINENESS, FINENESS]), st.sampled_from([0.1, 1]))
def test_leaving_a_row_out_is_the_sum_of_the_others(table, counts, fineness, h):
    table, counts = np.array(table, float), np.array(counts, float)
    sums = KernelSums(sort_columns(table, counts), np.full((1, 2), h), GAUSSIAN, fineness)
    found = sums.logpdf(np.nan_to_num(table.T), own=np.ones((1, 8, 1)))[0]
    for j, i in np.argwhere(~np.isnan(table)):
        others = np.repeat(table[j], (counts - (np.arange(8) == i)).astype(int))
        exact = logsumexp([-np.inf, *stats.norm.logpdf(table[j, i], others[~np.isnan(others)], h)])
        assert_allclose(found[i, j], exact, rtol=2e-3, atol=2e-3)


def test_a_rare_amount_that_a_small_class_lacks_counts_modestly():
    rng = np.random.default_rng(0)
    y, X = np.arange(8000) < 480, np.zeros((8000, 2))
    X[-40:] = np.column_stack([np.ones(40), rng.lognormal(3, 1, 40)])
    usual, flagged = NaiveBayes().fit(X, y).predict_proba([[0, 0], [1, 20]])[:, 1]
    assert usual / 15 < flagged < usual / 2  # only 2.4 such rows were expected in the small class
