"""Dates, frames and Dask collections of every library mean the same, in models and on plots."""

import datetime as dt
import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil.tz import tzstr
from matplotlib import dates
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from kdenb import KDE, Histogram, MultivariateKDE, NaiveBayes, NaiveBayesCV, load, plot
from kdenb.data.columns import read_column

RNG, N, DAY = np.random.default_rng(0), 300, pd.Timedelta(days=1)
Y = np.arange(N) % 2
NUMBERS = RNG.normal(3 * Y)
NOON = pd.Series(
    pd.Timestamp("2024-06-01 12:00", tz="Asia/Tokyo") + pd.to_timedelta(NUMBERS / 4, "h")
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def chances(X, make=NaiveBayes):
    return make().fit(X, Y).predict_proba(X)


def ticks(axis):
    axis.figure.canvas.draw()
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV])
def test_periods_are_dates(make):
    months = pd.Series(pd.Period("2020-01", "M") + (10 * NUMBERS).astype(int))
    assert_allclose(chances({"a": months}, make), chances({"a": months.dt.start_time}, make))


@pytest.mark.parametrize("rules", ["EST5EDT", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_a_cycle_follows_the_summer_time_of_a_zone_with_no_name(rules, tmp_path):
    start = dt.datetime(2024, 1, 1, 9, tzinfo=tzstr(rules))
    times = [start + dt.timedelta(days=day, minutes=RNG.normal(0, 5)) for day in range(365)]
    KDE(period=DAY).fit(times).save(tmp_path / "model")
    for model in (KDE(period=DAY).fit(times), load(tmp_path / "model")):
        ((start, end),) = model.hdi(0.9)
        assert dt.time(8, 45) < start.time() < end.time() < dt.time(9, 15)
        assert_allclose(model.cdf(times[180].replace(hour=9, minute=0)), 0.5, atol=0.1)


@pytest.mark.parametrize("make", [KDE, NaiveBayes])
def test_months_as_durations_are_refused(make):
    with pytest.raises(ValueError, match=r"months or years.*days"):
        make().fit(Y.astype("m8[M]")[:, None], Y)


def test_dates_with_and_without_a_zone_are_refused_in_one_column():
    with pytest.raises(ValueError, match="column 'a' mixes dates with a time zone"):
        NaiveBayes().fit({"a": [NOON[0], NOON[1].tz_localize(None)]}, [0, 1])


@pytest.mark.parametrize("values", [NUMBERS.round(1), NOON], ids=["numbers", "zoned"])
def test_a_dictionary_is_only_how_arrow_stores_a_column(values):
    plain = pa.array(values, mask=np.arange(N) == 7)
    tables = [
        pa.table({"a": column, "b": NUMBERS[::-1]}) for column in (plain, plain.dictionary_encode())
    ]
    assert_allclose(*map(chances, tables))
    with pytest.warns(UserWarning, match="Skipped 1 "):
        first, second = (KDE().fit(table["a"]) for table in tables)
        assert repr(first.mean()) == repr(second.mean())
        assert_allclose(*(MultivariateKDE().fit(table).covariance_ for table in tables))


@pytest.mark.filterwarnings("ignore:A column-vector y")
@pytest.mark.parametrize("make", [pd.Series, pd.DataFrame, pa.array, pl.from_pandas])
def test_labels_keep_their_time_zone(make):
    days = NOON[Y].reset_index(drop=True).dt.floor("s") + Y * DAY
    assert list(NaiveBayes().fit(NUMBERS[:, None], make(days)).classes_) == list(days[:2])


def test_a_complex_column_is_refused_in_a_frame_as_in_an_array():
    for X in (pd.DataFrame({"z": NUMBERS * 1j}), NUMBERS[:, None] * 1j):
        with pytest.raises(ValueError, match="Complex data"):
            NaiveBayes().fit(X, Y)


def test_a_null_among_dictionary_labels_is_missing():
    with pytest.raises(ValueError, match="1 missing label"):
        NaiveBayes().fit([[1], [2], [3]], pa.array(["a", None, "b"]).dictionary_encode())


@pytest.mark.parametrize("make", [pa.RecordBatch.from_arrays, pa.Table.from_arrays])
def test_a_repeated_name_is_refused(make):
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        chances(make([pa.array(NUMBERS)] * 2, ["a", "a"]))


class Labelled:
    """As an xarray object in memory: an array with Dask's methods, and no graph."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __dask_graph__(self):
        return None


def test_an_array_that_only_knows_of_dask_is_an_array():
    assert_allclose(chances(Labelled(NUMBERS[:, None])), chances(NUMBERS[:, None]))
    assert KDE().fit(Labelled(NUMBERS)).bandwidth_ == KDE().fit(NUMBERS).bandwidth_


def test_dask_refuses_a_gap_among_text_labels():
    lazy = dd.from_pandas(pd.DataFrame({"a": NUMBERS}), npartitions=3)
    with pytest.raises(ValueError, match="1 missing label"):
        NaiveBayes().fit(lazy, [*np.array(["a", "b"])[Y[1:]].tolist(), np.nan])


def test_dask_predicts_a_slice_of_several_partitions():
    frame = pd.DataFrame({"a": NUMBERS})
    model, lazy = NaiveBayes().fit(frame, Y), dd.from_pandas(frame, npartitions=5).loc[50:250]
    assert np.array_equal(model.predict(lazy).compute(), model.predict(frame.loc[50:250]))


SIZES = np.array(["low", "medium", "high"])[np.digitize(NUMBERS, [0.5, 2.5])]
DECLARED = ["low", "medium", "high", "unused"]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(pd.Categorical(SIZES, DECLARED, ordered=True)),
        pl.Series(SIZES, dtype=pl.Enum(DECLARED)),
        pa.array(pd.Categorical(SIZES, DECLARED, ordered=True)),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_a_declared_order_is_kept(column):
    codes, labels = read_column(column, "a").groups()
    assert labels == DECLARED[:3] and np.array_equal(np.array(labels)[codes], SIZES)
    model = NaiveBayes().fit(table := {"a": column, "b": NUMBERS}, Y)
    assert ticks(model.plot("a")[0].yaxis) == DECLARED[:3]
    assert ticks(plot.decision_regions(model, table).yaxis) == DECLARED[:3]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_the_regions_of_a_search_are_those_of_its_best_model(frame):
    X = frame({"a": NUMBERS[::-1].copy(), "size": SIZES.tolist(), "other": NUMBERS})
    search = GridSearchCV(NaiveBayes(), {"alpha": [1]}, cv=2).fit(
        pd.DataFrame(dict(zip(["a", "size", "other"], (NUMBERS[::-1], SIZES, NUMBERS)))), Y
    )
    first, second = (
        plot.decision_regions(model, X, columns=["a", "size"]).images[0].get_array()
        for model in (search, search.best_estimator_)
    )
    assert np.array_equal(first, second)


def test_a_classifier_is_drawn_in_the_zone_of_its_dates():
    model = NaiveBayes().fit(table := {"when": NOON, "b": NUMBERS}, Y)
    for ax in (
        model.plot("when")[0],
        plot.decision_regions(model, table),
        plot.effects(model, ["when"])[0],
    ):
        assert "12:00" in ticks(ax.xaxis)
    assert f"{NOON[0]:%H:%M}" in str(model.explain(table).summary(row=0))


DAYS = np.datetime64("2024-01-01") + RNG.integers(366, size=N)


@pytest.mark.parametrize("far", ["9999-12-31", "0001-01-01"])
@pytest.mark.parametrize("zone", [None, "UTC"])
def test_dates_at_the_end_of_the_calendar_are_drawn(far, zone):
    days = np.where(np.arange(N) % 4, DAYS, np.datetime64(far)).astype("M8[s]")
    table = pd.DataFrame({"day": pd.Series(days).dt.tz_localize(zone), "b": NUMBERS})
    model = NaiveBayes().fit(table, Y)
    for draw in (
        KDE().fit(table.day).plot,
        Histogram().fit(table.day).plot,
        MultivariateKDE().fit(table).plot,
        lambda: plot.densities(table.day, Y),
        lambda: plot.decision_regions(model, table, Y),
        lambda: model.plot("day")[0],
        lambda: plot.effects(model, ["day"])[0],
    ):
        assert len(ticks(draw().xaxis)) > 1
        plt.close("all")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", None])
def test_the_answers_of_a_cycle_fall_on_its_plot(zone):
    model = KDE(period=DAY).fit(NOON.dt.tz_convert(zone))
    ax = model.plot()
    x, y = ax.lines[0].get_data()
    assert abs(dates.date2num(model.modes()[0]) - x[np.argmax(y)]) < 0.01
    copy = pickle.loads(pickle.dumps(ax.figure))
    assert ticks(copy.axes[0].xaxis) == ["00:00", "06:00", "12:00", "18:00", "00:00"]


@pytest.mark.parametrize("setting", ["Europe/Berlin", "America/Chicago"])
def test_matplotlibs_time_zone_moves_no_label(setting):
    with plt.rc_context({"timezone": setting}):
        assert ticks(KDE(period=365 * DAY).fit(DAYS).plot().xaxis)[:3] == ["Jan", "Mar", "May"]
        assert "12:00" in ticks(KDE().fit(NOON.dt.tz_localize(None)).plot(plt.subplots()[1]).xaxis)


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_axis_of_pandas_periods_is_refused_and_the_remedy_works():
    monthly = pd.Series(0.003, pd.date_range("2024", periods=12, freq="MS"))
    with pytest.raises(ValueError, match="x_compat=True"):
        KDE().fit(DAYS).plot(ax := monthly.plot())
    assert len(ax.lines) == 1
    ax = KDE().fit(DAYS).plot(monthly.plot(ax=plt.subplots()[1], x_compat=True))
    assert ax.get_xlim()[0] < dates.date2num(np.datetime64("2024-06-01")) < ax.get_xlim()[1]


@pytest.mark.parametrize("values", [Y + 7, pd.Period("2020-01", "M") + Y], ids=["codes", "periods"])
def test_a_column_of_categories_stays_one_in_later_batches(values):
    plain = pd.DataFrame({"a": list(values)})
    model = (
        NaiveBayes().fit(plain[:100].astype("category"), Y[:100]).partial_fit(plain[100:], Y[100:])
    )
    assert_allclose(model.predict_proba(plain), chances(plain.astype("category")))


def test_dates_learnt_as_categories_are_found_as_dates():
    plain = pd.DataFrame({"a": DAYS[Y].astype("M8[s]")})
    assert NaiveBayes().fit(plain.astype("category"), Y).score(plain, Y) == 1
