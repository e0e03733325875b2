"""MultivariateKDE against the best fixed kernel, GetDist and SciPy; and how steady it is."""

import logging
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import getdist
import numpy as np
import pandas as pd
from measure import (
    compare,
    megabytes,
    peak_bytes,
    print_row,
    seconds,
    start_comparison,
    start_table,
)
from scipy import fft, optimize, special, stats

from kdenb import MultivariateKDE
from kdenb.core.lattice import bin_by_spline

SIZES, REPEATS, NODES = (200, 2000), 3, 128

# The twelve test densities of Wand and Jones (1993), JASA 88(422), with the numbers as they stand
# in github.com/fabnavarro/MakeDensity2d. A component is (weight, two means, two standard
# deviations, correlation).
T, Y = 2 / 3, 2 / 3**0.5
WAND_JONES = {
    "A": [(1, 0, 0, 0.5, 1, 0)],
    "B": [(1, 0, 0, 1, 1, 0.7)],
    "C": [(1, 0, 0, 1, 1, 0), (1, 0.5, 0.5, T, T, 0), (3, 13 / 12, 13 / 12, 5 / 9, 5 / 9, 0)],
    "D": [(2, 0, 0, 1, 2, 0.5), (1, 0, 0, T, 1 / 3, -0.5)],
    "E": [(1, -1, 0, T, T, 0), (1, 1, 0, T, T, 0)],
    "F": [(1, -1.5, 0, 0.25, 1, 0), (1, 1.5, 0, 0.25, 1, 0)],
    "G": [(1, -1, 1, T, T, 0.6), (1, 1, -1, T, T, 0.6)],
    "H": [(1, 1, -1, T, T, 0.7), (1, -1, 1, T, T, 0)],
    "I": [
        (9, -1.2, 1.2, 0.6, 0.6, 0.3),
        (9, 1.2, -1.2, 0.6, 0.6, -0.6),
        (2, 0, 0, 0.25, 0.25, 0.2),
    ],
    "J": [(1, -1.2, 0, 0.6, 0.6, 0.7), (1, 1.2, 0, 0.6, 0.6, 0.7), (1, 0, 0, 0.6, 0.6, -0.7)],
    "K": [(3, -1, 0, 0.6, 0.7, 0.6), (3, 1, Y, 0.6, 0.7, 0), (1, 1, -Y, 0.6, 0.7, 0)],
    "L": [
        (1, -1, 1, T, T, 0.4),
        (3, -1, -1, T, T, 0.6),
        (1, 1, -1, T, T, -0.7),
        (3, 1, 1, T, T, -0.5),
    ],
}


class Shape(NamedTuple):
    draw: object  # (n, rng) -> rows
    pdf: object
    low: tuple
    high: tuple


def normal_mixture(components):
    table = np.array(components, float)
    shares, means, sds = table[:, 0] / table[:, 0].sum(), table[:, 1:3], table[:, 3:5]
    parts = [
        stats.multivariate_normal(mean, np.outer(sd, sd) * [[1, r], [r, 1]])
        for mean, sd, r in zip(means, sds, table[:, 5])
    ]

    def draw(n, rng):
        rows = np.array([part.rvs(n, random_state=rng) for part in parts])
        return rows[rng.choice(len(parts), n, p=shares), np.arange(n)]

    def pdf(x):
        return shares @ [part.pdf(x) for part in parts]

    return Shape(draw, pdf, (means - 5.5 * sds).min(axis=0), (means + 5.5 * sds).max(axis=0))


def draw_banana(n, rng):
    x = rng.normal(size=n)
    return np.column_stack([x, rng.normal(x**2 / 2, 0.5)])


def banana_pdf(x):
    return stats.norm.pdf(x[:, 0]) * stats.norm.pdf(x[:, 1], x[:, 0] ** 2 / 2, 0.5)


def draw_ring(n, rng):
    angles = rng.uniform(0, 2 * np.pi, n)
    return rng.normal(2 * np.column_stack([np.cos(angles), np.sin(angles)]), 0.3)


def ring_pdf(x):
    r = np.hypot(*x.T)
    return stats.norm.pdf(r, 2, 0.3) * special.i0e(2 * r / 0.09) / (0.3 * np.sqrt(2 * np.pi))


