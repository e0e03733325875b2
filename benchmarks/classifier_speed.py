"""NaiveBayes against GaussianNB and a loop over SciPy, and how steady its curves are."""

import copy
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import (
    compare,
    duration,
    megabytes,
    peak_bytes,
    print_row,
    seconds,
    start_comparison,
    start_table,
)
from scipy.special import expit
from scipy.stats import gaussian_kde
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB

from kdenb import NaiveBayes, NaiveBayesCV


def table(rows, columns, classes=5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, columns)) + 0.3 * y[:, None], y


def fit_and_predict(X, y, new=None, make=NaiveBayes):
    return make().fit(X, y).predict_proba(X if new is None else new)


def against_gaussian(name, X, y, targets=(None, None)):
    fresh, peer = [], GaussianNB()
    a, b = seconds(lambda: fresh.append(NaiveBayes().fit(X, y)), lambda: peer.fit(X, y), repeats=5)
    compare(f"`fit`, {name}", a, "GaussianNB", b, targets[0])
    model = copy.copy(fresh[0])
    # Each call is a model's first, so it includes building the tables.
    a, b = seconds(lambda: fresh.pop().predict_proba(X), lambda: peer.predict_proba(X), repeats=5)
    compare(f"`predict_proba`, {name}", a, "GaussianNB", b, targets[1])
    return model, peer


def scipy_loop(X, y, new):
    return [
        sum(gaussian_kde(x[y == k]).logpdf(points) for x, points in zip(X.T, new.T)) for k in (0, 1)
    ]


def one_row_of_a_wide_table():
    X, y = table(1000, 1000, classes=2)
    X = np.exp(X)
    fresh = [NaiveBayes().fit(X, y) for _ in range(4)]  # each call is a model's first

    def first_row():
        return fresh.pop().predict_proba(X[:1])

    work = "one row of 1,000 × 1,000 lognormal"
    compare(f"First `predict_proba`, {work}", seconds(first_row, repeats=3)[0], "the limit", 0.5, 1)
    compare("Its extra memory", peak_bytes(first_row), "the limit", 100e6, 1, megabytes)


def ordinary_tables(folder):
    """Fit four fifths and predict a fifth of each table that GaussianNB can take as it is."""
    headings = "Table", "Rows × columns", "GaussianNB", '`"auto"`, ratio', '`"kde"`, ratio'
    start_table("Ordinary tables: fit and predict", *headings)
    makers, ratios = (GaussianNB, NaiveBayes, partial(NaiveBayes, "kde")), []
    widths = []
    for path in sorted(Path(folder).glob("*.csv")):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        X, y = frame.drop(columns="class"), np.unique(frame["class"], return_inverse=True)[1]
        if X.select_dtypes("number").shape != X.shape or X.isna().any(axis=None):
            continue
        seen, new, labels, _ = train_test_split(X.to_numpy(float), y, test_size=0.2, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            peer, *ours = seconds(*(partial(fit_and_predict, seen, labels, new, m) for m in makers))
        ratios.append(np.array(ours) / peer)
        widths.append(X.shape[1])
        print_row(path.stem, f"{len(X):,} × {X.shape[1]:,}", duration(peer), *ratios[-1].round(1))
    means = np.exp(np.log(ratios).mean(axis=0))
    verdicts = (
        f"{m:.1f} (≤ {most}{', **missed**' * int(m > most)})" for m, most in zip(means, (2.5, 2))
    )
    print_row("Geometric mean", "", "", *verdicts)
    verdicts = (f"{r:.1f} (≤ 5{', **missed**' * int(r > 5)})" for r in ratios[np.argmax(widths)])
    print_row("The widest table", "", "", *verdicts)


def swings(make, rows, seed):
    """The fitted curve's rises and falls, on a lognormal column whose true curve rises by 0.6."""
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=rows)
    y = rng.random(rows) < 0.1 + 0.6 * expit(3.5 * np.log(x) - 3)
    grid = np.geomspace(*np.quantile(x, [0.001, 0.999]), 1000)
    return abs(np.diff(make().fit(x[:, None], y).predict_proba(grid[:, None])[:, 1])).sum()


def steadiness():
    start_table(
        "Rises and falls of a curve that rises once by 0.6",
        "Model",
        "Rows",
        "Mean of 10",
        "Worst",
        "Target",
    )
    for make in (NaiveBayes, NaiveBayesCV):
        for rows in (1000, 5000, 20_000):
            found = [swings(make, rows, seed) for seed in range(10)]
            target = "≤ 1.5" + ", **missed**" * int(max(found) > 1.5)
            print_row(
                make.__name__, f"{rows:,}", f"{np.mean(found):.2f}", f"{max(found):.2f}", target
            )
    found = [swings(partial(NaiveBayes, "kde"), 5000, seed) for seed in range(10)]
    print_row('`"kde"`, with no stretch', "5,000", f"{np.mean(found):.2f}", f"{max(found):.2f}", "")


def large_tables():
    start_comparison("Classifier speed")
    X, y = table(10**6, 20)
    model, peer = against_gaussian("normal columns", X, y, (0.6, 0.7))
    a, b = seconds(
        lambda: model.predict_proba(X[:1]), lambda: peer.predict_proba(X[:1]), repeats=500
    )
    compare("`predict_proba`, one row", a, "GaussianNB", b, 3)
    fresh = NaiveBayes()
    compare(
        "Extra memory, `fit`",
        peak_bytes(lambda: fresh.fit(X, y)),
        "the input",
        X.nbytes,
        1,
        megabytes,
    )
    extra = peak_bytes(lambda: fresh.predict_proba(X)) - 5 * 8 * len(X)
    compare("Extra memory, `predict_proba`", extra, "the input", X.nbytes, 1, megabytes)
    against_gaussian("lognormal columns", np.exp(X), y, (1, None))
    present = np.random.default_rng(1).random(X.shape) < 0.3
    against_gaussian("70% zeros", np.exp(X) * present, y, (1.2, None))
    one_row_of_a_wide_table()

    wide, labels = table(125, 20_000, classes=2)
    (a,) = seconds(lambda: NaiveBayes().fit(wide[:100], labels[:100]).predict_proba(wide[100:]))
    (b,) = seconds(lambda: scipy_loop(wide[:100], labels[:100], wide[100:]), repeats=1)
    compare("Fit 100 × 20,000, predict 25 rows", a, "SciPy loop", b, 0.1)

    small = table(10**5, 20)
    for name, large in [("rows", (X, y)), ("columns", table(10**5, 200))]:
        a, b = seconds(
            partial(fit_and_predict, *large), partial(fit_and_predict, *small), repeats=7
        )
        compare(f"Fit and predict, ten times the {name}", a, "10⁵ × 20", b, 12)

    search = partial(NaiveBayesCV(verbose=False).fit, X, y)
    a, b = seconds(search, lambda: NaiveBayes().fit(X, y), repeats=1)
    compare("`NaiveBayesCV().fit`, 10⁶ × 20", a, "`NaiveBayes`", b)
    compare("Its extra memory", peak_bytes(search), "the input", X.nbytes, None, megabytes)


def main(folder):
    large_tables()
    if folder:
        ordinary_tables(folder)
    steadiness()
