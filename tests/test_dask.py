"""Dask gives what the same rows give in memory."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from test_naive_bayes import blobs

from kdenb import KDE, NaiveBayes


def test_dask_frames_and_arrays(penguins):
    X, y = penguins
    frame = dd.from_pandas(X.assign(species=y), npartitions=9)
    features, expected = frame.drop(columns="species"), NaiveBayes().fit(X, y)
    for labels in (frame.species, y, da.from_array(y.to_numpy(object), chunks=100)):
        model = NaiveBayes().fit(features, labels)
        assert_allclose(
            model.predict_proba(features).compute(), expected.predict_proba(X), atol=1e-9
        )
    assert isinstance(model.predict(features), da.Array)
    assert np.array_equal(model.predict(features).compute(), expected.predict(X))
    with pytest.warns(UserWarning, match="missing") as caught:
        density = KDE().fit(frame.body_mass_g)
    assert len(caught) == 1 and density.bandwidth_ == KDE().fit(X.body_mass_g.dropna()).bandwidth_


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dask_survives_a_worker_that_dies(tmp_path):
    X, y = blobs(40_000)
    marker = str(tmp_path / "died")

    def read(part, number):
        if number == 5 and not os.path.exists(marker):
            open(marker, "w").close()
            os._exit(1)
        return part

    parts = [dask.delayed(read)(part, i) for i, part in enumerate(np.split(X, 8))]
    lazy = da.concatenate([da.from_delayed(part, (5000, 3), float) for part in parts])
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        result = NaiveBayes().fit(lazy, y).predict_proba(lazy).compute()
    assert os.path.exists(marker)
    assert_allclose(result, NaiveBayes().fit(X, y).predict_proba(X), atol=5e-3)


def test_dask_counts_the_gaps_of_every_partition():
    with pytest.warns(UserWarning, match="Skipped 25 missing"):
        KDE().fit(da.from_array(np.append([np.nan] * 25, np.arange(75)), 10))


def separable(n=3000):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    columns = {"k": rng.integers(40, size=n), "x": rng.normal(6 * y), "y": y, "w": 1 + 3 * y}
    return pd.DataFrame(columns | {f"other {j}": rng.normal(size=n) for j in range(8)})


GRAPHS = {
    "parquet": lambda frame: frame,
    "filter": lambda frame: frame[frame.k > 5],
    "set_index": lambda frame: frame.set_index("k"),
    "sort_values": lambda frame: frame.sort_values("k"),
    "merge": lambda frame: frame.merge(
        dd.from_pandas(pd.DataFrame({"k": range(40), "z": range(40)}), npartitions=5),
        on="k",
        broadcast=False,
    ),
}


@pytest.fixture(params=GRAPHS)
def lazy(request, tmp_path):
    dd.from_pandas(separable(), npartitions=8).to_parquet(tmp_path, write_index=False)
    return GRAPHS[request.param](dd.read_parquet(tmp_path))


@pytest.mark.filterwarnings("error::UserWarning")
def test_labels_and_weights_stay_on_their_rows(lazy):
    rows = lazy.compute()
    expected = NaiveBayes().fit(rows[["x"]], rows.y, sample_weight=rows.w)
    model = NaiveBayes().fit(lazy[["x"]], lazy.y, sample_weight=lazy.w)
    assert_allclose(model.predict_proba(rows), expected.predict_proba(rows), atol=1e-9)
    score = model.score(lazy.drop(columns="y"), lazy.y, sample_weight=lazy.w)
    assert score == pytest.approx(expected.score(rows, rows.y, rows.w)) and score > 0.99
    density = KDE(0.3).fit(lazy.x, sample_weight=lazy.w)
    assert_allclose(density.pdf(6), KDE(0.3).fit(rows.x, sample_weight=rows.w).pdf(6))


def test_predictions_are_assigned_to_their_rows(lazy):
    model = NaiveBayes().fit(separable()[["x"]], separable().y)
    lazy = lazy.assign(label=model.predict(lazy[["x"]]))
    lazy["chance"] = model.predict_proba(lazy[["x"]])[:, 1]
    for rows in (lazy.compute(), lazy[["x", "label", "chance"]].compute()):
        assert np.array_equal(rows.label, model.predict(rows))
        assert_allclose(rows.chance, model.predict_proba(rows)[:, 1], atol=1e-3)


def test_rows_stay_together_on_a_cluster(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, processes=False, protocol="tcp://", **options) as cluster,
        Client(cluster),
    ):
        lazy = GRAPHS["merge"](dd.from_pandas(separable(), npartitions=6))
        model = NaiveBayes().fit(lazy[["x"]], lazy.y)
        rows = lazy.assign(label=model.predict(lazy[["x"]])).compute()
        assert model.score(lazy[["x"]], lazy.y) == np.mean(rows.label == rows.y) > 0.99
        with pytest.raises(ValueError, match="cannot be lined up"):
            NaiveBayes().fit(lazy[["x"]], rows.y)


@pytest.mark.parametrize("convert", [lambda c: c.compute(), lambda c: c.to_dask_array()])
def test_labels_apart_from_a_shuffled_frame_are_refused(convert):
    lazy = dd.from_pandas(separable(), npartitions=4).set_index("k")
    with pytest.raises(ValueError, match="y cannot be lined up with X"):
        NaiveBayes().fit(lazy[["x"]], convert(lazy.y))
