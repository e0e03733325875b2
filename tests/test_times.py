"""Dates and durations as a density's values, settings and answers."""

import datetime as dt
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from kdenb import KDE, AdaptiveKDE, Histogram, NaiveBayes, load, mode_test
from kdenb.data.times import read_values

ALL = [KDE, AdaptiveKDE, Histogram]
DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
SECONDS = (86_400 * np.random.default_rng(0).gamma(6, 5, 300)).round(3)
SPANS = pd.Series(pd.to_timedelta((1000 * SECONDS).round().astype(int), unit="ms"), name="when")
START = pd.Timestamp("2024-03-01")
KINDS = {
    "duration": (SPANS, pd.Timedelta(0)),
    "date": (START + SPANS, START),
    "zoned": (START.tz_localize("Europe/Paris") + SPANS, START.tz_localize("Europe/Paris")),
}
DATES, ZONED = KINDS["date"][0], KINDS["zoned"][0]


def seconds_since(start, times):
    return np.array([(time - start) / pd.Timedelta("1s") for time in pd.Series(np.ravel(times))])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", [KDE, AdaptiveKDE, lambda: Histogram(12)])
def test_times_are_seconds_in_and_times_out(make, kind, tmp_path):
    data, start = KINDS[kind]
    make().fit(data).save(tmp_path / "model")
    model, plain = load(tmp_path / "model"), make().fit(SECONDS)
    for method in ("logpdf", "cdf", "sf", "score"):
        assert_allclose(getattr(model, method)(data), getattr(plain, method)(SECONDS), 1e-3, 1e-5)
    for method, *arguments in [("ppf", [0.1, 0.9]), ("hdi", 0.6), ("modes",), ("mean",)]:
        ours, theirs = (getattr(m, method)(*arguments) for m in (model, plain))
        assert np.shape(ours) == np.shape(theirs)
        assert_allclose(seconds_since(start, ours), np.ravel(theirs), rtol=1e-3)
    assert model.std() / np.timedelta64(1, "s") == pytest.approx(plain.std(), rel=1e-3)
    assert model.cdf(model.ppf(0.3)) == pytest.approx(0.3) and np.all(
        model.pdf(model.sample(9)) > 0
    )
    x, density = model.grid(50)
    assert_allclose(model.pdf(x[1:-1]), density[1:-1], rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_storage_does_not_matter(kind):
    data = KINDS[kind][0].where(SECONDS > 1e6)
    arrow = pa.array(data)
    stored = [
        *(data.to_numpy(), data.to_frame(), pd.Index(data), data.array, data.astype(object)),
        *(data.astype("category"), data.astype(pd.ArrowDtype(arrow.type)), data.dt.as_unit("ns")),
        *(pl.from_pandas(data), pl.from_pandas(data.to_frame()), list(data)),
        *(arrow, pa.chunked_array([arrow]), pa.table({"t": arrow}), pa.record_batch({"t": arrow})),
        arrow.to_pylist(),
    ]
    floats, variable = read_values(data)
    assert np.isnan(floats).sum() == data.isna().sum() > 0
    for form in stored:
        found, read = read_values(form)
        assert (read.kind, read.zone) == (variable.kind, variable.zone)
        np.testing.assert_array_equal(found.ravel(), floats)


def test_whole_days_times_of_day_and_masks():
    days = [dt.date(1970, 1, 2), None, dt.date(2500, 1, 1)]
    masked = np.ma.masked_array(np.array([days[0], days[0], days[2]], "M8[D]"), [0, 1, 0])
    for form in (days, np.array(days, "M8[D]"), pl.Series(days), pa.array(days), masked):
        assert_allclose(read_values(form)[0], [86_400, np.nan, 16_725_225_600], rtol=0)
    periods = pd.PeriodIndex(["1970-01-02", None], freq="D")  # in pandas 2 they end in 2262
    assert_allclose(read_values(periods)[0], [86_400, np.nan], rtol=0)
    for form in ([dt.time(9, 30)], pl.Series([dt.time(9, 30)]), pa.array([dt.time(9, 30)])):
        assert read_values(form)[0] == 9.5 * 3600


@given(
    st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2100, 1, 1)), st.sampled_from([None, "UTC"])
)
def test_a_date_comes_back_as_it_went_in(moment, zone):
    moment = pd.Timestamp(moment, tz=zone)
    floats, variable = read_values(moment)
    assert abs(pd.Timestamp(variable.from_floats(floats)) - moment) <= pd.Timedelta("1us")


