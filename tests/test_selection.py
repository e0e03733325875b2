"""NaiveBayesCV: honest held-out scores, no leak, and awkward sizes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.metrics import f1_score, get_scorer, log_loss, make_scorer
from test_naive_bayes import blobs

from kdenb import KDE, NaiveBayes, NaiveBayesCV


@pytest.mark.parametrize("name", ["auto", "kde", "gaussian", "histogram", "lognormal"])
def test_without_weights_it_is_plain_naive_bayes(name, penguins):
    X, y = penguins
    model = NaiveBayesCV([name], weighting=False).fit(X, y)
    assert_allclose(model.predict_proba(X), NaiveBayes(name).fit(X, y).predict_proba(X), atol=1e-9)
    assert np.all(model.feature_weights_ == 1)


@pytest.mark.parametrize("name", ["auto", "kde", "gaussian", "histogram", "categorical"])
@pytest.mark.parametrize("cv", [ms.KFold(4), ms.TimeSeriesSplit(3), ms.LeaveOneOut()], ids=repr)
@pytest.mark.filterwarnings("ignore:Most values")
def test_added_folds_equal_refitting(name, cv):
    X, y = blobs(60, p=1, classes=2)
    X = X.round(1 if name != "categorical" else 0)
    losses = [
        -NaiveBayes(name, priors="uniform")
        .fit(X[a], y[a])
        .predict_log_proba(X[b])[np.arange(len(b)), y[b]]
        for a, b in cv.split(X)
    ]
    score = NaiveBayesCV([name], cv=cv, priors="uniform").fit(X, y).cv_results_["mean_test_score"]
    assert_allclose(-score, np.minimum(np.concatenate(losses), -np.log(1e-15)).mean())


@pytest.mark.parametrize("name", ["gaussian", "categorical", KDE(0.2)], ids=repr)
def test_the_shortcut_equals_leaving_one_out(name):
    X, y = blobs(60, p=1)
    X = (
        np.append(X.round(), [[4.5]], axis=0)
        if name == "categorical"
        else np.append(X, [[7]], axis=0)
    )
    scores = [
        NaiveBayesCV([name], cv=cv).fit(X, [*y, 0]).cv_results_["mean_test_score"]
        for cv in (None, ms.LeaveOneOut())
    ]
    assert_allclose(*scores)


@pytest.mark.parametrize(
    "scoring", ["neg_log_loss", "neg_brier_score", "accuracy", "balanced_accuracy", "f1_macro"]
)
def test_each_column_gets_its_best_candidate(scoring):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = pd.DataFrame(
        {"comb": rng.normal(2 * rng.integers(5, size=600) + y, 0.1), "bell": rng.normal(y)}
    )
    model = NaiveBayesCV(["gaussian", "lognormal", KDE(0.1), KDE(3)], scoring=scoring).fit(X, y)
    results = pd.DataFrame(model.cv_results_)
    assert model.distribution("comb", 0).bandwidth_ == 0.1 and "lognormal" not in set(
        results.candidate
    )
    assert results[results.selected].rank_test_score.tolist() == [1, 1]


def test_ten_copies_count_as_one():
    X, y = blobs(2000, p=1)
    one, ten = (NaiveBayesCV().fit(np.tile(X, m), y).predict_proba(np.tile(X, m)) for m in (1, 10))
    assert abs(one - ten).mean() < 0.01


@pytest.mark.parametrize(
    "n, p, classes", [(80, 1000, 4), (200, 40, 2), (150, 4, 3), (400, 5, 100), (2000, 20, 2)]
)
@pytest.mark.parametrize("cv", [None, 5])
@pytest.mark.filterwarnings("ignore:The (least populated|number of unique)")
def test_no_leak_on_random_labels(n, p, classes, cv):
    X, y = np.random.default_rng(n).normal(size=(n + 800, p)), np.arange(n + 800) % classes
    model = NaiveBayesCV(cv=cv if classes < 100 else None).fit(X[:n], y[:n])
    assert log_loss(y[n:], model.predict_proba(X[n:])) < 1.03 * np.log(classes)


def test_a_few_good_columns_among_many():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = rng.normal(size=(600, 1000))
    X[:, :4] += 1.5 * y[:, None]
    model = NaiveBayesCV().fit(X[:100], y[:100])
    assert log_loss(y[100:], model.predict_proba(X[100:])) < 0.3
    assert set(np.argsort(-model.feature_weights_)[:3]) <= set(range(4))


@pytest.mark.parametrize("cv", [None, 4, ms.GroupKFold(4), ms.LeaveOneGroupOut()], ids=repr)
def test_groups_stop_a_model_from_recognising_people(cv):
    rng, person = np.random.default_rng(0), np.repeat(np.arange(40), 15)
    X, y = rng.normal(size=(40, 3))[person] + rng.normal(0, 0.01, (600, 3)), person % 2
    assert NaiveBayesCV().fit(X, y).predict_proba(X).max(axis=1).mean() > 0.8
    assert NaiveBayesCV(cv=cv).fit(X, y, groups=person).predict_proba(X).max(axis=1).mean() < 0.62


def test_gaps_count_where_they_predicted_the_class():
    X, y = blobs(1000, p=2, classes=2)
    X[(y == 1) & (np.arange(1000) % 4 > 0), 0] = np.nan
    assert NaiveBayesCV().fit(X, y).predict_proba([[np.nan, 0.3]])[0, 1] > 0.9


def test_a_class_of_two_rows_and_a_hundred_classes():
    X, y = blobs(200, classes=2)
    X[:2], y[:2] = [[9, 9, 9], [9.3, 8.8, 9.1]], 2
    assert NaiveBayesCV().fit(X, y).predict([[9.1, 9, 9]]) == 2
    rng, y = np.random.default_rng(0), np.arange(2000) % 100
    X = rng.normal(0, 3, (100, 6))[y] + rng.normal(size=(2000, 6))
    assert NaiveBayesCV().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.8


def test_a_long_table_is_scored_on_a_sample():
    X, y = blobs(150_000, p=2)
    y[:30] = 3
    model = NaiveBayesCV(verbose=False).fit(X, y)
    assert_allclose(model.predict_proba(X).mean(axis=0), np.bincount(y) / len(y), rtol=0.2)


def test_results_repeat_and_the_bar_shows_on_request(penguins, capsys):
    first = NaiveBayesCV().fit(*penguins).predict_proba(penguins[0])
    assert capsys.readouterr() == ("", "")
    assert np.array_equal(
        NaiveBayesCV(verbose=True).fit(*penguins).predict_proba(penguins[0]), first
    )
    assert "100%" in capsys.readouterr().err


def one_useful_column(n, share, p=10, seed=0):
    rng = np.random.default_rng(seed)
    y, X = 1 * (rng.random(n) < share), rng.normal(size=(n, p))
    X[:, 0] += y
    return X, y


@pytest.mark.parametrize("cv", [None, 5, ms.KFold(4)], ids=repr)
@pytest.mark.parametrize("p", [1, 10])
def test_a_whole_class_weight_is_held_out_with_its_row(cv, p):
    (X, y), new = one_useful_column(1000, 0.05, p), one_useful_column(3000, 0.5, p, seed=1)
    whole, fractional = (
        log_loss(new[1], NaiveBayesCV(cv=cv).fit(X, y, np.where(y, w, 1)).predict_proba(new[0]))
        for w in (19, 19.01)
    )
    assert whole < 0.67 and abs(whole - fractional) < 0.01


@pytest.mark.parametrize("cv", [None, 5, ms.KFold(4, shuffle=True, random_state=0)], ids=repr)
@pytest.mark.parametrize("candidates", [None, [{"likelihood": "kde", "factor": [0.1, 1]}]])
def test_repeated_rows_are_held_out_together(cv, candidates):
    (X, y), new = one_useful_column(600, 0.5), one_useful_column(3000, 0.5, seed=1)
    once, five = (
        NaiveBayesCV(candidates, cv=cv).fit(np.tile(X, (m, 1)), np.tile(y, m)) for m in (1, 5)
    )
    losses = [log_loss(new[1], model.predict_proba(new[0])) for model in (once, five)]
    assert abs(losses[0] - losses[1]) < 0.015
    assert abs(once.best_score_ - five.best_score_) < 0.025


@pytest.mark.parametrize("as_weights", [False, True])
@pytest.mark.parametrize("levels, columns", [(2, 1), (3, 6), (30, 1)])
def test_equal_rows_of_a_few_categories_are_not_copies(levels, columns, as_weights):
    codes = np.arange(levels if as_weights else 40 * levels) % levels
    X = pd.DataFrame({j: [f"level {c}" for c in codes] for j in range(columns)})
    model = NaiveBayesCV().fit(X, codes % 2, np.full(levels, 40) if as_weights else None)
    assert model.predict_proba(X)[np.arange(len(X)), codes % 2].min() > 0.95


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([None, 3]), st.sampled_from([0, 1, 8]))
def test_weights_equal_repeats_in_any_order(seed, cv, decimals):
    rng = np.random.default_rng(seed)
    X, y = blobs(80, seed=seed)
    X, w = X.round(decimals), rng.integers(4, size=80)
    rows = rng.permutation(np.repeat(np.arange(80), w))
    weighted, repeated = NaiveBayesCV(cv=cv).fit(X, y, w), NaiveBayesCV(cv=cv).fit(X[rows], y[rows])
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


def test_sorting_a_long_table_changes_nothing():
    X, y = one_useful_column(100_000, 0.3, p=2)
    X[:, 1] += X[:, 0]
    order = np.argsort(y, kind="stable")
    given, by_label = (NaiveBayesCV(verbose=False).fit(X[i], y[i]) for i in (slice(None), order))
    assert_allclose(given.predict_proba(X[:2000]), by_label.predict_proba(X[:2000]), atol=2e-3)


def test_counts_get_the_same_folds_however_they_are_stored():
    X, y = blobs(300, p=20)
    X = np.maximum(X, 0).round()
    dense, thin = (NaiveBayesCV(["multinomial"]).fit(T, y) for T in (X, sparse.csr_array(X)))
    assert_allclose(dense.predict_proba(X), thin.predict_proba(X), atol=1e-9)


def test_f1_on_text_labels_names_pos_label():
    X, y = one_useful_column(200, 0.5, p=2)
    labels = np.array(["no", "yes"])[y]
    with pytest.raises(ValueError, match=r"make_scorer\(f1_score, pos_label='yes'\)"):
        NaiveBayesCV(scoring="f1").fit(X, labels)
    named = NaiveBayesCV(scoring=make_scorer(f1_score, pos_label="yes")).fit(X, labels)
    assert named.best_score_ == NaiveBayesCV(scoring="f1").fit(X, y).best_score_


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy"])
def test_the_best_score_foretells_new_rows(scoring):
    (X, y), new = blobs(3000), blobs(10_000, seed=1)
    model = NaiveBayesCV(scoring=scoring).fit(X, y)
    assert abs(model.best_score_ - get_scorer(scoring)(model, *new)) < 0.03


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("power", [2, 40], ids=["slope", "step"])
def test_a_curve_is_steady_in_a_sparse_tail(seed, power):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(4000, 1))
    y = rng.random(4000) < 0.1 + 0.6 / (1 + (2 / x[:, 0]) ** power)  # rises once, by 0.6
    curve = NaiveBayesCV().fit(x, y).predict_proba(np.geomspace(x.min(), x.max(), 2000)[:, None])
    assert 0.4 < abs(np.diff(curve[:, 1])).sum() < 1.5


@pytest.mark.parametrize("seed", range(3))
def test_a_correction_is_important_and_noise_is_not(seed):
    rng = np.random.default_rng(seed)
    y, drift = rng.integers(2, size=2000), rng.normal(size=2000)
    X = {
        "reading": y + drift + 0.7 * rng.normal(size=2000),
        "drift": drift,
        "noise": rng.lognormal(size=2000),
        **{f"{m} words": [f"w{i}" for i in rng.integers(m, size=2000)] for m in (5, 50, 500)},
    }
    model = NaiveBayesCV().fit(X, y)
    information = model.feature_importances_**2  # grows as the square of an effect's size
    assert information[:2].min() > 100 * information[2:].max()
    assert_allclose(model.summary()["mean_evidence"], model.feature_importances_)


def test_a_column_of_rounding_error_is_a_constant():
    X, y = blobs(400)
    sums = np.random.default_rng(0).dirichlet(np.ones(7), 400).sum(axis=1)
    assert np.ptp(sums) > 0
    expected = NaiveBayesCV().fit(X, y).predict_proba(X)
    for padded in (np.column_stack([X, sums]), np.column_stack([X, sums + 100])):
        assert_allclose(NaiveBayesCV().fit(padded, y).predict_proba(padded), expected, atol=1e-6)


def test_copies_do_not_narrow_the_default_kernels():
    X, y = one_useful_column(600, 0.5, p=3)
    once, seven = (NaiveBayesCV().fit(np.tile(X, (m, 1)), np.tile(y, m)) for m in (1, 7))
    assert_allclose(seven.cv_results_["bandwidth"], once.cv_results_["bandwidth"])
    assert_allclose(seven.predict_proba(X), once.predict_proba(X), atol=1e-6)
