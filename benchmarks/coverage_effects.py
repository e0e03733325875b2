"""How often the 95% band of a column's effect holds the true effect, in simulated tables."""

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

from kdenb import NaiveBayes, NaiveBayesCV, SemiNaiveBayes
from kdenb.classify.effect_errors import likelihood_errors
from kdenb.data.tables import read_table

SAMPLES = 8
CHECKED_ROWS = 300


def mixed(rng, n):
    """Columns of every kind, and what each adds to the log-odds."""
    line, bend, step, gappy, noise = rng.normal(size=(5, n))
    skewed, level, flag = rng.lognormal(size=n), rng.integers(5, size=n), rng.random(n) < 0.05
    gappy[rng.random(n) < 0.1] = np.nan
    columns = [line, bend, step, gappy, noise, skewed, np.array(list("abcde"))[level], flag]
    terms = [line, np.sin(2 * bend), 1.5 * (step > 0.5), np.where(np.isnan(gappy), 1.5, gappy / 2)]
    terms += [0 * noise, np.log1p(skewed), (level - 2) / 3, 1.0 * flag]
    return columns, np.multiply.outer(np.transpose(terms), [0, 1])


def correlated(rng, n):
    """Five columns with correlations of 0.7, and straight effects."""
    X = np.sqrt(0.7) * rng.normal(size=(n, 1)) + np.sqrt(0.3) * rng.normal(size=(n, 5))
    return list(X.T), np.multiply.outer(X * [1, -1, 0.5, 0.2, 0], [0, 1])


def three_classes(rng, n):
    X = rng.normal(size=(n, 4))
    terms = np.stack([0 * X, X * [1, 0.5, 0, 0], np.cos(X) * [0, 1, 2, 0]], axis=2)
    return list(X.T), terms


def held(make, n, seed, estimator=NaiveBayesCV):
    """For each column, the share of rows at which the band holds the true, centred effect."""
    rng = np.random.default_rng(seed)
    columns, terms = make(rng, n)
    terms = terms - terms.mean(axis=0)
    chances = softmax(terms.sum(axis=1) - np.arange(terms.shape[2]) / 2, axis=1)
    y = (rng.random((n, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    X = dict(enumerate(columns))
    model = estimator(verbose=False).fit(X, y)._model
    table = read_table(X).take(np.arange(min(n, CHECKED_ROWS)))
    contrast = np.diff(np.eye(terms.shape[2])[[0, -1]], axis=0)[0]
    misses = (model.terms(table) - terms[: table.n_rows]) @ contrast
    errors = [model.standard_errors(j, table.column(j), contrast) for j in X]
    return np.mean(np.abs(misses) <= norm.ppf(0.975) * np.transpose(errors), axis=0)


def held_by_bayes_rule(n, seed):
    """The same for `NaiveBayes`, on independent columns whose log-likelihood ratios are known."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    shifted, skewed = rng.normal(y), rng.gamma(3, 1 + y)
    flag = rng.random(n) < 0.2 + 0.2 * y
    truth = [shifted - 0.5, skewed / 2 - np.log(8), np.where(flag, np.log(2), np.log(0.75))]
    X, contrast = {0: shifted, 1: skewed, 2: flag}, np.array([-1, 1])
    model, table = NaiveBayes().fit(X, y)._model, read_table(X)
    errors = [likelihood_errors(model, j, table, contrast) for j in X]
    return np.mean(
        np.abs((model.terms(table) @ contrast).T - truth) <= norm.ppf(0.975) * np.array(errors)
    )


def rows(tables):
    for make, name in [
        (mixed, "curves, a step, gaps and categories"),
        (correlated, "correlated columns"),
        (three_classes, "three classes"),
    ]:
        for n in (300, 3000):
            counted = np.mean([held(make, n, seed) for seed in range(SAMPLES)])
            yield "`NaiveBayesCV` effect's band", f"{name}, {n:,} rows", 0.95, counted, "above"
    counted = np.mean([held(mixed, 1000, seed, SemiNaiveBayes) for seed in range(SAMPLES)])
    yield (
        "`SemiNaiveBayes` effect's band",
        "curves, a step, gaps and categories, 1,000 rows",
        0.95,
        counted,
        "above",
    )
    for n in (300, 3000):
        counted = np.mean([held_by_bayes_rule(n, seed) for seed in range(5 * SAMPLES)])
        yield (
            "`NaiveBayes` effect's band",
            f"independent columns, {n:,} rows",
            0.95,
            counted,
            "above",
        )
