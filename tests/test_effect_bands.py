"""The band of a NaiveBayes effect allows for the bias of smoothing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kdenb import KDE, NaiveBayes
from kdenb.classify.effect_errors import likelihood_errors
from kdenb.data.tables import read_table

Y, CONTRAST = np.arange(4000) % 2, np.array([-1, 1])


def effects_and_errors(model, x):
    table = read_table({"x": x})
    effects = model._model.terms(table)[:, 0] @ CONTRAST
    return effects, likelihood_errors(model._model, 0, table, CONTRAST)


@pytest.mark.parametrize("likelihood", ["auto", "kde", KDE(0.5, bounds=(-9, 9))])
def test_the_band_of_an_oversmoothed_curve_holds_the_truth(likelihood):
    rng, x, held = np.random.default_rng(0), np.linspace(-1.5, 2.5, 9), []
    for _ in range(30):
        model = NaiveBayes(likelihood, bandwidth=0.5).fit({"x": rng.normal(Y)}, Y)
        effects, errors = effects_and_errors(model, x)
        held.append(abs(effects - (x - 0.5)) < 1.96 * errors)
        assert errors.max() < 0.6
    assert np.mean(held) > 0.9


def test_a_point_mass_has_the_error_of_a_share_and_a_gap_has_none():
    rng = np.random.default_rng(0)
    X = {"x": rng.lognormal(size=4000) * (rng.random(4000) < 0.5)}
    _, errors = effects_and_errors(NaiveBayes().fit(X, Y), [0, np.nan])
    assert_allclose(errors, [np.sqrt(2 / 2000), 0], rtol=0.05)
