"""NaiveBayesCV: honest held-out scores, no leak, and awkward sizes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as ms
from sklearn.metrics import log_loss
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