@pytest.mark.filterwarnings("ignore::UserWarning")  # of the hard edges
@pytest.mark.parametrize("make", ALL)
def test_every_day_from_january_to_march(make):
    model = make().fit(pd.date_range("2023-01-01", "2023-03-31"))
    assert model.pdf(pd.Timestamp("2023-02-14")) * 86_400 == pytest.approx(1 / 90, rel=0.12)


@pytest.mark.parametrize("kind", KINDS)
def test_settings_are_times_too(kind, tmp_path):
    data, start = KINDS[kind]
    weeks = 7 * 86_400 * np.arange(15)
    summer = 3600 * (kind == "zoned")  # bins of whole days follow the clocks, which go forward
    local_weeks = weeks - summer * (weeks > 30 * 86_400)
    for ours, theirs in [
        (KDE(DAY, bounds=(start, data.max())), KDE(86_400, bounds=(0, SECONDS.max()))),
        (KDE(np.timedelta64(36, "h")), KDE(129_600)),
        (KDE("isj", resolution=dt.timedelta(days=20)), KDE("isj", resolution=20 * 86_400)),
        (AdaptiveKDE(bounds=(start, None)), AdaptiveKDE(bounds=(0, None))),
        (Histogram(pd.Index([start + 7 * DAY * k for k in range(15)])), Histogram(weeks)),
        (Histogram(HOUR, origin=start), Histogram(3600 * np.arange(2400))),
        (Histogram(7 * DAY, origin=start), Histogram(local_weeks)),
        (Histogram("fd", origin=start), Histogram("fd", origin=0)),
    ]:
        ours.fit(data).save(tmp_path / "model")
        for model in (ours, load(tmp_path / "model"), pickle.loads(pickle.dumps(ours))):
            assert_allclose(model.pdf(data), theirs.fit(SECONDS).pdf(SECONDS), rtol=2e-3)


def test_widths_come_back_as_durations():
    model = KDE().fit(DATES)
    assert_allclose(KDE(model.bandwidth_, textbook=False).fit(DATES).pdf(DATES), model.pdf(DATES))
    assert AdaptiveKDE().fit(DATES).bandwidth_ == model.bandwidth_
    assert Histogram(5).fit(DATES).edges_[0] == DATES.min()
    assert DAY < mode_test(DATES, n_resamples=3).critical_bandwidth < 9 * DAY
    search = GridSearchCV(KDE(), {"bandwidth": [HOUR, 4 * DAY, 40 * DAY]}).fit(DATES)
    assert search.best_params_ == {"bandwidth": 4 * DAY}
    logged = KDE(0.2, transform="log", bounds=(0, None)).fit(SPANS)
    assert logged.bandwidth_ == 0.2
    assert_allclose(logged.band(SPANS), KDE(0.2, transform="log").fit(SECONDS).band(SECONDS))


def test_a_daily_cycle_follows_the_local_clock():
    at_eight = pd.date_range("2024-01-01 08:00", "2024-12-31", freq="D").tz_localize("Europe/Paris")
    model = KDE(HOUR / 4, period=DAY).fit(at_eight)
    (mode,) = model.modes()
    assert mode.time() == dt.time(8) and model.std() / HOUR == pytest.approx(0.25)
    same = [at_eight[200], at_eight[3].tz_convert("Asia/Tokyo"), mode, dt.time(8), 8 * HOUR]
    assert_allclose([model.pdf(moment) for moment in same], 1 / (900 * np.sqrt(2 * np.pi)))


def test_a_cycle_starts_on_monday_or_where_it_is_told():
    fridays = pd.date_range("2024-01-05 18:00", periods=30, freq="7D")
    assert pd.Timestamp(KDE(HOUR, period=7 * DAY).fit(fridays).mean()) == pd.Timestamp(
        "2001-01-05 18:00"
    )
    week = (dt.date(2024, 6, 2), dt.date(2024, 6, 9))
    assert KDE(HOUR, period=week).fit(fridays).modes()[0] == pd.Timestamp("2024-06-07 18:00")


