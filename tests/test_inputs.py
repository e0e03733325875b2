"""How a table is stored never changes the model, and what cannot be read is named."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.utils import estimator_html_repr

from kdenb import KDE, NaiveBayes, NaiveBayesCV, load

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
both = pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV])
Y = np.arange(200) % 2
NUMBERS = np.random.default_rng(0).normal(3 * Y)
HIDDEN = np.arange(200) % 5 == 0


def chances(X, y=Y, likelihood="auto"):
    return NaiveBayes(likelihood).fit(X, y).predict_proba(X)


def reopened(model, folder):
    model.save(folder / "model.kdenb")
    return load(folder / "model.kdenb")


@pytest.mark.parametrize(
    "values, code",
    [
        (NUMBERS, -9999),
        ((10 * NUMBERS).astype(int), -9999),
        (NUMBERS > 1, True),
        (np.where(NUMBERS > 1, "hi", "lo"), "?"),
        ((1e15 * NUMBERS).astype("M8[ns]"), np.datetime64(0, "ns")),
    ],
    ids=lambda v: getattr(v, "dtype", v).__str__(),
)
@pytest.mark.parametrize(
    "as_table",
    [
        lambda x: {"a": x},
        lambda x: x[:, None],
        lambda x: {"a": list(x)},
        lambda x: list(x[:, None]) if x.dtype.kind != "M" else x[:, None],
        lambda x: x.view([("a", x.dtype)]),
    ],
    ids=["dict", "matrix", "cells", "rows", "records"],
)
def test_a_mask_is_a_gap(values, code, as_table):
    masked = np.ma.array(np.where(HIDDEN, code, values), mask=HIDDEN)
    expected = chances({"a": [None if gone else v for v, gone in zip(values, HIDDEN)]})
    assert_allclose(chances(as_table(masked)), expected, atol=1e-9)
    assert_allclose(expected[HIDDEN], 0.5)


def test_masked_labels_and_samples():
    with pytest.raises(ValueError, match="40 missing label"):
        chances({"a": NUMBERS}, np.ma.array(Y, mask=HIDDEN))
    assert NaiveBayes().fit({"a": NUMBERS}, np.ma.array(Y)).classes_.dtype == Y.dtype
    with pytest.warns(UserWarning, match="Skipped 40"):
        density = KDE().fit(np.ma.array(np.where(HIDDEN, -9999, NUMBERS), mask=HIDDEN))
    assert density.bandwidth_ == KDE().fit(NUMBERS[~HIDDEN]).bandwidth_


@pytest.mark.parametrize("likelihood", ["auto", "categorical"])
@pytest.mark.parametrize(
    "as_table",
    [
        lambda x: x[:, None],
        lambda x: pd.DataFrame({"a": x}),
        lambda x: pd.DataFrame({"a": pd.array([*x[:-1], None], dtype="Int64")}),
        lambda x: pl.DataFrame({"a": [*x[:-1].tolist(), None]}),
        lambda x: pl.DataFrame({"a": pl.Series(x, dtype=pl.Int128)}),
        lambda x: pa.table({"a": x}),
    ],
)
def test_huge_whole_numbers_keep_their_levels(as_table, likelihood):
    X = as_table(1_500_000_000_000_000_000 + Y)
    model = NaiveBayes(likelihood).fit(X, Y)
    assert np.array_equal(model.predict(X)[:-1], Y[:-1]) and model.predict(X[1:2]) == [1]


def test_a_number_is_one_category_in_any_precision():
    X = np.array([0.1, 0.3])[Y, None]
    model = NaiveBayes("categorical").fit(X, Y)
    for same in (X.astype(np.float32), X + 1 - 1):
        assert np.array_equal(model.predict_proba(same), model.predict_proba(X))


def test_wide_integers_work_everywhere():
    whole = (10 * NUMBERS).astype(int)
    x, y = (pl.Series("a", values, dtype=pl.Int128) for values in (whole, Y))
    assert_allclose(chances(x.to_frame(), y), chances({"a": whole}))
    assert KDE().fit(x).bandwidth_ == KDE().fit(whole).bandwidth_


@both
@pytest.mark.parametrize("zones", [("Asia/Tokyo", None), (None, "Asia/Tokyo")])
def test_a_lost_time_zone_is_refused(make, zones, tmp_path):
    times = pd.Timestamp("2024") + pd.to_timedelta(NUMBERS, "h")
    old, new = (pd.DataFrame({"when": times.tz_localize(zone)}) for zone in zones)
    model = reopened(make().fit(old, Y), tmp_path)
    assert model.score(old, Y) > 0.85
    with pytest.raises(ValueError, match=r"'when'.*time zone"):
        model.predict(new)
    with pytest.raises(ValueError, match=r"'when'.*time zone"):
        NaiveBayes().fit(old, Y).partial_fit(new, Y)
    assert model.score(new.assign(when=new["when"].dt.tz_localize(zones[0])), Y) > 0.85


@pytest.mark.parametrize("container", [list, lambda times: pd.Series(times, dtype="category")])
def test_the_repeated_autumn_hour_is_two_categories(container, tmp_path):
    start, zone = dt.datetime(2021, 10, 31, 0, 30, tzinfo=dt.UTC), ZoneInfo("Europe/London")
    times = pd.DatetimeIndex([start + dt.timedelta(hours=int(k)) for k in Y]).tz_convert(zone)
    X = {"when": container(times.to_pydatetime() if container is list else times)}
    model = NaiveBayes("categorical").fit(X, Y)
    assert model.score(X, Y) == 1
    assert np.array_equal(reopened(model, tmp_path).predict_proba(X), model.predict_proba(X))


@both
def test_lost_column_names_warn(make):
    frame = pd.DataFrame({"a": NUMBERS, "b": -NUMBERS})
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        make().fit(frame, Y).predict(frame.to_numpy())
    with pytest.warns(UserWarning, match="X has feature names"):
        make().fit(frame.to_numpy(), Y).predict(frame)


@pytest.mark.parametrize(
    "costs",
    [
        pd.DataFrame({1: [5, 0], 0: [0, 1]}),
        pd.DataFrame([[1, 0], [0, 5]], index=[1, 0]),
        pd.DataFrame({"says no": [0, 1], "says yes": [5, 0]}),
        pl.DataFrame({"says no": [0, 1], "says yes": [5, 0]}),
    ],
)
def test_a_frame_of_costs_is_matched_by_its_labels(costs):
    X = NUMBERS[:, None]
    assert np.array_equal(NaiveBayes(costs=costs).fit(X, Y).predict(X), chances(X)[:, 1] > 5 / 6)


def test_balanced_costs_point_to_the_prior():
    with pytest.raises(ValueError, match="priors='uniform'"):
        NaiveBayes(costs="balanced").fit(NUMBERS[:, None], Y)


def test_new_priors_wait_for_a_fit_and_new_costs_do_not():
    X = NUMBERS[:, None]
    model = NaiveBayes().fit(X, Y).set_params(priors=[9, 1], costs=[0, 1])
    assert model.class_prior_[0] == 0.5 and model.predict(X).all()
    assert model.fit(X, Y).class_prior_[0] == 0.9


@both
def test_small_weights_do_not_make_an_identifier(make):
    y, weights = np.arange(2000) % 2, np.full(2000, 0.02)
    X = {"town": [f"town {chr(65 + i % 50)}{'x' * (i % 50)}" for i in range(2000)]}
    assert make().fit(X, y, sample_weight=weights).likelihoods_ == {"town": "categorical"}
    with pytest.warns(UserWarning, match="identifier"):
        make().fit({"id": [f"row {i}" for i in range(2000)]}, y, sample_weight=weights)


def test_an_arrow_batch_reads_as_its_table():
    table = pa.table({"code": pa.array(np.arange(200) % 20).dictionary_encode(), "x": NUMBERS})
    model = NaiveBayes().fit(table.to_batches()[0], Y)
    assert model.likelihoods_ == {"code": "categorical", "x": "kde"}
    assert_allclose(model.predict_proba(table), chances(table))


def test_variable_width_labels_are_saved(tmp_path):
    y = np.array(["no", "yes"], dtype=np.dtypes.StringDType())[Y]
    model = reopened(NaiveBayes().fit({"a": NUMBERS}, y), tmp_path)
    assert model.classes_.tolist() == ["no", "yes"] and model.score({"a": NUMBERS}, y) > 0.85


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
@pytest.mark.parametrize("spell", [np.datetime64, pd.Timestamp, dt.date.fromisoformat])
def test_priors_by_date(unit, spell):
    y = np.array(["2020-01-01", "2021-01-01"], f"M8[{unit}]")[Y]
    model = NaiveBayes(priors={spell("2021-01-01"): 3, spell("2020-01-01"): 1})
    assert model.fit({"a": NUMBERS}, y).class_prior_.tolist() == [0.25, 0.75]
    assert model.score({"a": NUMBERS}, y.astype("M8[ms]")) > 0.85


def test_one_row_on_its_own_says_what_to_pass():
    counts, frame = sparse.csr_array(np.eye(2)[Y]), pd.DataFrame({"a": NUMBERS, "b": Y})
    with pytest.raises(ValueError, match=r"X\[\[i\]\]"):
        NaiveBayes("multinomial").fit(counts, Y).predict(counts[0])
    with pytest.raises(ValueError, match=r"iloc\[\[i\]\]"):
        NaiveBayes().fit(frame, Y).predict(frame.iloc[0])


def test_requests_too_large_to_serve_are_refused():
    words = sparse.eye_array(500, 131_072, format="csr")
    model = NaiveBayes("multinomial").fit(words, np.arange(500) % 2)
    with pytest.raises(ValueError, match=r"limit of 100,000,000.*381 rows"):
        model.explain(words)


def test_a_model_in_mid_stream_displays():
    model = NaiveBayes(priors=[0.2, 0.3, 0.5]).partial_fit([[1], [2]], ["a", "a"])
    assert "NaiveBayes" in estimator_html_repr(model)
    with pytest.raises(ValueError, match="there are 1 classes"):
        model.predict([[1]])
    assert "KDE" in estimator_html_repr(KDE().partial_fit([]))
