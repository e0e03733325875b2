"""Rounding, heaps, piles, copies and rounding error, through the three density estimators."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, stats

from kdenb import KDE, AdaptiveKDE, Histogram, datasets
from kdenb.core.recording import read_recording
from kdenb.core.summarise import summarise
from kdenb.core.ties import distinct, merge_close, rounding_step
from kdenb.density.bandwidth.selection import RULES

ALL = [KDE, AdaptiveKDE, Histogram]
GRID = np.linspace(-3, 3, 601)
quietly = pytest.mark.filterwarnings("ignore::UserWarning")


def to_step(x, step):
    return np.round(x / step) * step


def some(rng, share, first, second):
    return np.where(rng.random(len(first)) < share, first, second)


def metropolis(n, jump, rng):
    """A chain on the standard normal, which stays put whenever a move is refused."""
    chain = [0.0]
    for move, bar in zip(rng.normal(0, jump, n - 1).tolist(), rng.exponential(2, n - 1).tolist()):
        here = chain[-1]
        chain.append(here + move if (here + move) ** 2 - here**2 < bar else here)
    return np.array(chain)


def difference(z, rng, kind=float):
    before = rng.uniform(0, 9, len(z)).round(1)
    return (before + z).round(1).astype(kind) - before.astype(kind)


# Each turns a standard normal sample into a record of it.
RECORDINGS = {
    "rounded": lambda z, rng: to_step(z, 0.2),
    "difference": difference,
    "float32 difference": lambda z, rng: difference(z, rng, np.float32),
    "heaped": lambda z, rng: some(rng, 0.4, to_step(z, 0.25), to_step(z, 0.05)),
    "partly rounded": lambda z, rng: some(rng, 0.5, to_step(z, 0.2), z),
    "two units": lambda z, rng: some(rng, 0.5, to_step(z, 0.05), to_step(z, 0.127)),
    "logs of counts": lambda z, rng: 2 * np.log(np.round(40 * np.exp(z / 2)) / 40),
    "bootstrap": lambda z, rng: rng.choice(z, len(z)),
    "chain": lambda z, rng: metropolis(len(z), 2.4, rng),
}


@pytest.mark.parametrize("n", [2000, 30_000])
@pytest.mark.parametrize("name", RECORDINGS)
def test_every_recording_gives_the_bell(name, n):
    rng = np.random.default_rng(0)
    x = RECORDINGS[name](rng.normal(size=n), rng)
    with warnings.catch_warnings(action="error"):
        models = [make().fit(x) for make in ALL]
    assert 0.7 < models[0].bandwidth_ / (1.06 * n**-0.2) < 1.6
    for model, allowed in zip(models, [0.05, 0.05, 0.15]):
        assert abs(model.pdf(GRID) - stats.norm.pdf(GRID)).max() < allowed


@pytest.mark.parametrize("make", ALL)
def test_a_difference_of_rounded_values_is_a_rounded_value(make):
    rng = np.random.default_rng(0)
    x = rng.normal(5, 0.5, 1000).round(1) - rng.normal(3, 0.5, 1000).round(1)
    points = 2.013 + GRID / 2
    assert_allclose(make().fit(x).pdf(points), make().fit(x.round(1)).pdf(points), atol=2e-3)


@quietly
@pytest.mark.parametrize("rows", [500, 5000, 333_333])
def test_copies_are_counted_once_at_any_size(rows):
    z = np.random.default_rng(0).normal(size=rows)
    x, stream = np.tile(z, 3), KDE()
    for batch in np.array_split(x, 7):
        stream.partial_fit(batch)
    merged = KDE().fit(z).merge(KDE().fit(z)).merge(KDE().fit(z))
    weighted = KDE().fit(z, sample_weight=np.full(rows, 3))
    widths = [model.bandwidth_ for model in (KDE().fit(x), stream, merged, weighted)]
    assert_allclose(widths, KDE().fit(z).bandwidth_, rtol=0.02)


@quietly
@pytest.mark.parametrize("make", [AdaptiveKDE, Histogram])
def test_copies_change_no_curve(make):
    z = np.random.default_rng(0).normal(size=1000)
    assert_allclose(make().fit(np.tile(z, 5)).pdf(GRID), make().fit(z).pdf(GRID), atol=3e-3)


def test_real_detail_survives_rounding_and_copies():
    rng = np.random.default_rng(1)
    claw = datasets.marron_wand("Claw").sample(20_000, rng)
    for x in (to_step(claw, 0.1), rng.choice(claw, 20_000)):
        assert len(signal.find_peaks(KDE().fit(x).pdf(GRID), prominence=0.1)[0]) == 5


@settings(max_examples=25, deadline=None)
@given(
    st.sampled_from(list(RECORDINGS)),
    st.sampled_from([1e-9, 1 / 2.54, 1.8, 1e9]),
    st.sampled_from([0, -273.15, 1e4]),
    st.integers(0, 9),
)
def test_units_order_and_last_bits_do_not_matter(name, factor, shift, seed):
    rng = np.random.default_rng(seed)
    x = RECORDINGS[name](rng.normal(size=800), rng).astype(float)
    other = rng.permutation((x + shift) * factor) * (1 + 2e-16 * rng.integers(-2, 3, len(x)))
    assert KDE().fit(other).bandwidth_ / factor == pytest.approx(KDE().fit(x).bandwidth_, rel=0.01)


@pytest.mark.parametrize("name", RECORDINGS)
def test_float32_does_not_matter(name):
    rng = np.random.default_rng(2)
    x = 20 + RECORDINGS[name](rng.normal(size=800), rng).astype(float)
    single = some(rng, 0.5, x.astype(np.float32), x)
    assert KDE().fit(single).bandwidth_ == pytest.approx(KDE().fit(x).bandwidth_, rel=0.02)


@pytest.mark.parametrize("make", ALL)
@pytest.mark.parametrize("shift", [0, 100])
def test_row_sums_are_constant(make, shift):
    sums = np.random.default_rng(0).dirichlet(np.ones(9), 5000).sum(axis=1) + shift
    noisy, exact = (make().fit(x) for x in (sums, np.full(5000, 1.0 + shift)))
    assert_allclose(noisy.cdf(1 + shift + GRID / 7), exact.cdf(1 + shift + GRID / 7), atol=1e-6)
    assert np.ptp(noisy.cdf(1 + shift + np.array([-1e-6, 1e-6]))) > 0.999


@given(st.integers(0, 999), st.sampled_from([0.001, 0.1, 0.25, 7.0]), st.floats(-50, 50))
def test_merging_recovers_the_step(seed, step, offset):
    rng = np.random.default_rng(seed)
    first, second = step * rng.integers(0, 30, (2, 400))
    x, ones = np.sort((first + offset) - (second + offset)), np.ones(400)
    merged = merge_close(x, ones)
    assert len(np.unique(merged)) == len(np.unique(np.round(x / step)))
    assert rounding_step(*distinct(merged, ones)) == pytest.approx(step)


def test_top_coding_leaves_the_bandwidth_alone():
    age = np.random.default_rng(4).normal(45, 12, 20_000).round()
    model = KDE().fit(np.minimum(age, 65))
    assert model.masses_ == {65: pytest.approx(np.mean(age >= 65))}
    assert 0.3 < model.bandwidth_ / KDE().fit(age).bandwidth_ < 1.2


@pytest.mark.parametrize("n", [30, 300, 3000, 30_000])
def test_clean_data_is_not_nagged_or_discounted(n):
    rng = np.random.default_rng(n)
    for truth in datasets.marron_wand():
        x = truth.sample(n, rng)
        with warnings.catch_warnings(action="error"):
            KDE().fit(x)
        assert read_recording(summarise(x)).copies == 1


def test_resolution_zero_takes_ties_at_their_word():
    x = np.repeat(np.random.default_rng(6).normal(size=200), 10)
    assert KDE("isj", resolution=0).fit(x).bandwidth_ < 0.01
    assert KDE(resolution=0).fit(x).bandwidth_ < KDE().fit(x).bandwidth_ / 4


@quietly
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("step", [1e-9, 0.25])
def test_turning_the_clock_changes_no_rule(rule, step):
    hours = to_step(np.random.default_rng(7).vonmises(0, 1, 600) * 12 / np.pi, step)
    widths = [KDE(rule, period=24).fit(hours + turn).bandwidth_ for turn in (0, 5.3, 12)]
    assert_allclose(widths, widths[0], rtol=1e-3)


@pytest.mark.parametrize("step, offset", [(1, 0), (0.1, 3.05), (2.54, -100)])
def test_histogram_bins_hold_whole_steps(step, offset):
    model = Histogram().fit(offset + step * np.arange(256).repeat(400))
    steps = np.diff(model.edges_) / step
    assert_allclose(steps, np.round(steps))
    assert np.ptp(model.counts_[:-1]) == 0


@pytest.mark.parametrize("bins", ["auto", "fd"])
@pytest.mark.parametrize("outlier", [-3.4e38, 3.4e38, -1e300])
def test_histogram_beside_a_vast_outlier(bins, outlier):
    model = Histogram(bins).fit(np.append(np.random.default_rng(0).normal(size=1000), outlier))
    assert model.pdf(0) == pytest.approx(0.4, abs=0.06) and model.counts_.sum() == 1001
    assert np.ptp(model.plot().get_xlim()) < 12


def test_too_many_bins_are_refused():
    with pytest.raises(ValueError, match="limit of 10,000,000"):
        Histogram(10**9).fit([0, 1])
