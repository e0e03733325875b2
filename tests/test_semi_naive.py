"""SemiNaiveBayes: it sees columns jointly, leaks nothing, and keeps the promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, log_softmax
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from kdenb import NaiveBayesCV, SemiNaiveBayes, load
from kdenb.classify import naive_bayes_cv
from kdenb.classify.joint.neighbours import Cloud


def mixed(n, seed=0):
    "The class follows `a` alone, and `b` or its opposite according to `word`."
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    word = rng.choice(["up", "down", "flat"], n)
    logit = a + 3 * b * (word == "up") - 3 * b * (word == "down")
    noise[rng.random(n) < 0.1] = np.nan
    X = pd.DataFrame({"a": a, "b": np.exp(b), "word": word, "noise": noise})
    return X, 1 * (rng.logistic(size=n) < logit)


@pytest.fixture(scope="module")
def model():
    return SemiNaiveBayes().fit(*mixed(1000))


NEW, NEW_LABELS = mixed(1500, seed=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([SemiNaiveBayes()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_it_is_the_additive_model_and_one_more_term(model):
    additive, why = NaiveBayesCV().fit(*mixed(1000)), model.explain(NEW)
    assert np.array_equal(model.feature_weights_, additive.feature_weights_)
    total = why.prior + why.contributions.sum(axis=1) + why.joint
    assert_allclose(log_softmax(total, axis=1), model.predict_log_proba(NEW), atol=1e-12)
    ours, theirs = (log_loss(NEW_LABELS, m.predict_proba(NEW)) for m in (model, additive))
    assert ours < theirs - 0.12 and abs(ours + model.best_score_) < 0.05


def test_columns_that_work_only_jointly_are_important(model):
    variances = model.feature_importances_**2
    assert variances[:3].min() > 5 * variances[3]


def test_a_chessboard_among_twenty_columns_of_noise():
    X = np.random.default_rng(0).normal(size=(3000, 22))
    y = X[:, 0] * X[:, 1] > 0
    assert SemiNaiveBayes().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.9


@pytest.mark.parametrize("as_weights", [False, True])
def test_parity_in_a_small_table_of_categories(as_weights):
    X = np.tile(np.indices((2, 2, 2)).reshape(3, 8).T, (1 if as_weights else 25, 1))
    y, weights = X.sum(axis=1) % 2, np.full(8, 25) if as_weights else None
    X = np.array(["no", "yes"])[X]
    said = SemiNaiveBayes().fit(X, y, weights).predict_proba(X)
    assert said[np.arange(len(y)), y].min() > 0.95


@pytest.mark.parametrize("n, p, classes", [(80, 500, 4), (150, 4, 3), (200, 40, 2), (1500, 10, 2)])
@pytest.mark.parametrize("copies", [1, 4])
def test_no_leak_on_shuffled_labels(n, p, classes, copies):
    X, y = np.random.default_rng(n).normal(size=(n + 800, p)), np.arange(n + 800) % classes
    fitted = SemiNaiveBayes(verbose=False).fit(np.tile(X[:n], (copies, 1)), np.tile(y[:n], copies))
    assert log_loss(y[n:], fitted.predict_proba(X[n:])) < 1.03 * np.log(classes)


def test_a_whole_class_weight_is_not_a_crowd_of_neighbours():
    rng = np.random.default_rng(0)
    y = np.append(rng.random(1000) < 0.05, np.arange(2000) % 2).astype(int)
    X = rng.normal(np.outer(y, np.arange(10) == 0))
    fitted = SemiNaiveBayes().fit(X[:1000], y[:1000], 1 + 18 * y[:1000])
    assert log_loss(y[1000:], fitted.predict_proba(X[1000:])) < 0.66


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_held_out_together(seed):
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(40), 15)
    X, y = rng.normal(size=(40, 3))[person] + rng.normal(0, 0.05, (600, 3)), person % 2
    assert SemiNaiveBayes().fit(X, y).predict_proba(X).max(axis=1).mean() > 0.95
    grouped = SemiNaiveBayes().fit(X, y, groups=person)
    assert grouped.predict_proba(X).max(axis=1).mean() < 0.7
    strangers = grouped.predict_proba(rng.normal(size=(1000, 3)))
    assert log_loss(np.arange(1000) % 2, strangers) < 1.03 * np.log(2)


def test_two_groups_still_learn_what_they_share():
    fitted = SemiNaiveBayes().fit(*mixed(1000), groups=np.arange(1000) % 2)
    assert log_loss(NEW_LABELS, fitted.predict_proba(NEW)) < 0.5


def test_units_order_and_storage_do_not_matter(model):
    def moved(X):
        return X.assign(a=X.a * 1e6, b=X.b * 3 + 1e3, noise=X.noise * 1e-9).iloc[:, ::-1]

    (X, y), order = mixed(1000), np.random.default_rng(0).permutation(1000)
    expected = model.predict_proba(NEW)
    again = SemiNaiveBayes().fit(moved(X).iloc[order], y[order])
    assert_allclose(again.predict_proba(moved(NEW)), expected, atol=1e-3)
    short = X.astype(dict.fromkeys(["a", "b", "noise"], "float32"))
    assert_allclose(SemiNaiveBayes().fit(short, y).predict_proba(NEW), expected, atol=1e-3)
    assert np.array_equal(SemiNaiveBayes().fit(pl.from_pandas(X), y).predict_proba(NEW), expected)
    one_by_one = np.vstack([model.predict_proba(NEW[i : i + 1]) for i in range(20)])
    assert_allclose(one_by_one, expected[:20], atol=1e-9)


def test_sparse_input_is_the_table_that_it_stands_for():
    X, y = mixed(300)
    X = np.maximum(pd.get_dummies(X).fillna(0).to_numpy(float), 0)
    dense, thin = (SemiNaiveBayes().fit(T, y).predict_proba(T) for T in (X, sparse.csc_array(X)))
    assert np.array_equal(dense, thin)
    with pytest.raises(ValueError, match=r"20,000,000.*multinomial"):
        SemiNaiveBayes().fit(sparse.eye_array(100_000), np.arange(100_000) % 2)


def test_a_gap_or_a_new_level_drops_its_factor(model):
    assert_allclose(model.predict_proba(pd.DataFrame([dict.fromkeys(NEW)]))[0], model.class_prior_)
    with pytest.warns(UserWarning, match="unseen"):
        unseen = model.predict_proba(NEW.assign(word="sideways"))
    assert_allclose(unseen, model.predict_proba(NEW.assign(word=None)))
    assert log_loss(NEW_LABELS, unseen) < np.log(2)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=40)
@given(st.data())
def test_probabilities_are_probabilities(data):
    n = data.draw(st.integers(1, 12))
    cells = st.sampled_from([1, 1, 2, 3, 50, 10**9, np.nan])
    X = np.reshape(data.draw(st.lists(cells, min_size=3 * n, max_size=3 * n)), (n, 3)).astype(float)
    fitted = SemiNaiveBayes().fit(X, data.draw(st.lists(st.integers(0, 2), min_size=n, max_size=n)))
    said = fitted.predict_proba([*X, [0, 2.5, 1e300], [np.inf, 7, 1e-300], [np.nan] * 3])
    assert_allclose(said.sum(axis=1), 1)
    assert_allclose(said[-1], fitted.class_prior_)
    assert np.all(fitted.feature_importances_ >= 0)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 700), st.sampled_from([1e-2, 1, 1e3]))
def test_neighbours_agree_with_a_direct_sum(seed, n, scale):
    rng = np.random.default_rng(seed)
    points, queries = (rng.normal(0, scale, (m, 4)) for m in (n, 9))
    points[1:][rng.random((n - 1, 4)) < 0.2] = queries[rng.random((9, 4)) < 0.2] = np.nan
    unknown = (queries[:, None] - np.nanmean(points, axis=0)) ** 2 + np.nanvar(points, axis=0)
    terms = np.where(np.isnan(points), unknown, (queries[:, None] - points) ** 2)
    expected = np.sort(np.nansum(terms, axis=2), axis=1)[:, :5]
    assert_allclose(Cloud(points).nearest(queries, 5)[1], expected, atol=1e-5 * scale**2 + 1e-9)


def test_priors_only_shift_the_log_odds(model):
    shifted = SemiNaiveBayes(priors=[0.9, 0.1]).fit(*mixed(1000))
    assert_allclose(shifted.predict_proba(NEW[:1].map(lambda _: None))[0], [0.9, 0.1])
    change = (shifted.predict_log_proba(NEW) - model.predict_log_proba(NEW)) @ [1, -1]
    assert abs(change.mean() - np.log(9) - np.diff(np.log(model.class_prior_))) < 0.1
    assert not SemiNaiveBayes(priors=[1, 0]).fit(*mixed(300)).predict_proba(NEW)[:, 1].any()


@pytest.mark.parametrize("options", [{}, {"groups": np.arange(400) // 8}, {"cv": 3}], ids=list)
def test_similar_rows_are_positions_in_the_table_as_given(options):
    (X, y), weights = mixed(400), np.arange(400) % 3
    fitted = SemiNaiveBayes(cv=options.get("cv")).fit(X, y, weights, options.get("groups"))
    kept = np.flatnonzero((weights > 0) & X.noise.notna())
    positions, shares = fitted.similar_rows(X.iloc[kept], n=70)
    assert np.array_equal(positions[:, 0], kept) and weights[positions].all()
    assert np.all(np.diff(shares) <= 1e-12)
    assert_allclose(shares.sum(axis=1), 1)
    with pytest.raises(ValueError, match="n must"):
        fitted.similar_rows(X, n=0)


def test_the_rows_kept_are_capped(monkeypatch):
    monkeypatch.setattr(naive_bayes_cv, "MOST_SCORED", 500)
    fitted = SemiNaiveBayes().fit(*mixed(5000))
    assert fitted.similar_rows(NEW[:1], n=5000)[0].shape == (1, 500)
    assert log_loss(NEW_LABELS, fitted.predict_proba(NEW)) < 0.55


def test_saving_keeps_every_answer(model, tmp_path):
    model.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(NEW), model.predict_proba(NEW))
        assert np.array_equal(copy.similar_rows(NEW), model.similar_rows(NEW))
        assert copy.best_score_ == model.best_score_


def loans(n=600):
    """Many weak columns, among which the joint term has little to find."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(size=(n, 6))).add_prefix("amount ")
    X = X.assign(**{f"kind {j}": rng.choice(["cat", "dog", "emu"], n) for j in range(6)})
    odds = np.log(X["amount 0"]) + (X["kind 0"] == "cat") * (2 + np.log(X["amount 1"])) - 1
    return X, rng.logistic(size=n) < odds


