"""The saved format changes only on purpose, and old files do not depend on today's rules."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved_models import CLASSIFIERS, FOLDER, MAKERS, answers, example, new_rows, schema_as_json

from kdenb import NaiveBayes, load
from kdenb.core.spread import Spread
from kdenb.density.bandwidth import rules
from kdenb.persist import schema
from kdenb.persist.container import read_file, write_file
from kdenb.persist.older.formats import VERSION_2

PRESENT = FOLDER / f"version_{schema.VERSION}"
OLD_STREAMS = [
    file
    for file in sorted(FOLDER.glob("version_*/*.kdenb"))
    if type(CLASSIFIERS.get(file.stem, [None])[0]) is NaiveBayes
]


def test_the_schema_is_that_of_its_version():
    assert schema_as_json() == json.loads((PRESENT / "schema.json").read_text()), (
        "The schema has changed. Raise VERSION, add a migration, and run tests/saved_models.py."
    )


def test_every_version_has_its_files():
    versions = sorted(int(folder.name.split("_")[1]) for folder in FOLDER.glob("version_*"))
    assert versions == list(range(1, schema.VERSION + 1))
    assert {file.stem for file in PRESENT.glob("*.kdenb")} == set(MAKERS)


def test_the_older_format_is_as_it_was_released():
    assert json.loads((FOLDER / "version_2" / "schema.json").read_text())["records"] == VERSION_2


@pytest.mark.parametrize("name", ["untidy", "untidy_cv", "binned", "every_family", "kde_stream"])
def test_a_loaded_model_consults_no_rule(name, tmp_path, monkeypatch):
    model = example(name)
    model.save(tmp_path / "model")
    expected, scale = answers(name, model), Spread.scale
    monkeypatch.setattr(Spread, "scale", lambda *given, **named: 3 * scale(*given, **named))
    monkeypatch.setattr(rules, "auto", lambda *given, **named: 0.7)
    assert not np.allclose(answers(name, example(name)), expected, rtol=1e-6)
    assert np.array_equal(answers(name, load(tmp_path / "model")), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("file", OLD_STREAMS, ids=lambda f: f"{f.parent.name}/{f.stem}")
def test_an_old_model_is_saved_again_and_goes_on_learning(file, tmp_path):
    name, old = file.stem, load(file)
    old.save(tmp_path / "again")
    assert np.array_equal(answers(name, load(tmp_path / "again")), answers(name, old))
    merged = old.merge(NaiveBayes(**old.get_params(deep=False)).partial_fit(*new_rows(name)))
    expected = answers(name, example(name).partial_fit(*new_rows(name)))
    assert_allclose(answers(name, old.partial_fit(*new_rows(name))), expected, atol=5e-3)
    assert_allclose(answers(name, merged), expected, atol=5e-3)


def test_a_record_of_another_version_is_refused(tmp_path):
    _, text, data = read_file(FOLDER / "version_1" / "kde.kdenb", 10**6)
    write_file(tmp_path / "model", json.loads(text), [bytes(data)])
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")
