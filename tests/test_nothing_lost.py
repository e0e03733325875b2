"""No batch is lost, weights combine however they are batched, and no needless text is kept."""

import os
import pickle
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

from kdenb import (
    KDE,
    AdaptiveKDE,
    Histogram,
    MultivariateKDE,
    NaiveBayes,
    NaiveBayesCV,
    SemiNaiveBayes,
    load,
)
from kdenb.data.weights import Weighing, weigh
from kdenb.on_dask import fit_one, merge_some

RNG, N = np.random.default_rng(0), 600
Y = RNG.integers(2, size=N)
X = pd.DataFrame({"x": RNG.normal(4 * Y), "z": RNG.normal(size=N)})
WEIGHTS = RNG.lognormal(0, 0.7, N)
ADDRESSES = np.array([f"user{i}@example.org" for i in range(N)])
classifiers = pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV, SemiNaiveBayes])


def reopened(model, folder):
    model.save(folder / "model")
    return load(folder / "model")


def rows_for(model):
    return X.x if isinstance(model, KDE | AdaptiveKDE | Histogram) else X


def answers(model):
    ask = getattr(model, "predict_proba", None) or model.pdf
    return ask(rows_for(model)[:50])


@pytest.mark.parametrize(
    "make", [KDE, AdaptiveKDE, Histogram, MultivariateKDE, NaiveBayes, NaiveBayesCV]
)
def test_the_scale_of_fractional_weights_changes_nothing(make):
    data = rows_for(make())
    small, large = (make().fit(data, Y, WEIGHTS * total / WEIGHTS.sum()) for total in (1, 1e6))
    assert_allclose(answers(small), answers(large), atol=1e-4)
    even = make().fit(data, Y, sample_weight=np.full(N, 1 / N))
    assert_allclose(answers(even), answers(make().fit(data, Y)), atol=1e-9)


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.lists(st.sampled_from([0, 1, 3, 0.25, 7.5, 1e-9]), max_size=4), min_size=1))
def test_weighings_add_as_their_weights_do(batches):
    parts = [weigh(np.array(batch, float), len(batch)) for batch in batches]
    both = sum((weighing for _, weighing in parts), Weighing())
    scaled = np.concatenate([weights * weighing.factor_to(both) for weights, weighing in parts])
    assert_allclose(scaled, weigh(np.concatenate(batches).astype(float), len(scaled))[0])


@pytest.mark.parametrize("make", [KDE, NaiveBayes])
def test_weighted_batches_equal_one_fit(make, tmp_path):
    weights = np.concatenate([np.ones(200), WEIGHTS[200:400], 9 * WEIGHTS[400:]])
    data, cuts = rows_for(make()), [slice(i, i + 200) for i in (0, 200, 400)]
    expected = answers(make().fit(data, Y, sample_weight=weights))
    stream = make().partial_fit(data[:200], Y[:200])
    for rows in cuts[1:]:
        stream = reopened(stream, tmp_path)
        stream.partial_fit(data[rows], Y[rows], sample_weight=weights[rows])
    a, b, c = (make().fit(data[rows], Y[rows], sample_weight=weights[rows]) for rows in cuts)
    lazy = make().fit(dd.from_pandas(data, npartitions=5), Y, sample_weight=weights)
    for model in (stream, c.merge(a.merge(b)), lazy):
        assert_allclose(answers(model), expected, atol=1e-6)


@pytest.mark.parametrize("make", [KDE, NaiveBayes])
def test_threads_that_share_a_model_lose_no_batch(make):
    model, data, interval = make(), rows_for(make()).to_numpy(), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: model.partial_fit(data[i::40], Y[i::40]), range(40)))
    finally:
        sys.setswitchinterval(interval)
    whole = make().fit(data, Y)
    for same in (
        model,
        pickle.loads(pickle.dumps(model)),
        deepcopy(model),
        clone(model).fit(data, Y),
    ):
        ask = "pdf" if make is KDE else "predict_proba"
        assert_allclose(getattr(same, ask)(data), getattr(whole, ask)(data), atol=1e-9)


DAYS = np.array(["2024-01-01", "2024-02-01"], "M8[D]")[Y]


