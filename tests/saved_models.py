"""Small fitted models of every kind. Run this to write the files of a new format version."""

import json
from pathlib import Path

import numpy as np

from kdenb import KDE, AdaptiveKDE, Histogram, NaiveBayes, NaiveBayesCV, datasets
from kdenb.persist.container import VERSION

FOLDER = Path(__file__).parent / "data"


def examples():
    X, y = datasets.penguins(as_frame=True)
    X, y, eruptions = X[::5], y[::5], datasets.faithful()["eruptions"]
    families = {
        "bill_length_mm": KDE(bounds=(0, None)),
        "bill_depth_mm": Histogram(4),
        "body_mass_g": "lognormal",
    }
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=200), np.arange(200) % 2
    dependent = {
        "a": labels + noise + rng.normal(0, 0.2, 200),
        "b": noise,
        "c": np.where(noise > 0, "up", "down"),
    }
    return {
        "kde": KDE(bounds=(1, None)).fit(eruptions),
        "kde_binned": KDE(1.0).fit(rng.normal(3, 1, 5000)),
        "adaptive_kde": AdaptiveKDE().fit(eruptions[:40]),
        "histogram": Histogram().fit(eruptions),
        "naive_bayes": NaiveBayes(families, costs={"Gentoo": 2}).fit(X, y),
        "naive_bayes_cv": NaiveBayesCV().fit(dependent, labels),
    }


def answers(model):
    if isinstance(model, NaiveBayesCV):
        return model.predict_proba(
            {"a": [0.2, 1, None], "b": [0, 0.5, 1], "c": ["up", None, "down"]}
        )
    if isinstance(model, NaiveBayes):
        return model.predict_proba(datasets.penguins(as_frame=True)[0][::43])
    return model.pdf([1.5, 2, 3, 4.5])


if __name__ == "__main__":
    folder = FOLDER / f"version_{VERSION}"
    folder.mkdir()  # the files of a released version are never rewritten
    models = examples()
    for name, model in models.items():
        model.save(folder / f"{name}.kdenb")
    expected = {name: answers(model).tolist() for name, model in models.items()}
    (folder / "answers.json").write_text(json.dumps(expected))
