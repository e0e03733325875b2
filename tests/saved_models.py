"""Small fitted models of every kind. Run this to write the files of the present format version."""

import datetime as dt
import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from kdenb import (
    KDE,
    AdaptiveKDE,
    Histogram,
    MultivariateKDE,
    NaiveBayes,
    NaiveBayesCV,
    SemiNaiveBayes,
    datasets,
)
from kdenb.persist.models import RECORDS, VERSION

FOLDER = Path(__file__).parent / "data"


def normal(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    return {"x": rng.normal(y, 1)}, y


def zero_heavy(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    return {"x": rng.uniform(1 + y, 3).round(5) * (rng.random(n) < 0.2 + 0.3 * y)}, y


def untidy(n, seed):
    """Rounded, copied, skewed and two-valued columns, with gaps."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    return {
        "rounded": rng.normal(y, 2).round(),
        "copied": y + rng.normal(size=n)[np.arange(n) // 12],
        "skewed": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(y / 2)),
        "capped": np.minimum(rng.normal(y + 4, 1), 5),
        "flag": 1.0 * (rng.random(n) < 0.2 + y / 4),
    }, y


FAMILIES = {
    **{name: name for name in ("auto", "kde", "histogram", "gaussian", "lognormal")},
    **{name: name for name in ("poisson", "bernoulli", "categorical", "multinomial")},
    "bounded": KDE(bounds=(0, None)),
    "logged": KDE(transform="log"),
    "compact": KDE("2*scott", kernel="biweight"),
    "adaptive": AdaptiveKDE(),
}


def for_every_family(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    whole = ("poisson", "bernoulli", "categorical", "multinomial")
    X = {name: rng.poisson(1 + y) if name in whole else rng.gamma(3 + y / 2) for name in FAMILIES}
    return X | {"text": rng.choice(["a", "b", "c"], n), "id": [f"row {i}" for i in range(n)]}, y


def dated(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    days = rng.normal(100 + 30 * y, 30).astype("m8[D]")
    waits = rng.gamma(2 + y, 600).astype("m8[s]")
    return {"day": np.datetime64("2020-01-01") + days, "wait": waits}, y


def counts(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    return sparse.csr_array(rng.poisson(0.2 + 0.3 * (y[:, None] == np.arange(12) % 2))), y


def penguins(n, seed):
    X, y = datasets.penguins(as_frame=True)
    return (X[::43], y[::43]) if seed else (X[::5], y[::5])


def dependent(n, seed):
    if seed:
        return {"a": [0.2, 1, None], "b": [0, 0.5, 1], "c": ["up", None, "down"]}, [0, 1, 0]
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    noise = rng.normal(size=n)
    text = np.where(noise > 0, "up", "down")
    return {"a": y + noise + rng.normal(0, 0.2, n), "b": noise, "c": text}, y


def crossed(n, seed):
    """A class that neither column tells alone."""
    a, b = np.random.default_rng(seed).normal(size=(2, n))
    return {"a": a, "side": np.where(b > 0, "up", "down")}, 1 * (a * b > 0)


PENGUIN_FAMILIES = {
    "bill_length_mm": KDE(bounds=(0, None)),
    "bill_depth_mm": Histogram(4),
    "body_mass_g": "lognormal",
}
# For each name: the model, the function that makes its table, and the number of rows.
CLASSIFIERS = {
    "naive_bayes": (NaiveBayes(PENGUIN_FAMILIES, costs={"Gentoo": 2}), penguins, 0),
    "naive_bayes_cv": (NaiveBayesCV(), dependent, 200),
    "binned": (NaiveBayes(), normal, 9000),
    "zero_heavy": (NaiveBayes(), zero_heavy, 400),
    "zero_heavy_binned": (NaiveBayes(bandwidth=0.5), zero_heavy, 24_000),
    "untidy": (NaiveBayes(), untidy, 300),
    "untidy_cv": (NaiveBayesCV(), untidy, 300),
    "untidy_histogram": (NaiveBayes("histogram"), untidy, 120),
    "untidy_adaptive": (NaiveBayes(AdaptiveKDE()), untidy, 120),
    **{
        f"untidy_{rule}": (NaiveBayes(bandwidth=rule), untidy, 150)
        for rule in ("auto", "isj", "sheather-jones", "lscv", "mlcv")
    },
    "every_family": (NaiveBayes(FAMILIES), for_every_family, 60),
    "semi_naive": (SemiNaiveBayes(), crossed, 200),
    "cycle_cv": (NaiveBayesCV({"x": KDE(period=3)}), normal, 100),
    "dates": (NaiveBayes(), dated, 100),
    "sparse": (NaiveBayes("multinomial"), counts, 100),
    "sparse_cv": (NaiveBayesCV(["multinomial", "bernoulli"]), counts, 100),
    "stream": (NaiveBayes(), normal, 5000),
}


def fit_classifier(name):
    model, table, n = CLASSIFIERS[name]
    model = type(model)(**model.get_params(deep=False))
    if name == "stream":  # one batch that is summarised, and one that is still in the buffer
        return model.partial_fit(*table(n, 0)).partial_fit(*table(50, 2))
    return model.fit(*table(n, 0))


def bell(n):
    return np.random.default_rng(0).normal(3, 1, n)


def minutes(x):
    return (60 * x).astype("m8[s]")


ERUPTIONS, POINTS = datasets.faithful()["eruptions"], np.array([1.5, 2, 3, 4.5])
MAKERS = {
    "kde": lambda: KDE(bounds=(1, None)).fit(ERUPTIONS),
    "kde_binned": lambda: KDE(1.0).fit(bell(5000)),
    "kde_log": lambda: KDE(transform="log").fit(ERUPTIONS),
    "kde_stream": lambda: KDE().partial_fit(ERUPTIONS[:99]).partial_fit(ERUPTIONS[99:]),
    "kde_masses": lambda: KDE(bounds=(0, None)).fit(np.exp(bell(400)).clip(1, 9)),
    "adaptive_kde": lambda: AdaptiveKDE().fit(ERUPTIONS[:40]),
    "histogram": lambda: Histogram().fit(ERUPTIONS),
    "kde_cycle": lambda: KDE(period=5).fit(ERUPTIONS),
    "kde_durations": lambda: KDE(dt.timedelta(seconds=9)).fit(minutes(ERUPTIONS)),
    "kde_of_a_class": lambda: fit_classifier("untidy").distribution("skewed", 1),
    "multivariate": lambda: MultivariateKDE(bounds={"waiting": (0, None)}).fit(datasets.faithful()),
    "multivariate_adaptive": lambda: MultivariateKDE(adaptive=True).fit(bell(60).reshape(30, 2)),
    **{name: partial(fit_classifier, name) for name in CLASSIFIERS},
}


def example(name):
    with warnings.catch_warnings(action="ignore"):  # the data is untidy on purpose
        return MAKERS[name]()


def new_rows(name):
    """Rows, and labels, that the classifier of this name has not seen."""
    return CLASSIFIERS[name][1](12, 1)


def answers(name, model):
    if name in CLASSIFIERS:
        return model.predict_proba(new_rows(name)[0])
    if name.startswith("multivariate"):
        return model.pdf([[2, 55], [4.5, 80], [3, 3], [2, 4]])
    return model.pdf(minutes(POINTS) if name == "kde_durations" else POINTS)


def schema_as_json():
    return {"records": {name: " ".join(record.fields) for name, record in RECORDS.items()}}


if __name__ == "__main__":
    folder = FOLDER / f"version_{VERSION}"
    folder.mkdir(exist_ok=True)
    if not (pinned := folder / "schema.json").exists():
        pinned.write_text(json.dumps(schema_as_json(), indent=1) + "\n")
    record = folder / "answers.json"
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name in [name for name in MAKERS if name not in expected]:  # a file is never rewritten
        model = example(name)
        model.save(folder / f"{name}.kdenb")
        expected[name] = answers(name, model).tolist()
    record.write_text(json.dumps(expected))
