"""The default curve has point masses, soft ends and a stretched axis, through every method."""

import datetime as dt
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from kdenb import KDE, AdaptiveKDE, NaiveBayes, load

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("make", [KDE, AdaptiveKDE])

COLUMNS = {
    "bell": lambda r, n: r.normal(size=n),
    "exponential": lambda r, n: r.exponential(size=n),
    "uniform": lambda r, n: r.random(n),
    "lognormal": lambda r, n: r.lognormal(0, 1.5, n),
    "left tail": lambda r, n: -r.lognormal(0, 1, n),
    "heavy tails": lambda r, n: r.standard_t(2, n),
    "mostly zeros": lambda r, n: r.lognormal(8, 1, n).round() * (r.random(n) < 0.15),
    "clipped": lambda r, n: r.normal(size=n).clip(-1, 1),
    "counts": lambda r, n: r.geometric(0.35, n) - 1.0,
    "ages": lambda r, n: 18 + r.gamma(2, 10, n).round(),
    "missing code": lambda r, n: np.where(r.random(n) < 0.04, 999.0, r.integers(18, 90, n)),
}
every_column = pytest.mark.parametrize("name", COLUMNS)


def column(name, n=2000, seed=0):
    return COLUMNS[name](np.random.default_rng(seed), n)


def between_values(x):
    values = np.unique(x)
    return ((values[1:] + values[:-1]) / 2)[:: len(values) // 200 + 1]


@every_column
@pytest.mark.parametrize("make, n", [(KDE, 400), (KDE, 20_000), (AdaptiveKDE, 400)])
def test_the_curve_agrees_with_its_rows(make, name, n):
    x = column(name, n)
    model, cuts, half = make().fit(x), between_values(x), 0.5 * (x % 1 == 0).all()
    assert abs(model.cdf(cuts) - np.searchsorted(np.sort(x), cuts) / n).max() < 0.05
    assert model.cdf(x.min() - half - 1e-9) + model.sf(x.max() + half) < 2.5 / n
    assert np.isfinite(model.logpdf([x.min() - np.ptp(x), x.max() + np.ptp(x)])).all()
    assert abs(model.mean() - x.mean()) < 0.06 * x.std()


@both
@every_column
def test_the_methods_agree_with_one_another(make, name):
    model = make().fit(column(name))
    x, heights = model.grid(4000)
    assert np.trapezoid(heights, x) + sum(model.masses_.values()) == pytest.approx(1, abs=3e-3)
    assert_allclose(model.cdf(x) + model.sf(x), 1, atol=1e-6)
    assert (np.diff(model.cdf(x)) > -1e-9).all()
    q = np.array([1e-6, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6])
    places = model.ppf(q)
    jumps = np.array([model.masses_.get(place, 0) for place in places])
    assert ((model.cdf(places) > q - 1e-7) & (model.cdf(places) - jumps < q + 1e-7)).all()
    draws = np.sort(model.sample(20_000, random_state=0))
    assert abs(np.searchsorted(draws, x, "right") / 20_000 - model.cdf(x)).max() < 0.015
    for value, share in model.masses_.items():
        assert np.mean(draws == value) == pytest.approx(share, abs=0.015)


@both
@pytest.mark.parametrize(
    "name, masses",
    [
        ("mostly zeros", [0]),
        ("clipped", [-1, 1]),
        ("missing code", [999]),
        ("ages", []),
        ("bell", []),
    ],
)
def test_piles_are_masses_with_their_shares(make, name, masses):
    x = column(name, 6000)
    assert make().fit(x).masses_ == {m: pytest.approx(np.mean(x == m)) for m in masses}


@pytest.mark.parametrize("scale", [1, 0.1, 2.54])
def test_every_count_is_a_mass(scale):
    x = scale * np.repeat(np.arange(7), [678, 118, 80, 5, 4, 5, 1])
    model = KDE().fit(x)
    assert list(model.masses_) == np.unique(x).tolist()
    assert model.pdf(0) == pytest.approx(678 / 892 / scale)
    assert KDE(bounds=(0, None)).fit(x).mean() == pytest.approx(x.mean(), rel=0.01)


@pytest.mark.parametrize("n", [3, 30, 300, 30_000])
def test_rounding_and_heaps_are_no_masses(n):
    rng = np.random.default_rng(n)
    age = rng.normal(45, 12, n)
    heaped = np.where(rng.random(n) < 0.4, 5 * np.round(age / 5), age.round())
    assert KDE().fit(age.round()).masses_ == KDE().fit(heaped).masses_ == {}


def test_one_heavy_weight_is_no_mass():
    rng = np.random.default_rng(0)
    assert not KDE().fit(rng.normal(size=5000), sample_weight=rng.lognormal(0, 2, 5000)).masses_


@both
def test_a_constant_is_one_mass(make):
    model = make().fit(np.full(500, 2024))
    assert model.masses_ == {2024: 500 / 501} and model.std() < 0.1
    assert model.hdi().tolist() == [[2024, 2024]] and np.isfinite(model.logpdf(2025))


def test_new_rows_fall_beyond_the_ends_as_often_as_stated():
    rng, stated, counted = np.random.default_rng(0), [], []
    for x in rng.exponential(size=(150, 60)):
        stated.append(KDE().fit(x).cdf(x.min()))
        counted.append(stats.expon.cdf(x.min()))
    assert np.mean(stated) == pytest.approx(np.mean(counted), rel=0.2)


@both
def test_a_bound_is_hard_and_keeps_the_slope(make):
    models = [make(bounds=(0, None)).fit(column("exponential", 4000, seed)) for seed in range(30)]
    assert np.mean([model.pdf(0) for model in models]) == pytest.approx(
        1, abs=0.04 if make is KDE else 0.08
    )
    model = models[0]
    assert model.cdf(0) == model.ppf(0) == model.pdf(-1e-9) == model.grid()[0][0] == 0
    assert model.sample(50_000, random_state=0).min() >= 0


@pytest.mark.parametrize("factor", [0.5, 1, 5])
@pytest.mark.parametrize("name", ["bell", "exponential", "uniform"])
def test_the_curve_is_continuous_at_a_soft_end(name, factor):
    x = column(name, 200)
    model = KDE(f"{factor}*auto").fit(x)
    for end in (x.min(), x.max()):
        assert_allclose(*model.pdf(end + np.array([-1e-10, 1e-10])), rtol=0.02)


def test_a_distant_bound_leaves_the_end_soft():
    x = 18 + column("exponential")
    model = KDE(bounds=(0, None)).fit(x)
    assert model.cdf(18) < 1 / 2000 and model.logpdf(-1) == -np.inf < model.logpdf(1)


def test_a_long_tail_has_one_peak():
    model = KDE().fit(np.random.default_rng(0).lognormal(size=4000))
    assert len(model.modes()) == len(model.hdi()) == 1
    assert model.bandwidth_ == pytest.approx(1.06 * 4000**-0.2, rel=0.3)  # the median is 1


@pytest.mark.parametrize("model", [KDE(textbook=True), KDE(0.3), KDE("silverman")], ids=repr)
def test_the_textbook_sum_is_the_plain_one(model):
    x, points = column("clipped", 500), np.linspace(-2, 2, 41)
    direct = stats.norm.pdf(points[:, None], x, model.fit(x).bandwidth_).mean(axis=1)
    assert_allclose(model.pdf(points), direct, rtol=1e-9, atol=1e-300)
    assert model.masses_ == {} and "textbook" in model.summary()


@every_column
def test_the_bandwidth_as_a_number_gives_the_same_curve(name):
    x = column(name)
    model = KDE().fit(x)
    again, half = (KDE(h, textbook=False).fit(x) for h in (model.bandwidth_, "0.5*auto"))
    assert_allclose(again.logpdf(x), model.logpdf(x), atol=1e-9)
    assert half.masses_ == model.masses_
    assert half.bandwidth_ == pytest.approx(model.bandwidth_ / 2)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "epanechnikov"},
        {"transform": "log"},
        {"period": 24},
        {"method": "exact"},
        {"bandwidth": "isj"},
        {"bandwidth": np.std},
    ],
    ids=["kernel", "log", "cycle", "exact", "named rule", "function"],
)
def test_every_setting_keeps_the_masses(options):
    x = np.append(np.random.default_rng(0).gamma(4, 1, 1500), np.full(500, 9.99))
    model = KDE(textbook=False, **options).fit(x)
    points, heights = model.grid(2000)
    assert model.masses_ == {9.99: 0.25}
    assert np.trapezoid(heights, points) == pytest.approx(0.75, abs=2e-3)