@pytest.mark.parametrize(
    "first, second",
    [
        (DAYS.astype("M8[us]"), DAYS.astype("M8[ns]")),
        (DAYS.astype("M8[ns]"), DAYS),
        (pd.Series(DAYS), DAYS.astype("M8[ns]")),
        (DAYS.tolist(), pd.Series(DAYS)),
        (Y.astype("m8[s]"), Y.astype("m8[s]").astype("m8[ns]")),
        (Y.astype(float), Y.astype(np.int8)),
    ],
)
def test_one_label_in_two_forms_is_one_class(first, second):
    one, other = NaiveBayes().fit(X[:300], first[:300]), NaiveBayes().fit(X[300:], second[300:])
    expected = NaiveBayes().fit(X, Y).predict_proba(X)
    for model in (one.merge(other), one.partial_fit(X[300:], second[300:])):
        assert_allclose(model.predict_proba(X), expected, atol=1e-9)
        assert model.score(X, first) == model.score(X, second) > 0.9


@classifiers
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_an_ignored_column_leaves_no_text(make, dtype, tmp_path):
    table = X.assign(email=pd.Series(ADDRESSES, dtype=dtype))
    with pytest.warns(UserWarning, match="'email'.*not used"):
        model = make().fit(table, Y)
    for copy in (reopened(model, tmp_path), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(table), model.predict_proba(table))
    assert b"@example" not in (tmp_path / "model").read_bytes() + pickle.dumps(model)


@classifiers
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_common_level_among_unique_ones_counts(make, share, tmp_path):
    common = np.arange(N) < share * N
    y = common | (np.arange(N) % 4 == 0)
    model = make().fit({"email": np.where(common, "shop@example.com", ADDRESSES)}, y)
    asked = {"email": ["shop@example.com", "new@example.net", ADDRESSES[-1]]}
    for copy in (model, reopened(model, tmp_path)):
        assert_allclose(copy.predict_proba(asked)[:, 1], [1, 0.25, 0.25], atol=0.05)
    assert b"@example.org" not in (tmp_path / "model").read_bytes() + pickle.dumps(model)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_level_that_is_rare_in_each_batch_is_counted_in_all():
    table, y = pd.DataFrame({"shop": np.tile(ADDRESSES[:100], 6)}), np.arange(N) % 2
    stream, parts = NaiveBayes(), []
    for rows in np.split(np.arange(N), 6):
        stream.partial_fit(table.iloc[rows], y[rows])
        sent = pickle.dumps(fit_one(NaiveBayes(), table.iloc[rows], y[rows], None))
        parts.append(pickle.loads(sent))
    lazy = NaiveBayes().fit(dd.from_pandas(table, npartitions=6), y)
    for model in (stream, merge_some(*parts).model, lazy):
        assert_allclose(model.predict_proba(table)[np.arange(N), y], 7 / 8)


@pytest.mark.parametrize(
    "model",
    [
        KDE(bounds=X.x.quantile([0, 1])),
        AdaptiveKDE(bounds=X.x.agg(["min", "max"])),
        Histogram(X.x.quantile([0, 0.3, 1])),
        NaiveBayes(priors=pd.Series({1: 0.9, 0: 0.1}), costs=pd.DataFrame({1: [5, 0], 0: [0, 1]})),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_series_as_a_setting_means_the_same_after_loading(model, tmp_path):
    again = clone(reopened(model.fit(rows_for(model), Y), tmp_path)).fit(rows_for(model), Y)
    assert np.array_equal(answers(again), answers(model))


@pytest.mark.parametrize("zone", ["Africa/Monrovia", "Europe/Amsterdam", "Asia/Kathmandu"])
@pytest.mark.parametrize("year", [1930, 1970])
def test_labels_with_any_offset_load(zone, year, tmp_path):
    y = pd.Series(pd.to_datetime([f"{year}-06-01", f"{year}-07-01"])[Y]).dt.tz_localize(zone)
    model = NaiveBayes().fit(X, y)
    assert reopened(model, tmp_path).classes_.tolist() == model.classes_.tolist()


posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and file modes")


@posix
def test_a_pipe_is_refused_and_left_alone(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for attempt in (KDE().fit(X.x).save, load):
        with pytest.raises(OSError, match="pipe or device"):
            attempt(pipe)
    assert pipe.is_fifo() and list(tmp_path.iterdir()) == [pipe]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_the_rows_never_lie_in_a_more_open_file(mode, tmp_path, monkeypatch):
    (path := tmp_path / "model").touch()
    path.chmod(mode)
    seen = []
    monkeypatch.setattr(os, "fsync", lambda file: seen.append(stat.S_IMODE(os.fstat(file).st_mode)))
    KDE().fit(X.x).save(path)
    assert not seen[0] & ~mode and stat.S_IMODE(path.stat().st_mode) == mode
