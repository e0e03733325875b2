"""The default curves of a long-tailed column."""

import numpy as np
import pytest

from kdenb import KDE, AdaptiveKDE


def amounts(seed):
    "Whole amounts with a long tail, two fifths of them zero."
    rng = np.random.default_rng(seed)
    return rng.lognormal(5, 2, 700).clip(1).round() * (rng.random(700) > 0.4)


def test_the_adaptive_mean_is_near_that_of_the_rows():
    ratios = [AdaptiveKDE().fit(x).mean() / x.mean() for x in map(amounts, range(4))]
    assert min(ratios) > 0.95 and max(ratios) < 1.2


@pytest.mark.parametrize("seed", range(4))
def test_values_halfway_between_grid_points_do_not_depend_on_units(seed):
    x = amounts(seed)
    assert KDE().fit(2.54 * x).bandwidth_ / 2.54 == pytest.approx(KDE().fit(x).bandwidth_, rel=1e-3)


@pytest.mark.parametrize("n", [10, 100, 1000])
def test_smoothing_a_long_tail_keeps_the_mean_near_that_of_the_rows(n):
    samples = np.random.default_rng(0).lognormal(0, 1.7, (10, n))
    ratios = [KDE().fit(x).mean() / x.mean() for x in samples]
    assert min(ratios) > 0.9 and max(ratios) < 1.12
