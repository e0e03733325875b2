"""Every report of why agrees with the others, and with what the model does."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PolyCollection
from numpy.testing import assert_allclose

from kdenb import NaiveBayes, NaiveBayesCV, SemiNaiveBayes, plot


def claims(n, seed=0):
    """A table like a census: a skewed amount that is mostly zero, text, gaps and an interaction."""
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, n))
    amount = np.where(rng.random(n) < 0.8, 0, rng.lognormal(7, 1, n).round())
    job, gap = rng.choice(["clerk", "cook", "nurse"], n), rng.random(n) < 0.1
    odds = -1.2 + np.where(gap, 1.8, -0.6 * a) + b + 1.5 * b * c + (job == "cook") + (amount > 0)
    X = pd.DataFrame({"a": np.where(gap, np.nan, a), "b": b, "c": c, "amount": amount, "job": job})
    return X.assign(noise=noise), rng.logistic(size=n) < odds


X, Y = claims(2500)


@pytest.fixture(scope="module", params=[NaiveBayes, NaiveBayesCV, SemiNaiveBayes])
def model(request):
    return request.param().fit(X, Y)


@pytest.fixture(scope="module")
def semi():
    return SemiNaiveBayes().fit(X, Y)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def log_odds(model, rows):
    return model.predict_joint_log_proba(rows) @ [-1, 1]


def drawn(ax):
    """Some of the values in a panel, with None for a gap, and the effects drawn for them."""
    if ax.containers:
        names = [label.get_text() for label in ax.get_yticklabels()]
        return [(name, bar.get_width()) for name, bar in zip(names, ax.containers[0])]
    curve, *marks = ax.lines
    found = list(zip(*curve.get_data()))[10:-10:40]
    found += [each for m in marks if m.get_marker() == "D" for each in zip(*m.get_data())]
    return found + [(None, m.get_ydata()[0]) for m in marks if m.get_marker() == "o"]


def test_a_drawn_effect_is_what_changing_that_cell_does(model):
    rows = X[:1000]
    for ax in plot.effects(model):
        values, effects = zip(*drawn(ax))
        changed = [rows.assign(**{ax.get_title(): np.nan if v is None else v}) for v in values]
        moves = np.array([log_odds(model, each) for each in changed]) - np.array(effects)[:, None]
        if isinstance(model, SemiNaiveBayes):  # on average, since columns interact
            assert_allclose(moves.mean(axis=1), moves.mean(), atol=0.2)
        else:
            assert_allclose(moves - moves[0], 0, atol=1e-9)
        listed = [model.explain(each[:1]).summary() for each in changed]
        sizes = [each["log_odds"][each["term"].index(ax.get_title())] for each in listed]
        assert_allclose(sizes, effects, atol=1e-9)


def test_the_table_and_the_waterfall_add_up_to_the_prediction(model):
    rows = pd.concat([X[:3], X[X.a.isna()][:1], X[:1].assign(b=np.nan)])
    why = model.explain(rows)
    for i, total in enumerate(log_odds(model, rows)):
        sizes, bars = why.summary(i)["log_odds"], why.plot(i).containers[0]
        assert_allclose([sum(sizes), bars[-1].get_width()], total)
        assert_allclose(sorted(bar.get_width() for bar in bars[:-1]), sorted(sizes), atol=1e-12)


def test_importances_rank_the_summary_and_the_panels(model):
    found = model.feature_importances_
    assert_allclose(model.summary()["mean_evidence"], found)
    panels = [ax.get_title() for ax in plot.effects(model)]
    assert panels == X.columns[np.argsort(-found, kind="stable")].tolist()
    assert found[-1] < 0.3 * found[:2].min()


@pytest.mark.parametrize("make", [NaiveBayesCV, SemiNaiveBayes])
def test_effects_are_centred_and_a_gap_has_its_own(make):
    model = make().fit(X, Y)
    why = model.explain(X)
    effects = why.contributions @ [-1, 1]
    assert_allclose(effects.mean(axis=0), 0, atol=1e-6)
    assert effects[X.a < -1.5, 0].mean() > 0.3 and effects[X.a > 1.5, 0].mean() < -0.5
    row = int(np.argmax(X.a.isna() & (model.predict(X) == 1) & (X.b.abs() < 0.3)))
    line = pd.DataFrame(why.summary(row)).set_index("term").loc["a"]
    assert line.note == "missing" and 0.8 < line.log_odds < 2.2
    assert "a" in model.explain(X[row : row + 1]).reasons(2)[0]
    assert "b" not in model.explain(X[:200].assign(b=np.nan)).reasons(6)


def test_the_reasons_name_the_columns_of_a_product():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 8))
    y = rng.logistic(size=2000) < 3 * points[:, 2] * points[:, 5]
    model = SemiNaiveBayes().fit(points, y)
    clear = points[np.abs(points[:, 2] * points[:, 5]) > 0.5][:300]
    assert np.mean([set(row) == {2, 5} for row in model.explain(clear).reasons(2)]) > 0.95
    assert set(np.argsort(-model.feature_importances_)[:2]) == {2, 5}


def test_reasons_follow_the_lines_of_the_summary(semi):
    why = semi.explain(X[:40])
    for i, (reason, answer) in enumerate(zip(why.reasons(1)[:, 0], semi.predict(X[:40]))):
        lines = pd.DataFrame(why.summary(i))[1:]
        totals = lines.groupby(lines.term.str.removeprefix("joint term: ")).log_odds.sum()
        support = totals * (1 if answer else -1)
        assert reason is None or support[reason] > support.max() - 0.1


def test_bands_are_wider_where_rows_are_few_and_can_be_left_out(model):
    curve, bars = plot.effects(model, ["b", "job"])
    (band,) = [each for each in curve.collections if isinstance(each, PolyCollection)]
    edge = pd.DataFrame(band.get_paths()[0].vertices).groupby(0)[1]
    heights = edge.max() - edge.min()
    assert heights[-0.5:0.5].mean() < 0.7 * heights[heights.index.to_series().abs() > 2].mean()
    assert any(isinstance(each, LineCollection) for each in bars.collections)
    curve, bars = plot.effects(model, ["b", "job"], band=False)
    assert not bars.collections and not any(
        isinstance(c, PolyCollection) for c in curve.collections
    )


def test_levels_keep_their_order_and_times_their_zone():
    rng, order = np.random.default_rng(0), ["low", "medium", "high"]
    noon = pd.Timestamp("2024-05-01 12:00", tz="Asia/Tokyo")
    table = pd.DataFrame(
        {
            "risk": pd.Categorical(rng.choice(order, 300), order, ordered=True),
            "when": noon + pd.to_timedelta(rng.normal(0, 40, 300), unit="min"),
        }
    )
    model = SemiNaiveBayes().fit(table, (table.when > noon) ^ (rng.random(300) < 0.1))
    risk, when = plot.effects(model, ["risk", "when"])
    when.figure.canvas.draw()
    assert [label.get_text() for label in risk.get_yticklabels()] == order
    assert "12:00" in [label.get_text() for label in when.get_xticklabels()]
    assert "11:00" in repr(
        model.explain(table[:1].assign(when=noon - pd.Timedelta("1h"))).summary()
    )
