"""Streaming against GaussianNB.partial_fit, and Dask with one worker and with two."""

import time
from functools import partial

import dask
import dask.array as da
import numpy as np
from classifier_speed import table
from distributed import Client, LocalCluster
from measure import compare, megabytes, peak_bytes, seconds, start_comparison
from sklearn.naive_bayes import GaussianNB

from kdenb import NaiveBayes


def stream(batches, *models):
    """The time that each model spends learning from fresh batches, and then predicting a row."""
    spent = np.zeros(len(models))
    for seed in range(batches):
        X, y = table(10**6, 5, seed=seed)
        for i, model in enumerate(models):
            start = time.perf_counter()
            model.partial_fit(X, y, classes=range(5))
            if seed == batches - 1:
                model.predict_proba(X[:1])
            spent[i] += time.perf_counter() - start
    return spent


def on_dask(workers, batches=40):
    parts = [dask.delayed(table, nout=2)(10**6, 5, seed=seed) for seed in range(batches)]
    X = da.concatenate([da.from_delayed(x, (10**6, 5), float) for x, _ in parts])
    y = da.concatenate([da.from_delayed(labels, (10**6,), int) for _, labels in parts])
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster):
        return seconds(lambda: NaiveBayes().fit(X, y), repeats=3)[0]


def main(_):
    start_comparison("Streams")
    a, b = stream(100, NaiveBayes(), GaussianNB())
    compare("`partial_fit`, 10⁸ rows × 5", a, "GaussianNB", b, 1.5)
    a, b = (peak_bytes(partial(stream, batches, NaiveBayes())) for batches in (100, 10))
    compare("Peak memory, 10⁸ rows", a, "10⁷ rows", b, 1.2, megabytes)
    compare("Dask `fit`, 4 × 10⁷ rows, two workers", on_dask(2), "one worker", on_dask(1))
