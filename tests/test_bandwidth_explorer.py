"""The bandwidth explorer shows the default curve, groups and times, and its code agrees."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from numpy.testing import assert_allclose
from passengers import passengers
from test_explorers import from_code
from test_groups import stems

from kdenb import KDE, explore

rng = np.random.default_rng(0)
CLAIMS = np.where(rng.random(3000) < 0.7, 0, rng.lognormal(7, 1, 3000))
DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.gamma(4, 20, 400), "D")


def assert_drawn(line, model):
    x, y = line.get_data()
    clear = ~np.isin(x, list(model.masses_))
    assert_allclose(y[clear], model.pdf(x[clear]), atol=3e-3 * y.max())


def assert_every_idea_opens(explorer):
    for idea in explorer.controls["show"].options:
        explorer.controls["show"].value = idea
        assert "#D55E00" not in explorer.message.value


def test_it_opens_on_the_default_curve_and_a_drag_changes_only_the_bandwidth():
    explorer, default = explore.bandwidth(CLAIMS), KDE().fit(CLAIMS)
    assert_drawn(explorer.idea.curve, default)
    assert len(explorer.parts["bandwidth"].box.value) <= 3
    explorer.parts["bandwidth"].handle.value += 20
    pasted = from_code(explorer, x=CLAIMS)
    assert pasted.bandwidth_ > 2 * default.bandwidth_ and pasted.masses_ == default.masses_
    assert_drawn(explorer.idea.curve, pasted)
    assert stems(explorer.idea.ax) == [pytest.approx(default.masses_)]


def test_the_switch_shows_the_textbook_sum_at_the_same_bandwidth():
    explorer = explore.bandwidth(CLAIMS)
    explorer.controls["bandwidth"].value, explorer.controls["textbook"].value = 500, True
    assert explorer.code == "KDE(500).fit(x)" and not stems(explorer.idea.ax)
    assert_drawn(explorer.idea.curve, KDE(500).fit(CLAIMS))
    assert explore.bandwidth(CLAIMS, bandwidth=500).image.value == explorer.image.value


def test_counts_have_no_bandwidth_to_drag_until_the_switch_is_on():
    explorer = explore.bandwidth(rng.poisson(2, 2000))
    assert_every_idea_opens(explorer)
    assert explorer.controls["bandwidth"].disabled
    explorer.controls["textbook"].value = True
    assert not explorer.controls["bandwidth"].disabled


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_groups_share_one_slider_and_the_code_draws_them(scale):
    X = passengers()[0].dropna()
    explorer = explore.bandwidth(X, column="fare", by="port")
    explorer.controls["scale"].value = scale
    explorer.parts["bandwidth"].handle.value += 10
    h = explorer.controls["bandwidth"].value
    names = [text.get_text() for text in explorer.figure.legends[0].get_texts()]
    assert names == list(explorer.estimator) == sorted(set(X.port))
    assert_allclose([model.bandwidth_ for model in explorer.estimator.values()], h, rtol=1e-12)
    for ours, pasted in zip(explorer.idea.curves, from_code(explorer, X=X).lines):
        x, y = pasted.get_data()
        inside = (x > ours.get_xdata()[5]) & (x < ours.get_xdata()[-5])
        assert_allclose(np.interp(x, *ours.get_data())[inside], y[inside], atol=0.02 * y.max())
    assert_every_idea_opens(explorer)


def test_a_group_of_one_row_does_not_move_the_slider():
    x, by = np.append(rng.normal(size=300), 1.0), ["many"] * 300 + ["one"]
    h = explore.bandwidth(x, by=by).controls["bandwidth"].value
    assert h == pytest.approx(KDE().fit(x[:300]).bandwidth_)


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_get_a_date_axis_and_a_slider_in_days(zone):
    days = pd.Series(DAYS.tz_localize(zone))
    explorer = explore.bandwidth(days, bounds=(pd.Timestamp("2024-03-01", tz=zone), None))
    assert (explorer.parts["bandwidth"].unit.value, explorer.controls["lower"].value) == (
        "days",
        "2024-03-01",
    )
    explorer.controls["bandwidth"].value = 12.5
    pasted, (x, y) = from_code(explorer, x=days), explorer.idea.curve.get_data()
    assert pasted.bandwidth_ == pd.Timedelta(days=12.5) and pasted.bounds[0].hour == 0
    at = pd.Series(dates.num2date(x[5:])).dt.tz_convert(zone)
    assert_allclose(y[5:], 86_400 * pasted.pdf(at), atol=3e-3 * y.max())
    assert "May" in [label.get_text() for label in explorer.idea.ax.get_xticklabels()]
    assert_every_idea_opens(explorer)
    explorer.controls["upper"].value = "soon"
    assert "such as 2024-03-01" in explorer.message.value


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_durations_get_a_slider_in_their_own_unit(scale):
    waits = pd.Series(pd.to_timedelta(np.append(0, rng.gamma(3, 6, 300)), "min"))
    explorer = explore.bandwidth(waits, bandwidth=pd.Timedelta(seconds=90))
    assert explorer.code == "KDE(timedelta(minutes=1.5)).fit(x)"
    explorer.controls["scale"].value = scale
    pasted = from_code(explorer, x=waits)
    assert_allclose(pasted.pdf(waits[1:9]), explorer.estimator.pdf(waits[1:9]), rtol=1e-4)