@every_column
@pytest.mark.parametrize("n", [3000, 40_000])
def test_batches_merging_and_repeats_equal_one_fit(name, n):
    x, stream = column(name, n), KDE()
    for batch in np.array_split(x, 7):
        stream.partial_fit(batch)
    values, counts = np.unique(x, return_counts=True)
    weighted = np.tile(values, 2), None, np.append(counts // 2, counts - counts // 2)
    whole, cuts = KDE().fit(x), between_values(x)
    merged = KDE().fit(x[: n // 3]).merge(KDE().fit(x[n // 3 :]))
    for other in (stream, merged, KDE().fit(*weighted)):
        assert other.masses_ == pytest.approx(whole.masses_)
        assert other.bandwidth_ == pytest.approx(whole.bandwidth_, rel=0.02)
        assert_allclose(other.cdf(cuts), whole.cdf(cuts), atol=1e-3)


@pytest.mark.parametrize("order", [1, -1])
def test_a_stream_that_changes_its_scale(order):
    rng = np.random.default_rng(0)
    batches, stream = [rng.normal(0, 100, 5000), rng.normal(0, 0.01, 50_000)], KDE()
    for batch in batches[::order]:
        stream.partial_fit(batch)
    assert np.ptp(stream.cdf([-0.02, 0.02])) == pytest.approx(0.87, abs=0.01)
    assert np.ptp(stream.cdf([-100, 100])) == pytest.approx(0.971, abs=0.005)


@both
def test_the_scale_of_fractional_weights_does_not_matter(make):
    rng = np.random.default_rng(0)
    x = rng.normal(rng.choice([-2, 2], 1000), 0.5)
    widths = [make().fit(x, sample_weight=np.full(1000, w / 1000)).bandwidth_ for w in (1, 10, 100)]
    assert_allclose(widths, make().fit(x).bandwidth_, rtol=1e-6)


def test_dask_gives_the_same_curve():
    da = pytest.importorskip("dask.array")
    x = np.sort(column("mostly zeros", 30_000))
    lazy, whole = KDE().fit(da.from_array(x, 7000)), KDE().fit(x)
    assert lazy.masses_ == pytest.approx(whole.masses_)
    assert_allclose(lazy.sf([1000, 9000]), whole.sf([1000, 9000]), atol=1e-3)


def test_dates_have_masses_and_ends():
    start = np.datetime64("2024-01-01")
    days = np.random.default_rng(0).exponential(60, 2000).astype(int) + 1
    model = KDE().fit(start + np.append(days, np.full(500, 400)))
    assert [(day == start + 400, share) for day, share in model.masses_.items()] == [(True, 0.2)]
    assert model.cdf(dt.date(2024, 1, 1)) < 1e-3 and "2025-02-04" in model.summary()


@both
@every_column
def test_saving_keeps_the_curve(make, name, tmp_path):
    x = column(name, 500)
    model = make(bounds=(x.min() - 1e-3, None)).fit(x)
    model.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.summary() == model.summary()
        assert np.array_equal(copy.logpdf(x), model.logpdf(x))
        assert np.array_equal(copy.sample(9, 0), model.sample(9, 0))


@settings(max_examples=30)
@given(st.sampled_from(list(COLUMNS)), st.integers(0, 99), st.sampled_from([1e-9, 2.54, 1e9]))
def test_units_and_one_row_change_little(name, seed, factor):
    x = column(name, 300, seed)
    width = KDE().fit(x).bandwidth_
    assert KDE().fit(factor * (x + 100)).bandwidth_ / factor == pytest.approx(
        KDE().fit(x + 200).bandwidth_, rel=0.01
    )
    assert KDE().fit(x[1:]).bandwidth_ == pytest.approx(width, rel=0.15)


@both
@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 1, 2, 3, 0.1, 1e-12, -5, 1e20, -1e150])
            | st.floats(-9, 9).map(lambda v: round(v, 6)),
            st.sampled_from([1, 1, 1, 2, 30, 500]),
        ),
        min_size=2,
        max_size=25,
        unique_by=lambda row: row[0],
    )
)
def test_any_small_sample_gives_a_distribution(make, rows):
    values, counts = map(np.array, zip(*rows))
    model = make().fit(np.repeat(values, counts))
    assert np.isfinite(model.logpdf(values)).all() and 0 < model.bandwidth_ < np.inf
    assert_allclose(model.cdf([-np.inf, np.inf]), [0, 1], atol=1e-12)
    assert np.isfinite(
        [*model.ppf([0.1, 0.9]), *model.sample(20, 0), model.mean(), *model.grid(9)[1]]
    ).all()
    assert "Bandwidth" in model.summary()


