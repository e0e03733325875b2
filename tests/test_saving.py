"""Saved models come back whole, and bad files are refused by name."""

import datetime as dt
import json
import os
import pickle
import struct
from decimal import Decimal

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from saved_models import FOLDER, MAKERS, answers, example
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold
from test_naive_bayes import COUNTS, NUMERIC, blobs

from kdenb import KDE, AdaptiveKDE, MultivariateKDE, NaiveBayes, NaiveBayesCV, load
from kdenb.persist.container import read_file, write_file

ONE_OF_EACH = [
    "kde",
    "multivariate",
    "adaptive_kde",
    "histogram",
    "naive_bayes",
    "naive_bayes_cv",
    "semi_naive",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.kdenb"


@pytest.mark.parametrize("name", MAKERS)
def test_round_trips(name, path):
    model = example(name)
    model.save(path)
    joblib.dump(model, path.with_suffix(".joblib"))
    for copy in (
        load(path),
        pickle.loads(pickle.dumps(model)),
        joblib.load(path.with_suffix(".joblib")),
    ):
        assert repr(copy) == repr(model) and np.array_equal(
            answers(name, copy), answers(name, model)
        )


@pytest.mark.parametrize(
    "file", sorted(FOLDER.glob("version_*/*.kdenb")), ids=lambda f: f"{f.parent.name}/{f.stem}"
)
def test_files_of_released_versions_open(file):
    expected = json.loads((file.parent / "answers.json").read_text())[file.stem]
    # Version 1 fitted adaptive likelihoods on loading, with a search whose end depends on the
    # processor's rounding. Its own answers differ by 3e-4 between processors.
    refitted = (file.parent.name, file.stem) == ("version_1", "untidy_adaptive")
    close = {"rtol": 2e-3 if refitted else 1e-6, "atol": 1e-12}
    assert_allclose(answers(file.stem, load(file)), expected, **close)


@pytest.mark.parametrize("likelihood", [*NUMERIC, *COUNTS, AdaptiveKDE()], ids=repr)
def test_a_loaded_model_goes_on_learning(likelihood, path):
    X, y = blobs(12_000, p=2, classes=2)
    X = 1 + abs(3 * X).round(0 if likelihood in COUNTS else 9)
    model = NaiveBayes(likelihood).partial_fit(X[:10_000], y[:10_000])
    model.save(path)
    copy, model = (m.partial_fit(X[10_000:], y[10_000:]) for m in (load(path), model))
    assert np.array_equal(copy.predict_proba(X[:500]), model.predict_proba(X[:500]))


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "<b>"],
        [True, False],
        np.int8([1, 2]),
        np.float32([1, 2]),
        [1, "x"],
        [(1, 2), (3,)],
        [b"a", b"b"],
        [Decimal("1.0"), Decimal(2)],
        [dt.date(2020, 1, 1), dt.date(2021, 1, 1)],
        np.array(["2020", "2021"], "M8[D]"),
        pd.Series(pd.to_datetime(["2020", "2021"])),
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_keep_their_type(labels, path):
    model = NaiveBayes().fit({("a", 1): [1, 2], 7: [True, False]}, labels)
    model.save(path)
    assert repr(load(path).classes_) == repr(model.classes_)
    assert load(path).likelihoods_ == model.likelihoods_


@pytest.mark.parametrize(
    "cv",
    [3, GroupKFold(3), RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0)],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_splitters_and_results_are_saved(cv, path):
    model = NaiveBayesCV(cv=cv).fit(*blobs(60), groups=np.arange(60) % 6)
    model.save(path)
    assert repr(load(path).cv) == repr(cv)
    pd.testing.assert_frame_equal(
        pd.DataFrame(load(path).cv_results_), pd.DataFrame(model.cv_results_)
    )


class Flat:
    def fit(self, x, sample_weight=None):
        return self

    def logpdf(self, x):
        return np.zeros(len(x))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match=r"KDE\.bandwidth.*callable std"):
        KDE(np.std).fit([1, 2]).save(path)
    with pytest.raises(ValueError, match=r"likelihood\[0\].*Flat"):
        NaiveBayes({0: Flat()}).fit(*blobs(20)).save(path)

    def disk_full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        example("kde").save(path)
    assert path.read_bytes() == b"old" and list(path.parent.iterdir()) == [path]


def test_bad_files_say_which(path):
    example("kde").save(path)
    good = path.read_bytes()
    with pytest.raises(ValueError, match="size limit of 100"):
        load(path, max_bytes=100)
    for content, cause in [
        (b"", "cut short"),
        (good[:-1], "cut short"),
        (good + b"x", "damaged"),
        (good[:200] + b"?" + good[201:], "damaged"),
        (pickle.dumps(example("kde")), "not a kdenb model"),
        (good[:8] + struct.pack("<I", 99) + good[12:], "newer"),
        (good[:20] + struct.pack("<Q", 2**60) + good[28:], "size limit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            load(path)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_every_mutation_is_refused(name, path):
    example(name).save(path)
    good, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(100):
        at = rng.integers(60 if rng.random() < 0.3 else len(good))
        flipped = bytes([good[at] ^ rng.integers(1, 256)])
        path.write_bytes(
            good[:at] + [flipped + good[at + 1 :], good[at + 1 :], b""][rng.integers(3)]
        )
        with pytest.raises(ValueError, match=r"cut short|damaged|foreign|newer|size limit"):
            load(path)


@pytest.mark.parametrize(
    "old, new",
    [
        ('"KDE"', '"os.system"'),
        ('"Sample"', '"Moments"'),
        ('"<f8",[126]', '"<f8",[99999999999]'),
        ('"<f8"', '"|O"'),
        ('"gaussian"', "7"),
        ('"state"', '"other"'),
    ],
)
def test_a_valid_checksum_does_not_excuse_bad_contents(old, new, path):
    example("kde").save(path)
    _, text, data = read_file(path, 10**6)
    assert old in text.decode()
    write_file(path, json.loads(text.decode().replace(old, new)), [bytes(data)])
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_pandas_values_are_saved(path):
    x = np.random.default_rng(0).normal(size=99)
    months = pd.period_range("2020", periods=3, freq="M").repeat(33)
    X, y = pd.DataFrame({"cut": pd.cut(x, 4), "month": months}), pd.Series(pd.qcut(x, 2))
    model = NaiveBayes(priors=y.value_counts()).fit(X, y)
    model.save(path)
    assert np.array_equal(load(path).predict_proba(X), model.predict_proba(X))
    assert load(path).classes_.tolist() == model.classes_.tolist()


def test_a_tabulated_joint_density_reads_its_table_as_the_release_did():
    X = np.random.default_rng(0).gamma(3, size=(3000, 2))
    found = MultivariateKDE(0.3).fit(X).logpdf([[1, 1], [3, 2], [6, 5]])
    assert_allclose(
        found, [-3.5948094140729183, -2.8427932194406482, -5.276535416191279], rtol=1e-9
    )