@pytest.mark.parametrize("period", [None, 7 * DAY])
@pytest.mark.parametrize("kind", KINDS)
def test_streams_and_dask(kind, period):
    data = KINDS[kind][0]
    whole, stream = KDE(DAY, period=period).fit(data), KDE(DAY, period=period).partial_fit([])
    stream.partial_fit(data[:100]).partial_fit(data[:0]).partial_fit(pl.from_pandas(data[100:]))
    lazy = dd.from_pandas(data, 3)
    with pytest.raises(ValueError, match="plain numbers"):
        stream.partial_fit([1.0])
    for model in (stream, KDE(DAY, period=period).fit(lazy)):
        assert_allclose(model.pdf(data), whole.pdf(data))
        assert model._variable == whole._variable and model._variable.name == "when"
    answers = whole.sf(lazy), whole.pdf(lazy.to_frame()), whole.score_samples(lazy.to_frame())
    for answer, expected in zip(
        answers, (whole.sf(data), whole.pdf(data)[:, None], whole.logpdf(data))
    ):
        assert isinstance(answer, np.ndarray)
        assert_allclose(answer, expected)
    assert whole.score(lazy) == pytest.approx(whole.score(data))


def test_a_classifier_takes_times_as_settings():
    late = (DATES.dt.hour >= 18).to_numpy()
    model = NaiveBayes({"when": KDE(HOUR / 2, period=DAY)}).fit(DATES.to_frame(), late)
    assert model.score((DATES + 400 * DAY).to_frame(), late) > 0.95


@pytest.mark.parametrize(
    "attempt, cause",
    [
        (lambda: KDE().fit(DATES).pdf(1.7e9), "x holds plain numbers.*np.datetime64"),
        (lambda: Histogram().fit(SPANS).cdf([3]), "x holds plain numbers.*durations"),
        (lambda: KDE().fit(SECONDS).pdf(START), "x holds dates.*plain numbers"),
        (lambda: KDE().fit(ZONED).pdf(DATES), "without a time zone.*Europe/Paris"),
        (lambda: KDE().fit(DATES).band(ZONED), "dates with a time zone"),
        (lambda: KDE().fit(DATES).pdf("2024-03-05"), "pd.to_datetime"),
        (lambda: KDE(7).fit(DATES), "bandwidth holds plain numbers"),
        (lambda: KDE(DAY).fit(SECONDS), "bandwidth holds durations"),
        (lambda: KDE(START).fit(DATES), "bandwidth holds dates"),
        (lambda: KDE(-DAY).fit(DATES), "positive"),
        (lambda: KDE(np.timedelta64(1, "M")).fit(DATES), "months"),
        (lambda: KDE(DAY, transform="log").fit(SPANS), "log units"),
        (lambda: KDE(transform="log").fit(DATES), "true zero"),
        (lambda: KDE(period=24).fit(DATES), "period holds plain numbers"),
        (lambda: KDE(bounds=(0, None)).fit(DATES), "bounds holds plain numbers"),
        (lambda: KDE(bounds=(None, START)).fit(DATES), r"outside bounds=\(-inf, 2024-03-01\)"),
        (lambda: KDE().fit([START, 5]), "mixes"),
        (lambda: KDE().fit(DATES).merge(KDE().fit(SPANS)), "Cannot merge"),
        (lambda: Histogram([0, 1e10]).fit(DATES), "bins holds plain numbers"),
        (lambda: Histogram(origin=5).fit(DATES), "origin holds plain numbers"),
        (lambda: Histogram(np.timedelta64(1, "ms")).fit(DATES), "1,000,000"),
        (lambda: Histogram(np.timedelta64(9, "D")).fit(SECONDS), "bins holds durations"),
    ],
)
def test_the_wrong_kind_is_named(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_a_lone_date_is_about_a_day_wide():
    with pytest.warns(UserWarning, match="Every value is the same"):
        assert KDE().fit([START, START]).bandwidth_ == DAY / 2
