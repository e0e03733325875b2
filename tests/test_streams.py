"""Promise 3: batching does not matter, in a loop or in a merge."""

import pickle
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from test_naive_bayes import COUNTS, NUMERIC, blobs

from kdenb import KDE, NaiveBayes


def streamed(model, X, y, batches):
    model = clone(model)
    for rows in batches:
        model.partial_fit(X[rows], y[rows])
    return model


def test_one_row_at_a_time(penguins):
    X, y = penguins
    model = NaiveBayes()
    for i in [3, *range(3), *range(4, 344)]:  # the first row has only an island
        model.partial_fit([X.iloc[i].to_dict()], [y[i]])
    assert_allclose(model.predict_proba(X), NaiveBayes().fit(X, y).predict_proba(X), atol=1e-9)


@pytest.mark.filterwarnings("ignore:.*ties at uneven spacings")  # the logs of counts
@given(
    st.sampled_from([*NUMERIC, *COUNTS]), st.lists(st.integers(0, 150), max_size=6), st.booleans()
)
def test_any_batches_equal_one_fit(likelihood, cuts, by_class):
    X, y = blobs(150)
    X = 1 + abs(3 * X).round()
    X[::7, 0] = np.nan
    model, batches = (
        NaiveBayes(likelihood),
        np.split(np.argsort(y if by_class else X[:, 1]), sorted(cuts)),
    )
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(streamed(model, X, y, batches).predict_proba(X), expected, atol=1e-9)
    merged = reduce(NaiveBayes.merge, [streamed(model, X, y, [rows]) for rows in batches])
    assert_allclose(merged.predict_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize("likelihood", NUMERIC, ids=repr)
@pytest.mark.parametrize("order", ["shuffled", "by value", "by class"])
def test_binned_batches_equal_one_fit(likelihood, order):
    X, y = blobs(40_000, p=2, classes=2)
    X = np.column_stack([10 + X[:, 0], np.exp(np.maximum(X[:, 1], 0) / 2)])
    rows = {
        "shuffled": np.arange(40_000),
        "by value": np.argsort(X[:, 0]),
        "by class": np.argsort(y),
    }[order]
    model = NaiveBayes(likelihood)
    tolerance = 1e-2 if likelihood == "histogram" else 3e-3  # a row near an edge may cross it
    result = streamed(model, X, y, np.array_split(rows, 13)).predict_proba(X)
    assert np.quantile(abs(result - model.fit(X, y).predict_proba(X)), 0.999) < tolerance


def test_memory_follows_the_nodes():
    model, sizes = NaiveBayes(), []
    for seed in range(20):
        sizes.append(len(pickle.dumps(model.partial_fit(*blobs(50_000, p=1, seed=seed)))))
    assert sizes[-1] < 1.15 * sizes[9]  # for twice the rows


def test_families_are_chosen_afresh():
    model = NaiveBayes().partial_fit([[0], [1]], ["a", "b"], classes=["a", "b", "c"])
    assert model.likelihoods_ == {0: "categorical"} and model.class_prior_.tolist() == [0.5, 0.5, 0]
    model.partial_fit([[0.5], [7]], ["a", "late"])
    assert model.likelihoods_ == {0: "kde"} and model.classes_.tolist() == ["a", "b", "c", "late"]


def test_a_lattice_that_is_too_coarse_warns_once_by_column():
    rng, y = np.random.default_rng(0), np.zeros(20_000)
    model = NaiveBayes().partial_fit({"wait": rng.normal(0, 1000, 20_000)}, y)
    with pytest.warns(UserWarning, match="'wait' now needs a finer lattice") as caught:
        for _ in range(8):
            model.partial_fit({"wait": rng.normal(size=20_000)}, y)
    assert len(caught) == 1


def test_a_bad_batch_changes_nothing(penguins):
    X, y = penguins
    model = NaiveBayes({"body_mass_g": "lognormal"}).fit(X, y)
    before = pickle.dumps(model)
    for bad in (
        X.assign(body_mass_g=-1),
        X.assign(bill_depth_mm="?"),
        X.assign(sex=np.inf),
        X.drop(columns="sex"),
        X.assign(new=1),
    ):
        with pytest.raises(ValueError, match="olumn"):
            model.partial_fit(bad, y.replace("Gentoo", "Emperor"))
    assert pickle.dumps(model) == before


def test_merging(penguins):
    X, y = penguins
    make = NaiveBayes({"body_mass_g": "gaussian"})
    first, second = clone(make).fit(X[:200], y[:200]), clone(make).fit(X.iloc[200:, ::-1], y[200:])
    assert_allclose(
        first.merge(second).predict_proba(X), make.fit(X, y).predict_proba(X), atol=1e-9
    )
    assert len(first.classes_) == 2
    for other, cause in [
        (clone(make).fit(X.drop(columns="sex"), y), "columns differ.*'sex'"),
        (NaiveBayes().fit(X, y), "body_mass_g"),
        (clone(make).set_params(alpha=2).fit(X, y), "alpha"),
        (KDE().fit([1, 2]), "not a KDE"),
    ]:
        with pytest.raises(ValueError, match=cause):
            first.merge(other)


def test_streamed_histograms_keep_their_edges_on_heavy_tails():
    X, y = np.random.default_rng(1).standard_cauchy((20_000, 1)), np.arange(20_000) % 2
    model = NaiveBayes("histogram")
    stream = streamed(model, X, y, np.array_split(np.arange(20_000), 40))
    assert np.array_equal(
        stream.distribution(0, 0).edges_, model.fit(X, y).distribution(0, 0).edges_
    )


def test_the_last_few_rows_can_call_for_a_finer_lattice():
    X = np.append(np.zeros(20_000), np.random.default_rng(0).normal(size=20_000))[:, None]
    batches = np.array_split(np.arange(40_000), 50)
    with pytest.warns(UserWarning, match="finer lattice"):
        streamed(NaiveBayes("kde"), X, np.arange(40_000) % 2, batches).predict(X[:1])
