"""`compare`: its stated rates, its regions, and the data that it takes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

from kdenb import compare


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_random_splits_of_a_rounded_column_give_uniform_p_values(rng):
    column = rng.lognormal(2, 1, 150).round() * (rng.random(150) < 0.6)
    splits = (np.split(rng.permutation(column), [30]) for _ in range(200))
    p = [compare(*split, random_state=rng).p_value for split in splits]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_two_values_give_fishers_exact_test():
    a, b = np.repeat([0, 1], [12, 8]), np.repeat([0, 1], [7, 13])
    exact = stats.fisher_exact([[12, 8], [7, 13]]).pvalue
    assert compare(a, b).p_value == pytest.approx(exact, abs=0.04)


def test_a_difference_of_spread_is_found_more_often_than_by_kolmogorov_and_smirnov(rng):
    pairs = [(rng.normal(size=100), rng.normal(0, 1.5, 100)) for _ in range(60)]
    ours = sum(compare(*pair).p_value <= 0.05 for pair in pairs)
    assert ours > 1.5 * sum(stats.ks_2samp(*pair).pvalue <= 0.05 for pair in pairs)


def test_regions_lie_where_the_distributions_differ(rng):
    a, b = rng.uniform(0, 10, (2, 20_000))
    b[(b > 4) & (b < 5) & (rng.random(20_000) < 0.3)] += 3
    np.testing.assert_allclose(compare(a, b).regions, [[4, 5], [7, 8]], atol=0.2)


def test_a_point_mass_is_a_region_of_its_own(rng):
    a, b = rng.normal(40, 10, (2, 3000)).round()
    b[:500] = 40
    result = compare(a, b)
    assert [40, 40] in result.regions.tolist()
    assert f"At 40: {100 * np.mean(a == 40):.3g}% of a" in result.summary()


def test_the_rest_of_a_column_of_zeros_is_still_compared(rng):
    a, b = (np.append(np.zeros(30_000), rng.lognormal(0, sd, 300)) for sd in (1, 2))
    assert compare(a, b).p_value < 0.01


def test_storage_is_no_difference(rng):
    x = rng.normal(5, 1, 5000).round(1)
    assert (
        compare(x, x.astype(np.float32)).p_value == 1 == compare(x, x * 3 / 3 + 0.1 - 0.1).p_value
    )


@settings(max_examples=25)
@given(*[st.lists(st.integers(-9, 9), min_size=1, max_size=30)] * 2)
def test_the_order_of_the_samples_and_their_scale_do_not_matter(a, b):
    result = compare(a, b)
    assert 0 < result.p_value <= 1 and np.isfinite(result.statistic)
    assert compare(np.exp(b), np.exp(a[::-1])).p_value == result.p_value
    assert result.regions.shape[1] == 2 and (result.p_value <= 0.05 or not len(result.regions))


def test_constants_and_the_largest_floats():
    assert compare([3] * 50, [3] * 9).p_value == 1
    assert compare([-1.7e308] * 50, [1.7e308] * 50).regions.tolist() == [
        [-1.7e308] * 2,
        [1.7e308] * 2,
    ]


def test_dates_give_regions_of_dates_and_a_plot(rng):
    start = pd.Timestamp("2024-01-01", tz="Asia/Tokyo")
    a, b = (pd.Series(start + pd.to_timedelta(rng.normal(m, 9, 500), "D")) for m in (50, 60))
    result = compare(a.rename("$1 or $2"), b.dt.tz_convert("UTC").rename("<b>"))
    assert result.regions[0, 0] < a.median() < b.median() < result.regions[-1, 1]
    assert str(result.regions[0, 0].tzinfo) == "Asia/Tokyo" and "$1 or $2" in result.summary()
    ax = result.plot(Figure().subplots())
    assert len(ax.patches) == len(result.regions) and np.ptp(ax.get_xlim()) < 200


def test_bad_samples_are_named():
    with pytest.raises(ValueError, match="a holds plain numbers, but b holds durations"):
        compare([1, 2], pd.to_timedelta([1, 2], "s"))
    with pytest.raises(ValueError, match="b is empty"):
        compare([1, 2], [])
    with pytest.warns(UserWarning, match="Skipped 1 missing .* in a"):
        assert compare([1, 2, np.nan], [1, 2]).p_value == 1