def test_a_shift_does_not_merge_close_values_among_binned_ones():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(0, 20, 19_000).round(4), np.repeat([-1e-4, 0, 1e-4], [40, 70, 40]))
    near, far = KDE().fit(x), KDE().fit(x + 100)
    assert list(far.masses_.values()) == pytest.approx(list(near.masses_.values()))
    assert far.bandwidth_ == pytest.approx(near.bandwidth_, rel=0.01)


def test_masses_across_midnight_are_one_step_apart():
    model = KDE(period=24).fit([0.0] * 40 + [23.0] * 30)
    assert model.modes().tolist() == [0] and model.pdf(0) == pytest.approx(40 / 71)


@pytest.mark.parametrize("strays", [0, 1])
def test_a_modest_ceiling_is_a_mass_even_with_a_row_past_it(strays):
    x = np.append(np.repeat(np.arange(40.0), [100] * 39 + [220]), np.full(strays, 41.0))
    assert list(KDE().fit(x).masses_) == [39]


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_the_ends_of_flat_rounded_data_are_seldom_masses(n):
    samples = np.random.default_rng(0).integers(0, 40, (100, n))
    assert np.mean([bool(KDE().fit(x).masses_) for x in samples]) <= 0.05


@pytest.mark.parametrize("kind", ["zeros", "counts", "ceiling", "coarse bell", "heaps"])
def test_a_classifier_sets_aside_the_large_masses_that_a_density_finds(kind):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    x = {
        "zeros": np.exp(z) * (rng.random(3000) < 0.5),
        "counts": rng.poisson(1.5, 3000),
        "ceiling": z.round(1).clip(max=0.5),
        "coarse bell": np.append(z[:1500].round(), 20 * z[1500:]).round(),
        "heaps": np.where(rng.random(3000) < 0.7, 10 * z.round(), (10 * z).round()),
    }[kind]
    large = [value for value, share in KDE().fit(x).masses_.items() if share >= 0.2]
    found = NaiveBayes().fit(x[:, None], np.arange(3000) % 2).distribution(0, 0).masses_
    assert list(found) == large and bool(large) == (kind not in ("coarse bell", "heaps"))


@pytest.mark.parametrize("seed", range(4))
def test_shifting_whole_numbers_away_from_zero_keeps_the_bandwidth(seed):
    x = np.floor(40 * np.random.default_rng(seed).beta(1, 1.5, 1500))
    assert KDE().fit(x + 100).bandwidth_ == pytest.approx(KDE().fit(x).bandwidth_, rel=1e-6)
