"""Answers of the public estimators, and whether a change to a module's source moves any of them."""

import cProfile
import pstats
import sys
import warnings
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path

import numpy as np


def questions():
    """A function for each answer, the cheap ones first. Only public names are used."""
    import kdenb
    from kdenb import KDE, AdaptiveKDE, Histogram, MultivariateKDE, NaiveBayes

    rng = np.random.default_rng(0)
    geyser, (penguins, species) = kdenb.datasets.faithful(), kdenb.datasets.penguins()
    eruptions, x = geyser["eruptions"], np.linspace(0, 6, 25)
    large, skewed = rng.normal(3, 1, 20_000), rng.lognormal(size=1000)
    recorded = np.where(rng.random(1000) < 0.3, 0, rng.gamma(2, size=1000).round(1))
    plane = rng.normal(size=(300, 2))
    crossed = plane[:, 0] * plane[:, 1] + rng.normal(0, 0.2, 300) > 0

    def chances(model, X=penguins, y=species):
        return model.fit(X, y).predict_log_proba(X)

    return {
        "KDE(0.3)": lambda: KDE(0.3).fit(eruptions).pdf(x),
        "KDE(0.3) of a large sample": lambda: KDE(0.3).fit(large).pdf(np.linspace(0, 6, 500)),
        "KDE(0.3) with a bound": lambda: KDE(0.3, bounds=(0, None)).fit(skewed).pdf(x),
        "KDE('isj')": lambda: KDE("isj").fit(eruptions).pdf(x),
        "KDE()": lambda: KDE().fit(eruptions).pdf(x),
        "KDE() of skewed values": lambda: KDE().fit(skewed).pdf(x),
        "KDE() of rounded values and zeros": lambda: KDE().fit(recorded).cdf(x),
        "KDE.band": lambda: KDE(0.3).fit(eruptions).band(x),
        "compare": lambda: kdenb.compare(skewed, recorded).statistic,
        "Histogram()": lambda: Histogram().fit(eruptions).pdf(x),
        "NaiveBayes()": lambda: chances(NaiveBayes()),
        "NaiveBayes('gaussian')": lambda: chances(NaiveBayes("gaussian"), plane, crossed),
        "AdaptiveKDE()": lambda: AdaptiveKDE().fit(eruptions).pdf(x),
        "MultivariateKDE()": lambda: MultivariateKDE().fit(plane).pdf(plane),
        "NaiveBayesCV()": lambda: chances(kdenb.NaiveBayesCV()),
        "SemiNaiveBayes()": lambda: chances(kdenb.SemiNaiveBayes(), plane, crossed),
    }


def answers():
    return {name: np.asarray(ask()) for name, ask in questions().items()}


def first_changed_answer(module: Path, right: str, wrong: str, expected: dict) -> str | None:
    """Import kdenb with `wrong` for `right` in one module, and name an answer that differs.

    Call it in a process of its own. No file is changed.
    """
    assert "kdenb" not in sys.modules
    cached_code = SourceFileLoader.get_code

    def get_code(loader, name):
        if not Path(loader.path).samefile(module):
            return cached_code(loader, name)
        return compile(module.read_text("utf-8").replace(right, wrong), loader.path, "exec")

    SourceFileLoader.get_code = get_code
    warnings.simplefilter("ignore")
    for name, ask in questions().items():
        with suppress(Exception):  # an error is no answer, so go on to the next question
            answer = np.asarray(ask())
            if answer.shape != expected[name].shape or not np.allclose(answer, expected[name]):
                return name
    return None


def functions_called(answer: str) -> set[tuple[Path, str]]:
    """The file and the name of every function that runs while an expression is evaluated."""
    import kdenb

    rng, (X, y) = np.random.default_rng(0), kdenb.datasets.penguins()
    spent = np.where(rng.random(1000) < 0.3, 0, rng.lognormal(rng.choice([0, 2], 1000), 0.4))
    names = {name: getattr(kdenb, name) for name in kdenb.__all__ if name[0].isupper()}
    names |= {"x": spent, "many": rng.normal(size=100_000), "X": X, "y": y}
    names["pairs"] = kdenb.datasets.faithful()
    with cProfile.Profile() as profile:
        eval(answer, names)
    return {(Path(file), name) for file, _, name in pstats.Stats(profile).stats}
