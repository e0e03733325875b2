"""What both classifiers promise, on the tables that people really have."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import naive_bayes as peers
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kdenb import KDE, AdaptiveKDE, Histogram, NaiveBayes, NaiveBayesCV

both = pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV])
NUMERIC = [
    "auto",
    "kde",
    "histogram",
    "gaussian",
    "lognormal",
    KDE(bounds=(0, None)),
    KDE(transform="log"),
    KDE(kernel="epanechnikov"),
    Histogram(5),
]
COUNTS = ["poisson", "bernoulli", "categorical", "multinomial"]


def blobs(n, p=3, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=n)
    return rng.normal(0.7 * y[:, None], 1 + 0.2 * y[:, None], (n, p)), y


def chances(model, X, y, **options):
    return model.fit(X, y, **options).predict_proba(X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [NaiveBayes(), NaiveBayes("gaussian"), NaiveBayes("bernoulli"), NaiveBayesCV()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@both
def test_inside_scikit_learn(make, penguins):
    X, y = penguins
    assert CalibratedClassifierCV(make(), cv=3).fit(X, y).score(X, y) > 0.95
    assert GridSearchCV(make(), {"priors": [None, "uniform"]}, cv=2).fit(X, y).best_score_ > 0.9
    numbers = X.select_dtypes("number")
    assert make_pipeline(StandardScaler(), make()).fit(numbers, y).score(numbers, y) > 0.95


@pytest.mark.parametrize(
    "name, peer",
    [
        ("gaussian", peers.GaussianNB(var_smoothing=0)),
        ("bernoulli", peers.BernoulliNB(alpha=0.3)),
        ("multinomial", peers.MultinomialNB(alpha=0.3)),
        ("categorical", peers.CategoricalNB(alpha=0.3)),
    ],
)
def test_agrees_with_scikit_learn(name, peer):
    X, y = blobs(500)
    X, w = np.clip(X, 0, 3).round(), np.random.default_rng(0).uniform(0.1, 3, 500)
    ours = NaiveBayes(name, alpha=0.3).fit(X, y, sample_weight=w).predict_joint_log_proba(X)
    w = w * w.sum() / (w @ w)  # fractional weights stand for their effective size
    assert_allclose(ours, peer.fit(X, y, sample_weight=w).predict_joint_log_proba(X), atol=1e-10)


def test_agrees_with_r(penguins, r_values):
    (X, y), test = penguins, np.arange(344) % 3 == 2
    ours = NaiveBayes("kde").fit(X[~test], y[~test]).predict_proba(X[test])
    assert_allclose(ours, r_values["penguins_kernel_fine"], atol=1e-6)


def test_agrees_with_scipy():
    X, y = blobs(300, p=2)
    X = np.column_stack([np.exp(X[:, 0]), abs(X[:, 1]).round()])
    cells = NaiveBayes({0: "lognormal", 1: "poisson"}).fit(X, y).explain(X).contributions[..., 1]
    fitted = stats.lognorm(*stats.lognorm.fit(X[y == 1, 0], floc=0))
    assert_allclose(cells[:, 0], fitted.logpdf(X[:, 0]))
    assert_allclose(cells[:, 1], stats.poisson.logpmf(X[:, 1], X[y == 1, 1].mean()))


@pytest.mark.parametrize("n", [1000, 30_000])
def test_tables_keep_the_density_promise(n):
    rng = np.random.default_rng(1)
    y = np.arange(n) % 2
    X = np.column_stack(
        [rng.standard_cauchy(n), rng.normal(40 * y, 1 + 50 * y), 1.7e9 + rng.normal(y)]
    )
    new = np.vstack([X[:200] + rng.normal(size=(200, 3)), [1e7, -1e4, 0]])
    model = NaiveBayes("kde").fit(X, y)
    cells = model.explain(new).contributions
    assert_allclose(model.predict_joint_log_proba(new), np.log(0.5) + cells.sum(axis=1))
    for j, k in np.ndindex(3, 2):
        h = model.distribution(j, k).bandwidth_
        exact = KDE(h, method="exact").fit(X[y == k, j]).logpdf(new[:, j])
        assert np.all(abs(cells[:, j, k] - exact) <= 1e-3 * np.maximum(1, abs(exact + np.log(h))))


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_columns_read_in_groups_add_up_to_their_cells(container):
    rng = np.random.default_rng(2)
    y = np.arange(5000) % 2
    X = rng.standard_cauchy((5000, 60)) * np.arange(1, 61) * (rng.random((5000, 60)) < 0.7)
    X[:, 30] = y  # a categorical column breaks the run
    model, X = NaiveBayes().fit(container(X), y), container(np.where(X == 1, X, 3 * X))
    expected = np.log(0.5) + model.explain(X).contributions.sum(axis=1)
    assert_allclose(model.predict_joint_log_proba(X), expected)


@pytest.mark.parametrize(
    "model", [*map(NaiveBayes, ["auto", "kde", "gaussian"]), NaiveBayesCV()], ids=repr
)
@pytest.mark.parametrize("n, tolerance", [(200, 1e-5), (2000, 1e-3), (20_000, 1e-2)])
def test_units_and_order_do_not_matter(model, n, tolerance):
    X, y = blobs(n)
    X = pd.DataFrame(X, columns=list("abc")).assign(
        b=lambda d: d.b.clip(lower=0.3), d=np.array(list("xyz"))[(y + (X[:, 0] > 1)) % 3]
    )
    expected, order = chances(model, X, y), np.random.default_rng(0).permutation(n)
    moved = X.assign(a=X.a * 1e6, b=X.b * 3 + 1e6, c=X.c * 1e-9)
    model.fit(moved.iloc[order, ::-1], y[order])
    assert_allclose(model.predict_proba(moved), expected, atol=tolerance)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.data(), st.sampled_from([*NUMERIC, *COUNTS, None]), st.sampled_from([0, 1]))
def test_probabilities_are_probabilities(data, likelihood, alpha):
    n = data.draw(st.integers(1, 12))
    cells = st.sampled_from([1, 1, 2, 3, 50, 10**9, np.nan])
    X = np.reshape(data.draw(st.lists(cells, min_size=3 * n, max_size=3 * n)), (n, 3)).astype(float)
    y = data.draw(st.lists(st.integers(0, 2), min_size=n, max_size=n))
    model = (NaiveBayes(likelihood, alpha=alpha) if likelihood else NaiveBayesCV()).fit(X, y)
    new = np.vstack([X, [0, 2.5, 1e300], [np.inf, 7, 1e-300], [np.nan] * 3])
    result = model.predict_proba(new)
    assert np.isfinite(result).all()
    assert_allclose(result.sum(axis=1), 1)
    assert_allclose(result[-1], model.class_prior_)
    assert np.isfinite(model.summary()["mean_evidence"]).all()


@both
def test_useless_columns_change_nothing(make, penguins):
    X, y = penguins
    expected = chances(make(), X, y)
    padded = X.assign(one=7.5, none=np.nan, word="a")
    assert_allclose(chances(make(), padded, y), expected, atol=1e-6)
    # NaiveBayesCV may learn from where the gaps are, so for it this column is noise, not nothing.
    moved = abs(
        chances(make(), X.assign(partly=np.where(np.arange(344) % 3, 1, np.nan)), y) - expected
    )
    assert moved.max() < 1e-6 if make is NaiveBayes else moved.mean() < 0.005
    with pytest.warns(UserWarning, match="'id'.*identifier"):
        assert_allclose(
            chances(make(), X.assign(id=[f"p{i}" for i in range(344)]), y), expected, atol=1e-6
        )


@both
def test_gaps_and_new_categories(make, penguins):
    X, y = penguins
    model = make().fit(X, y)
    assert_allclose(model.predict_proba(pd.DataFrame([dict.fromkeys(X)]))[0], model.class_prior_)
    with pytest.warns(UserWarning, match="'island' are unseen.*'Atlantis'"):
        new = model.predict_proba(X.assign(island="Atlantis"))
    assert_allclose(new, model.predict_proba(X.assign(island=None)))
    explanation = model.explain(X)
    assert np.array_equal(explanation.skipped, X.isna())
    total = np.exp(explanation.prior + explanation.contributions.sum(axis=1))
    assert_allclose(total / total.sum(axis=1, keepdims=True), model.predict_proba(X))


@pytest.mark.parametrize("likelihood", NUMERIC[:5])
def test_a_class_with_one_value_or_none(likelihood):
    x = np.concatenate([np.linspace(1, 9, 30), np.full(30, 5.0), np.full(30, np.nan)])[:, None]
    model = NaiveBayes(likelihood).fit(x, np.repeat([0, 1, 2], 30))
    at_value, away = model.predict_proba([[5], [2]])
    assert at_value.argmax() == 1 and away.argmax() == 0 and min(at_value[2], away[2]) > 0.05


def test_one_wild_cell_cannot_outvote_the_rest():
    X, y = blobs(600, p=6)
    model = NaiveBayes().fit(X, y)
    wild, greatest = (model.predict_proba([[x, *X[0, 1:]]]) for x in (1e9, X[:, 0].max()))
    assert_allclose(wild, greatest, rtol=2e-3)


@both
def test_far_more_columns_than_rows(make):
    X, y = blobs(140, p=2000)
    assert make().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.9


@pytest.mark.parametrize("name", ["multinomial", "bernoulli"])
def test_sparse_counts_stay_sparse(name):
    X, y = blobs(300, p=20)
    X = np.maximum(X, 0).round()
    for make in (lambda: NaiveBayes(name), lambda: NaiveBayesCV([name], weighting=False)):
        assert_allclose(chances(make(), sparse.csc_matrix(X), y), chances(NaiveBayes(name), X, y))
    huge = sparse.eye_array(200_000, format="csr")  # 320 GB if it were made dense
    labels = np.arange(200_000) % 2
    assert NaiveBayes(name).fit(huge, labels).score(huge, labels) == 1
    assert NaiveBayesCV([name]).fit(huge, labels).predict_proba(huge).shape == (200_000, 2)
    for model in (NaiveBayes(), NaiveBayesCV()):
        with pytest.raises(ValueError, match="'multinomial'"):
            model.fit(sparse.csr_array(X), y)


@both
def test_priors_and_costs(make):
    X, y = blobs(300, classes=2)
    for priors in ([3, 1], {1: 1, 0: 3}):
        assert_allclose(make(priors=priors).fit(X, y).class_prior_, [0.75, 0.25])
    plain = chances(make(), X, y)
    for costs in ([1, 4], {1: 4}, [[0, 1], [4, 0]]):
        model = make(costs=costs)
        assert_allclose(chances(model, X, y), plain)
        assert np.array_equal(model.predict(X), plain[:, 1] > 0.2)


@both
def test_every_kind_of_frame_gives_the_same_model(make):
    X, y = blobs(120)
    numbers = [None if i % 9 == 0 else int(v) for i, v in enumerate(100 * X[:, 0])]

    def column(convert):
        return [None if v is None else convert(v) for v in numbers]

    columns = {
        "int": numbers,
        "decimal": column(lambda v: Decimal(v) / 100),
        "flag": column(lambda v: v > 50),
        "text": column(lambda v: "abc"[v % 3]),
        "day": column(lambda v: dt.date(2020, 1, 1) + dt.timedelta(v)),
        "moment": column(lambda v: dt.datetime(2020, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=v)),
        "span": column(lambda v: dt.timedelta(minutes=v)),
    }
    arrow, expected = pa.table(columns), chances(make(), columns, y)
    frames = [
        arrow,
        pl.DataFrame(columns),
        pl.DataFrame(columns).with_columns(pl.col("text").cast(pl.Categorical)),
        pd.DataFrame(columns),
        pd.DataFrame(columns).convert_dtypes().astype({"text": "category"}),
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        arrow.to_pylist(),
        list(zip(*columns.values())),
    ]
    for frame in frames:
        assert_allclose(chances(make(), frame, y), expected, atol=1e-6)


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b"],
        [True, False],
        [-1, 10**12],
        [1.0, 2.0],
        [1, "1x"],
        [(1, 2), (3, 4)],
        [dt.date(2020, 1, 1), dt.date(2021, 1, 1)],
    ],
    ids=repr,
)
@both
def test_labels_of_any_type(make, labels):
    y = [labels[i // 20] for i in range(40)]
    X = np.arange(40.0)[:, None] + 100 * (np.arange(40) // 20)[:, None]
    predicted = make().fit(X, y).predict(X).tolist()
    assert predicted == y and list(map(type, predicted)) == list(map(type, y))


@both
def test_bad_tables_are_named(make, penguins):
    X, y = penguins
    model = make().fit(X, y)
    assert_allclose(model.predict_proba(X.iloc[:, ::-1].assign(extra=1)), model.predict_proba(X))
    for call, cause in [
        (lambda: model.predict(X.drop(columns="sex")), "lacks the column.*'sex'"),
        (lambda: model.predict(X.assign(body_mass_g="heavy")), "'body_mass_g'.*'heavy'"),
        (lambda: model.distribution("sex", "Emperor"), "no class 'Emperor'"),
        (lambda: model.fit(X, y.where(y != "Gentoo")), "124 missing label"),
        (lambda: model.fit(X, np.linspace(0, 1, 344)), "continuous"),
        (lambda: model.fit(X.assign(body_mass_g=np.inf), y), "'body_mass_g' holds infinity"),
        (lambda: model.fit(X, y[:5]), "344 rows.*5 labels"),
        (lambda: make(priors=[1, 2]).fit(X, y), "3 classes"),
        (lambda: make({"island": "gaussian"}).fit(X, y), "'island' holds text"),
        (lambda: make({"bill_depth_mm": "poisson"}).fit(X, y), "'bill_depth_mm'.*whole numbers"),
        (lambda: make({"beak": "kde"}).fit(X, y), "'beak'"),
        (lambda: make("normal").fit(X, y), "'gaussian'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert model.score(X, y) > 0.95  # the failed fits left it whole


def test_any_estimator_can_be_a_family():
    X, y = blobs(300, p=1)
    cells = NaiveBayes(AdaptiveKDE()).fit(X, y).explain(X).contributions
    assert_allclose(cells[:, 0, 2], AdaptiveKDE().fit(X[y == 2]).logpdf(X[:, 0]))


def test_mean_evidence_is_the_mutual_information():
    X, y = blobs(20_000, p=1)
    for name in ("auto", "gaussian", "histogram"):
        model = NaiveBayes(name).fit(X, y)
        gain = np.mean(
            model.predict_log_proba(X)[np.arange(len(y)), y] - np.log(model.class_prior_[y])
        )
        assert model.summary()["mean_evidence"][0] == pytest.approx(gain, rel=0.08)


def test_labelled_priors_and_costs_are_matched_by_label():
    X, y = [[0], [1], [0.5], [1.5]], list("aabb")
    costs = pd.DataFrame([[0, 1], [1e6, 0]], index=["b", "a"], columns=["b", "a"])
    assert NaiveBayes(costs=costs).fit(X, y).predict([[0], [1.5]]).tolist() == ["a", "a"]
    assert NaiveBayes(priors=pd.Series({"b": 3, "a": 1})).fit(X, y).class_prior_[1] == 0.75
    with pytest.raises(ValueError, match="no class 'A'"):
        NaiveBayes(priors=pd.Series({"b": 3, "A": 1})).fit(X, y)
