"""The shares that MultivariateKDE states: its contours, levels, conditionals and p-values."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from scipy import stats

from kdenb import MultivariateKDE

rng = np.random.default_rng(0)


def normal(n, d=2):
    return rng.normal(size=(n, d))


def bounded(n):
    rows = normal(3 * n) @ [[1, 0.8], [0, 0.6]]
    return rows[rows[:, 0] > 0][:n]


SHAPES = {
    "normal": (normal, None),
    "a thin ridge": (lambda n: normal(n) @ [[1, 1], [0, 0.01]], None),
    "distant clusters": (lambda n: normal(n) + 1000 * rng.integers(2, size=(n, 1)), None),
    "a bounded column": (bounded, {0: (0, None)}),
    "exponential": (lambda n: rng.exponential(size=(n, 2)), None),
}
SOURCES = {
    "normal, 2 columns": normal,
    "exponential, 5 columns": lambda n: rng.exponential(size=(n, 5)),
    "Student's t₅, 40 columns": lambda n: rng.standard_t(5, (n, 40)),
    "counts, 3 columns": lambda n: rng.poisson(2, (n, 3)).astype(float),
}


def real_tables(tables, least=250, most=2000):
    """The numeric columns with over five values, as shuffled rows with no gaps."""
    for path in sorted(Path(tables).glob("*.csv")) if tables else []:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(columns="class")
        frame = frame.select_dtypes("number")
        frame = frame.loc[:, (frame.nunique() > 5) & (frame.isna().mean() < 0.25)].dropna()
        if len(frame) >= least and frame.shape[1] >= 2:
            yield rng.permutation(frame.to_numpy(float))[:most]


def inside_drawn(model, points):
    """The share of the points within the 50% and the 95% contour, as they are drawn."""
    ax, shares = model.plot(Figure().subplots()), []
    for pieces in ax.collections[-1].allsegs[::-1]:
        crossings = sum(Outline(piece).contains_points(points) for piece in pieces)
        shares.append(np.mean(crossings % 2))
    return shares


def contours(tables):
    for name, (draw, bounds) in SHAPES.items():
        model = MultivariateKDE(bounds=bounds).fit(draw(2000))
        for stated, held in zip((0.5, 0.95), inside_drawn(model, model.sample(10_000, 0))):
            yield "Drawn contour", f"{name}: the model's draws", stated, held, "above"
        yield (
            "Drawn contour",
            f"{name}: new rows",
            0.95,
            inside_drawn(model, draw(5000))[1],
            "above",
        )
    pairs = [np.array_split(X[:, :2], 2) for X in real_tables(tables)]
    held = [inside_drawn(MultivariateKDE().fit(seen), new) for seen, new in pairs]
    for stated, share in zip((0.5, 0.95), np.mean(held, axis=0) if held else []):
        yield "Drawn contour", f"held-out rows of {len(held)} real pairs", stated, share, "above"


def levels():
    for name, draw in list(SOURCES.items())[:3]:
        model = MultivariateKDE().fit(draw(500))
        held = np.mean(model.logpdf(model.sample(4000, 0)) >= np.log(model.level(0.95)))
        yield "`level`", f"{name}: the model's draws", 0.95, held, "above"


def covered(model, rows):
    """Whether each row's second value is in the 95% region of its conditional."""
    regions = (model.conditional({0: x}).hdi(0.95) for x in rows[:, 0])
    return [
        ((low <= y) & (y <= high)).any()
        for (low, high), y in zip(map(np.transpose, regions), rows[:, 1])
    ]


def conditionals(tables):
    for given, place in [(0, "in the middle"), (2.5, "in the tail"), (5, "beyond the rows")]:
        held = []
        for _ in range(25):
            model = MultivariateKDE().fit(normal(300) @ [[1, 0.8], [0, 0.6]])
            ends = model.conditional({0: given}).ppf([0.025, 0.975])
            held.append(np.diff(stats.norm.cdf(ends, 0.8 * given, 0.6)))
        yield "`conditional` interval", f"normal, n = 300, {place}", 0.95, np.mean(held), "above"
    ordinary, outermost = [], []
    for seen, new in (np.array_split(X[:, :2], 2) for X in real_tables(tables)):
        model, farthest = (
            MultivariateKDE().fit(seen),
            np.argsort(-abs(new[:, 0] - seen[:, 0].mean())),
        )
        ordinary += [*covered(model, new[:20])]
        outermost += [*covered(model, new[farthest[:6]])]
    for name, held in {"held-out real rows": ordinary, "the outermost of those": outermost}.items():
        yield from [("`conditional` interval", name, 0.95, np.mean(held), "above")] if held else []


def flagged(splits):
    p = np.concatenate([MultivariateKDE().fit(seen).p_values(new) for seen, new in splits])
    return {stated: np.mean(p <= stated) for stated in (0.01, 0.05)}


def p_values(tables):
    found = {
        f"{name}, n = 299": flagged((draw(299), draw(1000)) for _ in range(8))
        for name, draw in SOURCES.items()
    }
    found["rows copied 1 to 5 times"] = flagged(
        (normal(299).repeat(rng.integers(1, 6, 299), axis=0), normal(1000)) for _ in range(8)
    )
    if whole := [np.array_split(X[:, :40], 2) for X in real_tables(tables, most=1000)]:
        found[f"held-out rows of {len(whole)} real tables"] = flagged(whole)
        found["the same, in two columns"] = flagged((a[:, :2], b[:, :2]) for a, b in whole)
    for name, shares in found.items():
        yield from (("`p_values`", name, *pair, "below") for pair in shares.items())


def rows(tables):
    with warnings.catch_warnings(action="ignore"):  # some real columns are collinear
        return [*contours(tables), *levels(), *conditionals(tables), *p_values(tables)]