GAMMA, STUDENT = stats.gamma([2, 3]), stats.multivariate_t([0, 0], [[1, 0.5], [0.5, 1]], df=4)
OTHER_SHAPES = {
    "banana": Shape(draw_banana, banana_pdf, (-5, -4), (5, 9)),
    "ring": Shape(draw_ring, ring_pdf, (-5, -5), (5, 5)),
    "gamma": Shape(
        lambda n, rng: GAMMA.rvs((n, 2), rng), lambda x: GAMMA.pdf(x).prod(1), (-3, -3), (12, 15)
    ),
    "t(4)": Shape(STUDENT.rvs, STUDENT.pdf, (-10, -10), (10, 10)),
}


class Mesh:
    """A shape's density on a grid, by which squared errors are integrated."""

    def __init__(self, shape):
        self.low, self.steps = np.array(shape.low), np.subtract(shape.high, shape.low) / NODES
        self.axes = self.low[:, None] + self.steps[:, None] * np.arange(NODES)
        self.points = np.array(np.meshgrid(*self.axes, indexing="ij")).reshape(2, -1).T
        self.truth = shape.pdf(self.points)

    def error(self, density):
        return np.sum((np.ravel(density) - self.truth) ** 2) * self.steps.prod()

    def least_error(self, X):
        """The error of the best fixed kernel for this very sample, searched for by FFT."""
        places = (X - self.low) / self.steps
        places = places[((places >= 1) & (places < NODES - 3)).all(axis=1)]
        table = np.zeros((NODES + 3, NODES + 3))
        bin_by_spline(table, places.T + 1, np.full(len(places), 1 / len(X) / self.steps.prod()))
        cycles = np.array(np.meshgrid(fft.fftfreq(NODES), fft.rfftfreq(NODES), indexing="ij"))
        sample = fft.rfft2(table[1:-2, 1:-2]) / np.sinc(cycles).prod(axis=0) ** 4
        omega = 2 * np.pi * cycles / self.steps[:, None, None]
        start = np.linalg.cholesky(np.cov(X.T)) * len(X) ** (-1 / 6)

        def log_error(p):
            root = start @ [[np.exp(p[0]), 0], [p[2], np.exp(p[1])]]
            kernel = np.exp(-np.square(np.tensordot(root.T, omega, 1)).sum(axis=0) / 2)
            return np.log(self.error(fft.irfft2(sample * kernel)))

        return np.exp(optimize.minimize(log_error, [-0.4, -0.4, 0], tol=1e-2).fun)

    def of_getdist(self, X):
        density = by_getdist(X)
        inside = [
            (x >= known[0]) & (x <= known[-1])
            for x, known in zip(self.axes, (density.x, density.y))
        ]
        return density(*self.axes, grid=True) * np.outer(*inside)


def by_getdist(X):
    samples = getdist.MCSamples(samples=X, names=["x", "y"], sampler="uncorrelated")
    return samples.get2DDensity("x", "y", normalized=True)


def error_ratios(shapes, n, rng, repeats=REPEATS):
    """Geometric means of the error over the best kernel's: Scott, auto, adaptive and GetDist."""
    logs, settings = [], [{"bandwidth": "scott"}, {}, {"adaptive": True}]
    for shape in shapes:
        mesh = Mesh(shape)
        for X in (shape.draw(n, rng) for _ in range(repeats)):
            ours = [MultivariateKDE(method="binned", **s).fit(X).pdf(mesh.points) for s in settings]
            errors = [mesh.error(density) for density in [*ours, mesh.of_getdist(X)]]
            logs.append(np.log(np.divide(errors, mesh.least_error(X))))
    return np.exp(np.mean(logs, axis=0))


def verdict(value, most):
    return f"≤ {most:.2f}" + ("" if value <= most else ", **missed**")


def accuracy():
    headings = (
        "Densities",
        "n",
        '`"scott"`',
        '`"auto"`',
        "Target",
        "`adaptive`",
        "Target",
        "GetDist",
    )
    start_table("Error in two variables, over the best fixed kernel's", *headings)
    rng, mixtures = np.random.default_rng(0), [normal_mixture(c) for c in WAND_JONES.values()]
    for n, most, most_adaptive in zip(SIZES, (1.2, 1.1), (0.8, 0.45)):
        scott, auto, adaptive, theirs = error_ratios(mixtures, n, rng)
        fixed = f"{scott:.2f}", f"{auto:.2f}", verdict(auto, most)
        flexible = f"{adaptive:.2f}", verdict(adaptive, most_adaptive), f"{theirs:.2f}"
        print_row("Wand–Jones", f"{n:,}", *fixed, *flexible)
    for n in SIZES:
        scott, auto, adaptive, theirs = error_ratios(OTHER_SHAPES.values(), n, rng, 2 * REPEATS)
        flexible = f"{adaptive:.2f}", verdict(adaptive, 0.95 * theirs), f"{theirs:.2f}"
        print_row(", ".join(OTHER_SHAPES), f"{n:,}", f"{scott:.2f}", f"{auto:.2f}", "", *flexible)


