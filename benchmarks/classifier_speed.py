"""NaiveBayes against GaussianNB and a loop over SciPy."""

import copy
from functools import partial

import numpy as np
from measure import compare, megabytes, peak_bytes, seconds, start_comparison
from scipy.stats import gaussian_kde
from sklearn.naive_bayes import GaussianNB

from kdenb import NaiveBayes, NaiveBayesCV


def table(rows, columns, classes=5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, columns)) + 0.3 * y[:, None], y


def fit_and_predict(X, y):
    return NaiveBayes().fit(X, y).predict_proba(X)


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


def main(_):
    start_comparison("Classifier speed")
    X, y = table(10**6, 20)
    model, peer = against_gaussian("normal columns", X, y, (1, 0.7))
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
    against_gaussian("lognormal columns", np.exp(X), y)
    against_gaussian("70% zeros", np.exp(X) * (np.random.default_rng(1).random(X.shape) < 0.3), y)

    wide, labels = table(125, 20_000, classes=2)
    (a,) = seconds(lambda: NaiveBayes().fit(wide[:100], labels[:100]).predict_proba(wide[100:]))
    (b,) = seconds(lambda: scipy_loop(wide[:100], labels[:100], wide[100:]), repeats=1)
    compare("Fit 100 × 20,000, predict 25 rows", a, "SciPy loop", b, 0.1)

    small = table(10**5, 20)
    for name, large in [("rows", (X, y)), ("columns", table(10**5, 200))]:
        a, b = seconds(
            partial(fit_and_predict, *large), partial(fit_and_predict, *small), repeats=3
        )
        compare(f"Fit and predict, ten times the {name}", a, "10⁵ × 20", b, 12)

    search = partial(NaiveBayesCV(verbose=False).fit, X, y)
    a, b = seconds(search, lambda: NaiveBayes().fit(X, y), repeats=1)
    compare("`NaiveBayesCV().fit`, 10⁶ × 20", a, "`NaiveBayes`", b)
    compare("Its extra memory", peak_bytes(search), "the input", X.nbytes, None, megabytes)
