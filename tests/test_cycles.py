"""`KDE(period=...)`, against the wrapped sum and under turns of the clock."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from kdenb import KDE, NaiveBayes, NaiveBayesCV, load
from kdenb.core.kernels import KERNELS
from kdenb.density.bandwidth.selection import RULES

HOURS = np.linspace(0, 24, 97)


def night(n, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(n) < 0.7, rng.normal(23.5, 1.2, n), rng.normal(9, 2, n)) % 24


def wrapped_logpdf(x, data, h, kernel="gaussian"):
    turns = 24 * np.arange(-int(1.5 * h) - 1, int(1.5 * h) + 2)
    u = (x[:, None] - (np.asarray(data)[:, None] + turns).ravel()) / h
    return special.logsumexp(KERNELS[kernel].logpdf(u), axis=1) - np.log(len(data) * h)


def test_two_calls_at_midnight():
    model = KDE(1, period=24).fit([23.5, 0.5])
    assert_allclose(model.pdf([0, 24, -48]), 0.352065, atol=1e-6)
    assert_allclose(model.cdf([0, 12, 24, 36, -np.inf, np.inf]), [0, 0.5, 1, 0.5, 0, 1])
    assert model.modes().tolist() == [0] and model.mean() == pytest.approx(0, abs=1e-9)
    assert model.std() == pytest.approx(np.hypot(1, stats.circstd([23.5, 0.5], high=24)))
    ((start, end),) = model.hdi(0.9)
    assert start == pytest.approx(24 - end, abs=1e-5) and 1 < end < 2


@pytest.mark.parametrize("h", [0.4, 9])
@pytest.mark.parametrize("kernel", KERNELS)
def test_methods_agree_with_the_wrapped_sum(kernel, h):
    data = night(40)
    model = KDE(h, kernel=kernel, period=24).fit(data + 24 * np.arange(-20, 20))
    assert_allclose(model.pdf(HOURS), np.exp(wrapped_logpdf(HOURS, data, h, kernel)), atol=1e-9)
    x, density = model.grid(3000)
    assert_allclose(integrate.cumulative_trapezoid(density, x), model.cdf(x[1:]), atol=2e-3)
    q = np.array([0, 1e-4, 0.3, 0.9, 1])
    assert_allclose(model.cdf(model.ppf(q)), q, atol=1e-8)
    assert stats.kstest(model.sample(1000, 0), model.cdf).pvalue > 1e-4


@pytest.mark.parametrize("h", [0.02, 0.5, 5])
def test_the_fast_path_keeps_its_promise(h):
    data = np.random.default_rng(1).normal(0.3, 0.6, 6000) % 24  # noon is a far tail
    exact = wrapped_logpdf(HOURS, data, h)
    error = abs(KDE(h, period=24).fit(data).logpdf(HOURS) - exact)
    assert np.all(error <= 1e-3 * np.maximum(1, abs(exact + np.log(h))))


@pytest.mark.parametrize("n", [300, 10_000])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_unchanged_by_turning_the_clock(rule, n):
    data = night(n)
    widths = [KDE(rule, period=24).fit(data + turn).bandwidth_ for turn in (0, 7.3, 15)]
    degrees = KDE(rule, period=(-180, 180)).fit(15 * data).bandwidth_
    assert_allclose([*widths, degrees / 15], widths[0], rtol=0.01)
    assert 0.1 < widths[0] < 2.5


@settings(max_examples=12)
@given(st.lists(st.integers(0, 47), min_size=1, max_size=6), st.floats(-100, 100))
def test_summaries_turn_with_the_clock(halves, turn):
    data = np.append(halves, [halves[0]] * 7) / 2  # heavy enough to have one mean and one top
    plain, turned = KDE(1.1, period=24).fit(data), KDE(1.1, period=24).fit(data + turn)
    moved = np.array([turned.mean() - plain.mean(), turned.modes()[0] - plain.modes()[0]])
    assert_allclose((moved - turn + 12) % 24, 12, atol=1e-4)
    assert turned.std() == pytest.approx(plain.std())
    first, second = (np.diff(model.hdi(0.8)) % 24 for model in (plain, turned))
    assert first.sum() == pytest.approx(second.sum())


def test_a_flat_cycle_has_no_mode_and_no_mean():
    model = KDE(3, period=24).fit(np.arange(24))
    assert not len(model.modes()) and np.isnan(model.mean()) and model.std() == np.inf
    assert np.sum(np.diff(model.hdi(0.5)) % 24) == pytest.approx(12)


@pytest.mark.parametrize("n", [300, 30_000])
def test_batching_and_saving_do_not_matter(n, tmp_path):
    data, stream = night(n) + 48, KDE(period=24)
    for batch in np.array_split(data, 5):
        stream.partial_fit(batch)
    stream.save(tmp_path / "model")
    merged = KDE(period=24).fit(data[:99]).merge(KDE(period=(0, 24)).fit(data[99:]))
    lazy, whole = KDE(period=24).fit(da.from_array(data, n // 3)), KDE(period=24).fit(data)
    for model in (stream, merged, lazy, load(tmp_path / "model")):
        assert_allclose(model.pdf(HOURS - 24), whole.pdf(HOURS), atol=3e-4)
    with pytest.raises(ValueError, match="period="):
        whole.merge(KDE(period=12).fit(data))


def test_the_band_covers_at_the_join():
    rng = np.random.default_rng(2)

    def coverage(h):
        low, high = np.transpose(
            [KDE(h, period=24).fit(24 * rng.random(150)).band(0) for _ in range(400)]
        )
        return np.mean((low <= 1 / 24) & (high >= 1 / 24))

    assert coverage(1) == pytest.approx(0.95, abs=0.03)
    assert coverage(8) > 0.92  # a bump overlaps its own images, and the band errs on the wide side


@pytest.mark.parametrize("n", [200, 12_000])
def test_a_classifier_takes_a_cycle(n, tmp_path):
    hours, y = np.append(night(n), (night(n, 1) + 3) % 24), np.repeat([0, 1], n)
    model = NaiveBayes({"hour": KDE(0.7, period=24)}).fit({"hour": hours}, y)
    model.save(tmp_path / "model")
    logs = np.array([wrapped_logpdf(HOURS, hours[y == k], 0.7) for k in (0, 1)]).T
    for fitted in (model, load(tmp_path / "model")):
        found = fitted.predict_proba({"hour": HOURS + 24})
        assert_allclose(found, special.softmax(logs, axis=1), atol=2e-3)


def test_the_search_takes_a_cycle():
    hours, y = np.append(night(200), (night(200, 1) + 3) % 24), np.repeat([0, 1], 200)
    model = NaiveBayesCV({"hour": KDE(period=24)}).fit({"hour": hours}, y)
    assert_allclose(*(model.predict_proba({"hour": HOURS + turn}) for turn in (0, 24)), atol=1e-9)
    turned = NaiveBayesCV({"hour": KDE(period=24)}).fit({"hour": (hours + 7) % 24}, y)
    assert_allclose(
        turned.predict_proba({"hour": HOURS + 7}), model.predict_proba({"hour": HOURS}), atol=0.02
    )
    assert model.score({"hour": hours}, y) > 0.75


@pytest.mark.parametrize(
    "arguments, cause",
    [
        *(
            ({"period": bad}, "period must be")
            for bad in (0, -24, np.inf, (3, 3), (0, None), "day")
        ),
        ({"period": 24, "bounds": (0, 24)}, "with bounds"),
        ({"period": 24, "transform": "log"}, "with transform"),
    ],
)
def test_a_bad_period_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        KDE(**arguments).fit([1, 2, 3])


def test_whole_turns_leave_no_rounding_error_for_a_rule_to_find():
    assert list(KDE(period=24).fit(16.1 + 24 * np.arange(500)).masses_) == [16.1]


@pytest.mark.parametrize("days", [1, 7])
def test_an_event_at_one_time_of_the_cycle_has_one_mode(days):
    period = np.timedelta64(days, "D")
    model = KDE(period=period).fit(np.datetime64("2024-01-01T09:00") + period * np.arange(100))
    assert list(model.modes()) == list(model.masses_) == [np.datetime64("2001-01-01T09:00")]
