"""NaiveBayesCV's effects: centred, shrunk, stepped and steady, and with gaps of their own."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score

from kdenb import KDE, NaiveBayesCV, load
from kdenb.data.tables import read_table


def effects(model, X):
    """Each cell's effect on the log-odds."""
    return model._model.terms(model._read(X)) @ [-1, 1]


def with_gaps(gap_effect, n=5000, seed=0):
    rng = np.random.default_rng(seed)
    (a, b), gone = rng.normal(size=(2, n)), rng.random(n) < 0.1
    y = rng.logistic(size=n) < -1.2 - 0.6 * a + b + gap_effect * gone
    return pd.DataFrame({"a": np.where(gone, np.nan, a), "b": b}), y


def test_a_gap_has_the_effect_that_the_rows_show():
    X, y = with_gaps(1.8)
    model = NaiveBayesCV().fit(X, y)
    found = effects(model, {"a": [-1, 1, np.nan], "b": [-1, 1, 0]})
    assert_allclose(found, [[0.42, -1], [-0.78, 1], [1.62, 0]], atol=0.25)
    assert model._model.gap_effects.tolist() == [True, False]


def test_a_gap_that_means_nothing_drops_its_factor():
    model = NaiveBayesCV().fit(*with_gaps(0, n=2000))
    assert not model._model.gap_effects.any()
    assert_allclose(model.predict_proba({"a": [np.nan], "b": [np.nan]})[0], model.class_prior_)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_unseen_level_or_infinity_is_no_gap():
    X, y = with_gaps(2, n=1500)
    for column, odd in [(X.a, np.inf), (X.a.gt(0).map(str).where(X.a.notna()), "new")]:
        model = NaiveBayesCV().fit({"a": column}, y)
        unknown, gap = model.predict_proba({"a": [odd, None]})[:, 1]
        assert unknown == pytest.approx(y.mean()) and gap > 1.5 * y.mean()


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_effects_are_centred_and_add_up(seed, n_classes):
    rng = np.random.default_rng(seed)
    y, weights = rng.integers(n_classes, size=300), rng.integers(1, 4, 300)
    X = {
        "x": np.where(rng.random(300) < 0.5 * (y == 0), np.nan, rng.lognormal(y)),
        "word": np.array(list("abcdef"))[y + rng.integers(3, size=300)],
    }
    fitted = NaiveBayesCV().fit(X, y, weights)
    terms = fitted._model.terms(read_table(X))
    assert_allclose(np.average(terms, axis=0, weights=weights), 0, atol=1e-9)
    total = softmax(fitted._model.baseline + terms.sum(axis=1), axis=1)
    assert_allclose(total, fitted.predict_proba(X))


@pytest.mark.parametrize("slope", [0, 1])
def test_forty_rows_of_a_rare_flag_cause_a_modest_fall(slope):
    rng = np.random.default_rng(0)
    z, flag = rng.normal(size=8000), np.zeros(8000)
    y = rng.logistic(size=8000) < slope * (z - 0.4) - 2.75
    flag[np.flatnonzero(~y)[:40]] = 1
    model = NaiveBayesCV().fit(np.column_stack([z, flag, flag * rng.lognormal(5, 1, 8000)]), y)
    usual, flagged = model.predict_proba([[0, 0, 0], [0, 1, 150]])[:, 1]
    assert usual / 6 < flagged < usual


@pytest.mark.parametrize("candidates", [None, ["gaussian"], ["kde"]])
def test_a_column_keeps_its_vote_beyond_the_data(candidates):
    y = np.arange(1000) % 2
    x = np.random.default_rng(0).normal(5 * y, 1 + y)
    model = NaiveBayesCV(candidates).fit(x[:, None], y)
    for edge, far in [(x.max(), [16, 20, 1e9]), (x.min(), [-8, -50, -1e300])]:
        said = model.predict_log_proba(np.array([edge, *far])[:, None])
        assert_allclose(said[1:], said[[0, 0, 0]])
    assert model.predict([[-50], [50]]).tolist() == [0, 1]


def test_a_curve_steps_at_a_threshold():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(6000, 2)).round(2)
    chances = expit(6 * (X[:, 0] > 3) - 4 + np.log(X[:, 1]))
    y = rng.random(6000) < chances
    model = NaiveBayesCV().fit(X[:3000], y[:3000])
    assert np.diff(effects(model, [[2.9, 1], [3.1, 1]])[:, 0]) > 4.5
    assert log_loss(y[3000:], model.predict_proba(X[3000:])) < 1.06 * log_loss(
        y[3000:], chances[3000:]
    )


def test_exact_values_have_effects_of_their_own_however_they_are_stored():
    rng = np.random.default_rng(0)
    amounts, log_odds = np.append(0, rng.lognormal(8, 1, 50)), np.append(-1, rng.normal(0, 3, 50))
    which = np.where(rng.random(6000) < 0.7, 0, rng.integers(51, size=6000))
    model = NaiveBayesCV().fit(amounts[which, None], rng.logistic(size=6000) < log_odds[which])
    said = model.predict_proba(amounts[:, None])[:, 1]
    assert np.abs(said - expit(log_odds)).mean() < 0.07
    assert_allclose(model.predict_proba(amounts[:, None].astype("f4"))[:, 1], said, atol=1e-3)