def test_one_row_or_a_new_name_changes_little():
    X, y = loans()
    said = SemiNaiveBayes().fit(X, y).predict_proba(X)[:, 1]
    for row in (5, 300, 438):
        without = SemiNaiveBayes().fit(X.drop(index=row), y.drop(index=row))
        assert np.mean(np.abs(without.predict_proba(X)[:, 1] - said) > 0.1) < 0.05
    renamed = X.replace("cat", "zebra")
    assert_allclose(SemiNaiveBayes().fit(renamed, y).predict_proba(renamed)[:, 1], said, atol=1e-6)


def test_the_largest_floats_are_just_large_values():
    X, y = mixed(400)
    X.loc[:1, "a"] = 1.7e308, -1.7e308
    fitted = SemiNaiveBayes().fit(X, y)
    assert np.isfinite(fitted.predict_proba(X)).all() and fitted.score(NEW, NEW_LABELS) > 0.7
    assert np.isfinite(fitted.feature_importances_).all()


def beside_a_strong_interaction(special, n, seed):
    "A tenth of the rows have the `special` cell in `a`, which adds 1.8 to their log-odds."
    rng = np.random.default_rng(seed)
    (a, b, c), marked = rng.normal(size=(3, n)), rng.random(n) < 0.1
    odds = 2.5 * b * c + b - 0.5 + np.where(marked, 1.8, -0.6 * a)
    cells = np.where(a > 0, "high", "low") if special is None else a
    X = pd.DataFrame({"a": np.where(marked, special, cells), "b": b, "c": c})
    return X, rng.logistic(size=n) < odds, expit(odds), marked


