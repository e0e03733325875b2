"""Accuracy, log loss and time on a folder of CSV files whose label is `class`."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_row, start_table
from scipy.special import softmax
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from kdenb import NaiveBayes, NaiveBayesCV


def ours(make):
    return lambda X, y, new: make().fit(X, y).predict_proba(new)


def scikit_naive_bayes(X, y, new):
    numbers, text = X.select_dtypes("number").columns, X.select_dtypes("category").columns
    log_prior = np.log(np.bincount(y) / len(y))
    joint = log_prior + np.zeros((len(new), 1))
    if len(numbers):
        means = X[numbers].mean()
        model = GaussianNB().fit(X[numbers].fillna(means), y)
        joint += model.predict_joint_log_proba(new[numbers].fillna(means)) - log_prior
    if len(text):
        seen, unseen = (part[text].apply(lambda c: c.cat.codes + 1) for part in (X, new))
        model = CategoricalNB(min_categories=[len(X[c].cat.categories) + 1 for c in text])
        joint += model.fit(seen, y).predict_joint_log_proba(unseen) - log_prior
    return softmax(joint, axis=1)


def logistic():
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    )
    return make_pipeline(prepare, LogisticRegression(max_iter=1000))


MODELS = {
    "NaiveBayes": ours(NaiveBayes),
    "NaiveBayesCV": ours(lambda: NaiveBayesCV(verbose=False)),
    "scikit-learn naive Bayes": scikit_naive_bayes,
    "Logistic regression": ours(logistic),
    "Boosted trees": ours(lambda: HistGradientBoostingClassifier(random_state=0)),
}


def read(path):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    if len(frame) > 20_000:
        frame = frame.sample(20_000, random_state=0)
    frame = frame[frame.groupby("class")["class"].transform("size") >= 5]
    return frame.drop(columns="class"), np.unique(frame["class"], return_inverse=True)[1]


def evaluate(name, X, y):
    if not name.startswith("NaiveBayes"):  # the peers need help that ours do not
        X = X.dropna(axis=1, how="all")
        X = X.astype(
            dict.fromkeys(X.columns.difference(X.select_dtypes("number").columns), "category")
        )
    chances, start = np.zeros((len(y), y.max() + 1)), time.perf_counter()
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        chances[test] = MODELS[name](X.iloc[train], y[train], X.iloc[test])
    elapsed, right = time.perf_counter() - start, np.maximum(chances[np.arange(len(y)), y], 1e-15)
    return np.mean(chances.argmax(axis=1) == y), -np.log(right).mean(), elapsed


def main(folder):
    paths = sorted(Path(folder).glob("*.csv")) if folder else []
    if not paths:
        print("\nSkipped the tables: name a folder of CSV files, as in `make bench TABLES=folder`.")
        return
    start_table("Each table: accuracy / log loss", "Table", *MODELS)
    results = []
    for path in paths:
        with warnings.catch_warnings(action="ignore"):
            results.append([evaluate(name, *read(path)) for name in MODELS])
        print_row(path.stem, *(f"{accuracy:.3f}/{loss:.3f}" for accuracy, loss, _ in results[-1]))
    results = np.array(results)
    start_table("Means over the tables", "Model", "Accuracy", "Log loss", "Total time")
    for name, (accuracy, loss, elapsed) in zip(MODELS, results.mean(axis=0)):
        print_row(name, f"{accuracy:.3f}", f"{loss:.3f}", f"{elapsed * len(paths):.0f} s")
    worst = np.max(results[:, 1, 1] - results[:, 0, 1])
    print(f"\nAt worst, NaiveBayesCV's log loss minus NaiveBayes' is {worst:+.3f}.")