def largest_move(X, rng):
    """The most that a width moves when one of 24 rows is dropped or nudged, or last bits change."""
    widths, changed = (
        MultivariateKDE().fit(X).bandwidth_,
        [X * (1 + rng.integers(-1, 2, X.shape) / 2**52)],
    )
    for turn, i in enumerate(rng.choice(len(X), 24, replace=False)):
        nudged = X + 0.01 * X.std(axis=0) * (np.arange(len(X)) == i)[:, None]
        changed.append(nudged if turn % 3 == 0 else np.delete(X, i, axis=0))
    return max(abs(MultivariateKDE().fit(rows).bandwidth_ / widths - 1).max() for rows in changed)


def real_sets(tables, rng):
    """From each table, two or three numeric columns in turn; and two sets that are hard to hold."""
    known = {"phoneme": ["V1", "V2", "V3"], "yeast": ["vac", "nuc"]}
    for turn, path in enumerate(sorted(Path(tables).glob("*.csv"))):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(columns="class")
        frame = frame.select_dtypes("number")
        names = frame.columns[(frame.nunique() > 1) & (frame.isna().mean() < 0.5)]
        if len(names) >= (d := 2 + turn % 2):
            chosen = known.get(path.stem) or list(rng.choice(names, d, replace=False))
            rows = rng.permutation(frame[chosen].dropna().to_numpy(float))
            rows = rows if path.stem in known else rows[:1500]
            yield f"{path.stem}: {', '.join(chosen)}", rows


def steadiness(tables):
    headings = "Columns", "Sets", "Median move", "Largest move", "In", "Target"
    start_table("One row's effect on the widths, at its worst over 24 rows", *headings)
    rng, moves = np.random.default_rng(0), {2: {}, 3: {}}
    with warnings.catch_warnings(action="ignore"):
        for name, X in real_sets(tables, rng):
            moves[X.shape[1]][name] = largest_move(X, rng)
    for d, found in moves.items():
        worst, median = max(found, key=found.get), np.median(list(found.values()))
        target = "< 15%" + ", **missed**" * bool(found[worst] >= 0.15)
        print_row(d, len(found), f"{median:.1%}", f"{found[worst]:.1%}", worst, target)


def fit_and_grid(X):
    return MultivariateKDE().fit(X).grid(256)


def fit_and_score(X, points):
    return MultivariateKDE().fit(X).logpdf(points)


def speed():
    start_comparison("Speed in several variables")
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(10**6, 2)) @ [[1, 0.6], [0, 0.8]]
    a, b = seconds(partial(fit_and_grid, normal), partial(by_getdist, normal))
    compare("`MultivariateKDE().fit(X).grid(256)`, 10⁶ × 2", a, "GetDist", b, 0.7)

    for d, most in [(2, 1 / 50), (5, 1), (10, 1)]:
        X, points = rng.normal(size=(10**5, d)), 1.5 * rng.normal(size=(10**4, d))
        (a,) = seconds(partial(fit_and_score, X, points), repeats=5 if d == 2 else 1)
        # SciPy's time is in proportion to the points, so it is given a twentieth of them.
        (b,) = seconds(partial(stats.gaussian_kde(X.T).logpdf, points[:500].T), repeats=1)
        compare(f"Fit and `logpdf` at 10⁴ points, 10⁵ × {d}", a, "SciPy", 20 * b, most)

    cauchy = rng.standard_cauchy((10**6, 2))
    for name, work in [
        ("grid", fit_and_grid),
        ("`logpdf` at 10⁴ rows", lambda X: fit_and_score(X, X[: 10**4])),
    ]:
        a, b = seconds(partial(work, cauchy), partial(work, normal), repeats=3)
        compare(f"Cauchy data, 10⁶ × 2: fit and {name}", a, "normal data", b, 10)
        compare("Its memory", peak_bytes(partial(work, cauchy)), "the limit", 1e9, 1, megabytes)


def main(tables):
    getdist.chains.print_load_details = False
    logging.disable(logging.WARNING)  # GetDist remarks on every small sample
    accuracy()
    speed()
    if tables:
        steadiness(tables)