@pytest.mark.parametrize("gap", [np.nan, None], ids=["numbers", "text"])
def test_a_gap_keeps_its_effect_beside_a_strong_joint_term(gap):
    X, y, _, _ = beside_a_strong_interaction(gap, 5000, seed=0)
    new, _, truth, marked = beside_a_strong_interaction(gap, 4000, seed=1)
    fitted = SemiNaiveBayes().fit(X, y)
    assert abs(fitted.predict_proba(new[marked])[:, 1].mean() - truth[marked].mean()) < 0.04
    effects = fitted.explain(new).contributions[:, 0] @ [-1, 1]
    assert 1.3 < effects[marked].mean() - effects[~marked].mean() < 2.3


def test_rare_levels_keep_their_effects_beside_a_strong_joint_term():
    rng = np.random.default_rng(0)
    (b, c), level = rng.normal(size=(2, 6000)), rng.integers(200, size=6000)
    y = rng.logistic(size=6000) < 2.5 * b * c + b + rng.normal(size=200)[level]
    X = pd.DataFrame({"shop": [f"shop {i}" for i in level], "b": b, "c": c})
    additive, joint = (
        np.std(make().fit(X, y).explain(X[:1000]).contributions[:, 0] @ [-1, 1])
        for make in (NaiveBayesCV, SemiNaiveBayes)
    )
    assert joint > 1.1 * additive  # an unseen interaction flattens the additive model's effects
