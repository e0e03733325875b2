"""What a density of one variable states: its modes, its regions, its bands and its draws."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import RandomizedSearchCV

from kdenb import KDE, AdaptiveKDE, Histogram, NormalMixture, datasets, load, mode_test

every_estimator = pytest.mark.parametrize("make", [KDE, AdaptiveKDE, Histogram])
CHILDREN = np.repeat([0, 1, 2, 3, 4, 5, 6], [678, 118, 80, 5, 4, 5, 1])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def payments(rng, n=5000):
    return (rng.lognormal(8.7, 0.9, n) * (rng.random(n) < 0.1)).round()


def held(region, x):
    return np.mean(((x >= region[:, :1]) & (x <= region[:, 1:])).any(axis=0))


@pytest.mark.parametrize(
    "model",
    [KDE(), KDE(0.02), KDE(0.05, kernel="uniform"), KDE(0.1, transform="log"), Histogram(60)],
    ids=repr,
)
def test_noise_seldom_makes_a_second_mode(model, rng):
    draws = [rng.random, rng.standard_exponential, lambda n: rng.lognormal(size=n)] * 12
    assert sum(len(model.fit(draw(600)).modes()) > 1 for draw in draws) <= 3


def test_a_flat_density_under_a_narrow_kernel_has_one_mode(rng):
    assert sum(len(KDE(0.003).fit(x).modes()) > 1 for x in rng.random((30, 1000))) <= 3


@every_estimator
@pytest.mark.parametrize("number", [6, 7, 10])
def test_real_modes_are_found(make, number):
    truth = datasets.marron_wand(number)
    model = make().fit(truth.sample(5000, 0))
    near = 0.15 if number == 10 else 0.4
    assert_allclose(np.sort(model.modes()), np.sort(truth.modes()), atol=near)
    assert set(model.modes(0.999)) <= set(model.modes()) <= set(model.modes(None))


def test_a_lognormal_has_one_mode_and_one_region(rng):
    x = rng.lognormal(size=4000)
    for model in (KDE().fit(x), AdaptiveKDE().fit(x)):
        assert len(model.modes()) == len(model.hdi(0.95)) == 1
    assert len(KDE(0.1).fit(x).modes()) == 1 and len(KDE(0.1).fit(x).modes(None)) > 20


@every_estimator
def test_a_small_far_cluster_is_a_mode_and_a_stray_row_is_not(make, rng):
    x = np.concatenate([rng.normal(size=2000), rng.normal(50, 0.5, 30), [-40]])
    assert_allclose(make().fit(x).modes(), [0, 50], atol=1.5)


@every_estimator
def test_the_modes_of_counts_are_values(make, rng):
    assert make().fit(CHILDREN).modes().tolist() == [0]
    assert make().fit(CHILDREN).modes(None).tolist() == [0, 5]
    assert make().fit(rng.poisson(2.5, 5000)).modes().tolist() == [2]
    ratings = np.repeat([1, 2, 3, 4, 5], [200, 60, 80, 200, 460])
    assert make().fit(ratings).modes().tolist() == [5, 1]


def test_a_pile_is_a_mode_and_makes_no_other(rng):
    first, second = KDE().fit(payments(rng)).modes()
    assert first == 0 and 1500 < second < 5000
    hours = np.where(rng.random(20_000) < 0.4, 40, rng.normal(40, 10, 20_000).round())
    assert KDE().fit(hours).modes().tolist() == [40]


@every_estimator
def test_a_hump_and_a_small_pile_show_beside_a_vast_pile(make, rng):
    amounts = rng.choice(rng.normal(1900, 300, 90).round(), 1500)
    modes = make().fit(np.concatenate([np.zeros(30_000), amounts, np.full(160, 99_999)])).modes()
    assert modes[0] == 0 and 99_999 in modes and np.any(abs(modes - 1900) < 400)


def test_modes_on_a_cycle(rng):
    hours = rng.normal([0, 9], 1.5, (500, 2)).ravel() % 24
    assert_allclose(np.sort((KDE(0.1, period=24).fit(hours).modes() + 5) % 24), [5, 14], atol=1)
    assert len(KDE(3, period=24).fit([1, 2, 13]).modes()) == 1
    assert len(KDE(0.3, period=24).fit(24 * rng.random(2000)).modes()) == 1
    whole = rng.choice([22, 23, 0, 1, 11, 12], 2000, p=[0.1, 0.2, 0.3, 0.2, 0.05, 0.15])
    assert KDE(period=24).fit(whole).modes().tolist() == [0, 12]
    assert KDE(period=24).fit(whole).hdi(0.9).tolist() == [[12, 12], [22, 1]]
    assert KDE(period=24).fit(whole).hdi(0.75, contiguous=True).tolist() == [[22, 1]]


@pytest.mark.parametrize("hours", [[0, 12], [3, 15], [6, 14, 22]])
def test_a_few_evenly_spaced_masses_on_a_cycle_are_all_modes(hours):
    assert KDE(period=24).fit(hours * 50).modes().tolist() == hours
    assert KDE(period=24).fit(hours * 50 + hours[:1]).modes().tolist() == hours


def test_days_that_are_equally_common_have_no_mode():
    assert not len(KDE(period=7).fit(np.arange(700)).modes())


def test_weights_set_the_evidence_for_a_mode():
    x = [-1.4, 1.4]
    assert len(KDE(1).fit(x, sample_weight=[500, 500]).modes()) == 2
    assert len(KDE(1).fit(x, sample_weight=[500.5, 500.5]).modes()) == 1


@every_estimator
def test_regions_of_point_masses(make):
    assert make().fit(np.full(500, 2024)).hdi(0.95).tolist() == [[2024, 2024]]
    for contiguous in (False, True):
        assert make().fit(CHILDREN).hdi(0.95, contiguous).tolist() == [[0, 2]]
        assert make().fit(CHILDREN).hdi(0.5, contiguous).tolist() == [[0, 0]]


@pytest.mark.parametrize("model", [KDE(), KDE(0.3), AdaptiveKDE(), Histogram()], ids=repr)
def test_far_values_do_not_stretch_a_region(model, rng):
    x = np.append(rng.normal(size=500), np.full(50, 1e20))
    region = model.fit(x).hdi(0.95)
    assert np.all((abs(region) < 10) | np.isclose(region, 1e20)) and held(region, x) > 0.93


@every_estimator
@pytest.mark.parametrize("mass", [0.5, 0.95])
def test_the_shortest_interval_beats_every_other(make, mass, rng):
    model = make().fit(np.append(rng.gamma(2, 1, 700), rng.normal(12, 1, 300)))
    ((start, end),) = model.hdi(mass, contiguous=True)
    q = np.linspace(0, 1 - mass, 301)[1:-1]
    assert model.cdf(end) - model.cdf(start) == pytest.approx(mass)
    assert end - start <= np.min(model.ppf(q + mass) - model.ppf(q)) + 1e-4


@pytest.mark.filterwarnings("ignore:Every value is the same")
@settings(max_examples=40, deadline=None)
@given(
    st.sampled_from([KDE, Histogram]),
    st.dictionaries(st.integers(-9, 30), st.sampled_from([1, 1, 2, 30, 400]), min_size=1),
    st.floats(0.05, 0.99),
    st.booleans(),
)
def test_a_region_holds_at_least_its_mass(make, counts, mass, contiguous):
    model = make().fit(np.repeat(list(counts), list(counts.values())))
    region = model.hdi(mass, contiguous)
    assert np.all(np.diff(region.ravel()) >= 0) and len(model.modes()) >= 1
    assert np.sum(model.cdf(region[:, 1]) - model.cdf(region[:, 0] - 1e-4)) >= mass - 1e-5


def test_a_known_density_answers_the_same_questions():
    bell, humps = NormalMixture([1], [3], [2]), NormalMixture([2, 1], [9, -9], [1, 1])
    for contiguous in (False, True):
        assert_allclose(bell.hdi(0.9, contiguous), [stats.norm(3, 2).interval(0.9)], atol=1e-4)
    assert_allclose(humps.modes(), [9, -9], atol=1e-5)
    assert bell.sf(40) == pytest.approx(stats.norm(3, 2).sf(40), abs=0)


@pytest.mark.parametrize("model", [KDE(), KDE(0.5), KDE("scott", resolution=0)], ids=repr)
def test_a_band_on_counts_is_as_wide_as_resampling_says(model, rng):
    x = rng.geometric(0.35, 5000)
    low, high = model.fit(x).band(2)
    spread = np.std([model.fit(rng.choice(x, 5000)).pdf(2) for _ in range(100)])
    assert high - low == pytest.approx(2 * 1.96 * spread, rel=0.25)


def test_a_simultaneous_band_holds_everywhere(rng):
    x = np.linspace(-5, 5, 150)
    mean = stats.norm.pdf(x, 0, np.hypot(1, 0.25))
    models = [KDE(0.25).fit(sample) for sample in rng.normal(size=(200, 400))]
    for simultaneous, least, most in [(True, 0.94, 0.995), (False, 0.1, 0.6)]:
        bands = np.array([model.band(x, simultaneous=simultaneous) for model in models])
        assert least <= ((bands[:, 0] <= mean) & (mean <= bands[:, 1])).all(axis=1).mean() <= most


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_band_takes_its_n_from_the_rows_or_from_ess(simultaneous, rng):
    x, points = rng.normal(size=500), [-1, 0, np.nan, 30]
    once = KDE(0.3).fit(x).band(points, simultaneous=simultaneous)
    chain = KDE(0.3).fit(x.repeat(9))
    assert_allclose(chain.band(points, simultaneous=simultaneous, ess=500), once)
    assert np.ptp(chain.band(0, simultaneous=simultaneous)) < np.ptp(once, axis=0)[1] / 2.5


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_band_holds_the_estimate(simultaneous, rng):
    model = KDE().fit(payments(rng))
    x = np.append(model.grid(200)[0], [0, -5, 1e300])
    low, high = model.band(x, simultaneous=simultaneous)
    assert np.all((low >= 0) & (low <= model.pdf(x)) & (model.pdf(x) <= high * (1 + 1e-12)))


@every_estimator
def test_rvs_draws_as_scipy_does(make, rng):
    model = make().fit(rng.uniform(1, 2, 200))
    assert np.ndim(model.rvs()) == 0 and model.rvs((2, 3)).shape == (2, 3)
    assert_allclose(model.rvs(5, random_state=1), model.sample(5, random_state=1))
    search = RandomizedSearchCV(Ridge(), {"alpha": model}, n_iter=2, cv=2, random_state=0)
    assert 0.5 < search.fit(np.eye(6), np.arange(6)).best_params_["alpha"] < 2.5


@pytest.mark.parametrize(
    "ask, cause",
    [
        (lambda model: model.sample(10**13), "limit of 100,000,000"),
        (lambda model: model.rvs((10**7, 10**7)), "limit of 100,000,000"),
        (lambda model: model.grid(10**13), "limit of 10,000,000"),
        (lambda model: model.rvs(2.5), "size must be a whole number"),
        (lambda model: model.modes(95), "confidence must lie between 0 and 1"),
        (lambda model: model.band(0, ess=0), "ess must be a positive"),
        (lambda model: datasets.marron_wand(1).sample(10**13), "limit of 100,000,000"),
    ],
)
def test_a_bad_request_is_named(ask, cause):
    with pytest.raises(ValueError, match=cause):
        ask(KDE(1).fit([0]))


def test_the_largest_and_smallest_floats(rng):
    z = rng.normal(size=200)
    assert_allclose(KDE(3e-301).fit(1e-300 * z).band(0), 1e300 * np.array(KDE(0.3).fit(z).band(0)))
    assert mode_test(np.append(z, [-1.7e308, 1.7e308]), n_resamples=19).p_value > 0.05
    with pytest.raises(ValueError, match="further than a float"):
        Histogram().fit([-1.7e308, 0, 1.7e308])


def test_mode_test_raises_few_false_alarms(rng):
    draws = [rng.random, rng.standard_cauchy, lambda n: rng.geometric(0.5, n)] * 20
    p = np.array([mode_test(draw(200), n_resamples=19, random_state=rng).p_value for draw in draws])
    assert np.sum(p <= 0.05) <= 5


def test_a_histogram_gives_counts_their_own_bins():
    model = Histogram().fit(CHILDREN)
    assert_allclose(model.edges_, np.arange(-0.5, 7))
    assert_allclose([model.mean(), model.std()], [CHILDREN.mean(), CHILDREN.std()])
    assert model.cdf(-0.01) == 0 and set(model.sample(500, 0)) <= set(CHILDREN)
    assert model.pdf(0) == pytest.approx(678 / 891) and "0 (76.1%)" in model.summary()


@pytest.mark.parametrize("heap", [5, 10, 20])
def test_bins_hold_whole_heaps_and_stay_above_zero(heap, rng):
    x = rng.gamma(1.5, 6 * heap, 20_000)
    model = Histogram().fit(
        np.where(rng.random(20_000) < 0.5, heap * (x / heap).round(), x.round())
    )
    assert_allclose(np.diff(model.edges_[1:]), heap)
    assert model.edges_[0] >= -0.5 and model.cdf(-1e-3) == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_histogram_respects_a_pile(sign, rng, tmp_path):
    x = sign * payments(rng)
    (model := Histogram().fit(x)).save(tmp_path / "model")
    for same in (model, load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        points = sign * np.array([-1, 0, 1000, 10_000])
        assert_allclose(same.sf(points), np.mean(x > points[:, None], axis=1), atol=0.004)
        assert same.mean() == pytest.approx(x.mean(), rel=0.02) and same.ppf(0.5) == 0
        assert same.modes()[0] == 0
    assert_allclose(model.counts_, np.histogram(x, model.edges_)[0])


@pytest.mark.parametrize(
    "zone, start",
    [
        ("Europe/Paris", "2024-03-25"),
        ("Europe/Paris", "2024-10-20"),
        ("Australia/Lord_Howe", "2024-04-01"),
        ("America/Havana", "2024-03-05"),  # the clocks skip midnight
    ],
)
def test_daily_bins_follow_the_local_clock(zone, start):
    days = pd.date_range(start, periods=13).tz_localize(zone, nonexistent="shift_forward")
    for origin in (None, days[0], days[-1]):
        model = Histogram(pd.Timedelta(days=1), origin=origin).fit(days)
        assert model.counts_.tolist() == [1] * 13
        assert [edge.timestamp() for edge in model.edges_[:-1]] == [d.timestamp() for d in days]