def test_a_band_holds_the_true_effect_and_narrows_with_more_rows():
    held, widths = [], {}
    for seed, n in enumerate([400, 400, 400, 400, 4000]):
        X, y = with_gaps(1.8, n, seed)
        model = NaiveBayesCV().fit(X, y)
        true = np.column_stack([np.where(X.a.isna(), 1.8, -0.6 * X.a), X.b])
        errors = np.transpose(
            [
                model._model.standard_errors(j, read_table(X).column(j), np.array([-1, 1]))
                for j in (0, 1)
            ]
        )
        held.append(np.mean(abs(effects(model, X) - true + true.mean(axis=0)) < 1.96 * errors))
        widths[n] = errors.mean()
    assert np.mean(held) > 0.9 and widths[4000] < 0.6 * widths[400] < 0.25


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_names_and_order_change_nothing(seed):
    rng = np.random.default_rng(seed)
    (a, b), g = rng.normal(size=(2, 400)).round(1), rng.choice(["cat", "dog", "emu"], 400)
    y = np.where(rng.logistic(size=400) < a + 2 * a * b + (g == "cat"), "yes", "no")
    X, order = pd.DataFrame({"a": a, "b": b, "g": g}), rng.permutation(400)
    renamed, labels = X.replace("cat", "zebra"), np.where(y == "yes", "aye", y)
    other = NaiveBayesCV().fit(renamed.iloc[order, ::-1], labels[order])
    expected = NaiveBayesCV().fit(X, y).predict_proba(X)
    assert_allclose(other.predict_proba(renamed)[:, ::-1], expected, atol=1e-6)


def test_one_row_changes_little():
    X, y = with_gaps(1, n=600)
    said = NaiveBayesCV().fit(X, y).predict_proba(X)
    for row in range(5):
        without = NaiveBayesCV().fit(X.drop(row), np.delete(y, row)).predict_proba(X)
        assert np.abs(without - said).mean() < 0.015


@pytest.mark.parametrize("n", [30, 2000])
@pytest.mark.parametrize("candidates", [None, ["gaussian", "auto"]])
def test_the_largest_floats_spoil_no_other_row(n, candidates):
    y = np.arange(n) % 2
    X = np.random.default_rng(0).normal(3 * y[:, None], size=(n, 2))
    X[:2, 0] = 1.7e308, -1.7e308
    model = NaiveBayesCV(candidates).fit(X, y)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.score(X, y) > 0.85 and np.isfinite(model.feature_importances_).all()


def test_a_plain_function_can_score_repeated_rows():
    X, y = with_gaps(0, n=200)
    X, y = X.iloc[[0, *range(200)]], y[[0, *range(200)]]
    plain = NaiveBayesCV(scoring=lambda model, X, y: np.mean(model.predict(X) == y)).fit(X, y)
    named = NaiveBayesCV(scoring="accuracy").fit(X, y)
    assert plain.best_score_ == pytest.approx(named.best_score_)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_one_common_address_counts_and_the_others_are_not_kept(tmp_path):
    rng, common = np.random.default_rng(0), np.arange(600) < 60
    y = common | (rng.random(600) < 0.2)
    X = {"to": np.where(common, "all@firm", [f"person{i}@home" for i in range(600)])}
    model = NaiveBayesCV().fit(X, y)
    model.save(tmp_path / "model")
    for each in (model, load(tmp_path / "model")):
        known, new = each.predict_proba({"to": ["all@firm", "stranger@home"]})[:, 1]
        assert known > 0.9 and new < 0.3 and b"person" not in pickle.dumps(each)


def test_the_effect_of_a_cycle_joins_up():
    rng = np.random.default_rng(0)
    hour = rng.uniform(0, 24, (1000, 1))
    y = rng.logistic(size=1000) < 2 * np.cos(hour[:, 0] * np.pi / 12)
    found = effects(NaiveBayesCV([KDE(period=24)]).fit(hour, y), [[0.001], [23.999], [48], [12]])
    assert np.ptp(found[:3]) < 0.01 and found[0] - found[3] > 3


@pytest.mark.parametrize("copies", [1, 3])
def test_evidence_is_never_counted_backwards(copies, penguins):
    table = penguins[0].dropna()
    X, y = table[["flipper_length_mm", *["body_mass_g"] * copies]].to_numpy(), table.sex.to_numpy()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    losses = -cross_val_score(NaiveBayesCV(), X, y, cv=folds, scoring="neg_log_loss")
    assert losses.mean() < 0.43 and losses.max() < 0.53


@pytest.mark.parametrize("n_classes", [2, 3])
def test_held_out_counts_do_not_give_the_labels_away(n_classes):
    rng = np.random.default_rng(0)
    level, log_odds = rng.integers(50, size=4000), rng.normal(size=(50, n_classes))
    y = (log_odds[level] + rng.gumbel(size=(4000, n_classes))).argmax(axis=1)
    X = pd.DataFrame({"word": [f"w{i}" for i in level], "amount": level**2})
    model = NaiveBayesCV().fit(X[:500], y[:500])
    on_new_rows = log_loss(y[500:], model.predict_proba(X[500:]))
    assert on_new_rows < 0.92 * np.log(n_classes) and abs(on_new_rows + model.best_score_) < 0.08
