"""Accuracy, log loss and time on a folder of CSV files whose label is `class`."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import compare, megabytes, peak_bytes, print_row, start_comparison, start_table
from scipy.special import softmax
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from kdenb import NaiveBayes, NaiveBayesCV, SemiNaiveBayes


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


def on_one_hot_columns(model):
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_include="category"),
        ),
    )
    return make_pipeline(prepare, model)


MODELS = {
    "NaiveBayes": ours(NaiveBayes),
    "NaiveBayesCV": ours(lambda: NaiveBayesCV(verbose=False)),
    "SemiNaiveBayes": ours(lambda: SemiNaiveBayes(verbose=False)),
    "scikit-learn naive Bayes": scikit_naive_bayes,
    "Logistic regression": ours(lambda: on_one_hot_columns(LogisticRegression(max_iter=1000))),
    "Random forest": ours(lambda: on_one_hot_columns(RandomForestClassifier(random_state=0))),
    "Boosted trees": ours(lambda: HistGradientBoostingClassifier(random_state=0)),
}


def read(path, repeats=True):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    if len(frame) > 20_000:
        frame = frame.sample(20_000, random_state=0)
    if not repeats:
        frame = frame.drop_duplicates()
    frame = frame[frame.groupby("class")["class"].transform("size") >= 5]
    return frame.drop(columns="class"), np.unique(frame["class"], return_inverse=True)[1]


def evaluate(name, X, y):
    if "NaiveBayes" not in name:  # the peers need help that ours do not
        X = X.dropna(axis=1, how="all")
        X = X.astype(
            dict.fromkeys(X.columns.difference(X.select_dtypes("number").columns), "category")
        )
    chances, start = np.zeros((len(y), y.max() + 1)), time.perf_counter()
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        chances[test] = MODELS[name](X.iloc[train], y[train], X.iloc[test])
    elapsed, right = time.perf_counter() - start, np.maximum(chances[np.arange(len(y)), y], 1e-15)
    return np.mean(chances.argmax(axis=1) == y), -np.log(right).mean(), elapsed


def every_model(X, y):
    with warnings.catch_warnings(action="ignore"):
        return [evaluate(name, X, y) for name in MODELS]


def print_means(results, distinct):
    headings = "Accuracy", "Log loss", "Accuracy, no repeats", "Log loss, no repeats", "Total time"
    start_table("Means over the tables", "Model", *headings)
    for name, given, without in zip(MODELS, results.mean(axis=0), distinct.mean(axis=0)):
        scores = (f"{score:.4f}" for score in (*given[:2], *without[:2]))
        print_row(name, *scores, f"{given[2] * len(results):.0f} s")
    loss = dict(zip(MODELS, results[..., 1].T))
    for model, simpler in ("NaiveBayesCV", "NaiveBayes"), ("SemiNaiveBayes", "NaiveBayesCV"):
        worst = np.max(loss[model] - loss[simpler])
        print(f"\nAt worst, the log loss of {model} minus that of {simpler} is {worst:+.3f}.")


def print_targets(names, results, distinct):
    start_comparison("Accuracy targets")
    loss = {model: dict(zip(names, each)) for model, each in zip(MODELS, results[..., 1].T)}
    additive, joint, trees = (loss[m] for m in ("NaiveBayesCV", "SemiNaiveBayes", "Boosted trees"))
    accuracy, without, _ = distinct.mean(axis=0)[list(MODELS).index("SemiNaiveBayes")]
    limits = [
        ("NaiveBayesCV, mean log loss", np.mean(list(additive.values())), 0.280),
        ("NaiveBayesCV, log loss on hypothyroid", additive.get("hypothyroid"), 0.032),
        ("SemiNaiveBayes, mean error without repeats", 1 - accuracy, 0.105),
        ("SemiNaiveBayes, mean log loss without repeats", without, 0.255),
    ]
    show = "{:.4f}".format
    for work, figure, limit in limits:
        if figure is not None:
            compare(work, figure, "the limit", limit, 1, show)
    for name in sorted({"adult", "magic", "hypothyroid"} & set(names)):
        work = f"SemiNaiveBayes, log loss on {name}"
        compare(work, joint[name], "boosted trees", trees[name], 1.03, show)


def long_table():
    """A million rows of 20 columns, whose class depends on one alone and on two together."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10**6, 20))
    return X, rng.logistic(size=10**6) < X[:, 0] + 2 * X[:, 1] * X[:, 2]


def print_costs(results):
    start_comparison("What SemiNaiveBayes costs")
    total = dict(zip(MODELS, results[..., 2].sum(axis=0)))
    compare("All the tables", total["SemiNaiveBayes"], "boosted trees", total["Boosted trees"], 1.5)
    X, y = long_table()
    peak = X.nbytes + peak_bytes(lambda: SemiNaiveBayes(verbose=False).fit(X, y))
    compare("Peak memory with the data, `fit`, 10⁶ × 20", peak, "the limit", 2e9, 1, megabytes)


def main(folder):
    paths = sorted(Path(folder).glob("*.csv")) if folder else []
    if not paths:
        print("\nSkipped the tables: name a folder of CSV files, as in `make bench TABLES=folder`.")
        return
    start_table("Each table: accuracy / log loss", "Table", "Repeats", *MODELS)
    results, distinct = [], []
    for path in paths:
        (X, y), (X_distinct, y_distinct) = read(path), read(path, repeats=False)
        results.append(every_model(X, y))
        # A model that remembers rows gains from a test row's copy, so we also score without them.
        repeats = len(y) - len(y_distinct)
        distinct.append(every_model(X_distinct, y_distinct) if repeats else results[-1])
        scores = (f"{accuracy:.3f}/{loss:.3f}" for accuracy, loss, _ in results[-1])
        print_row(path.stem, f"{repeats / len(y):.0%}", *scores)
    print_means(np.array(results), np.array(distinct))
    print_targets([path.stem for path in paths], np.array(results), np.array(distinct))
    print_costs(np.array(results))
