"""A table as people read it gives the clean table's result, or an error whose remedy runs."""

import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from kdenb import KDE, MultivariateKDE, NaiveBayes, NaiveBayesCV, SemiNaiveBayes

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
both = pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV])
RNG, N = np.random.default_rng(0), 300
LABEL = np.repeat([0, 1], N // 2)  # sorted, as files often are
CLEAN = pd.DataFrame(
    {
        "size": RNG.normal(2 * LABEL).round(3),
        "mass": RNG.normal(4000 + 900 * LABEL, 600).astype(int),
        "sex": np.where(RNG.random(N) < 0.3 + 0.4 * LABEL, "male", "female"),
        "class": np.array(["false note", "real note"])[LABEL],
    }
)
TEXT = CLEAN.to_csv(index=False)
HEADER, BODY = TEXT.split("\n", 1)
X, Y = CLEAN.drop(columns="class"), CLEAN["class"]


def fitted(make, frame):
    *columns, label = frame.columns
    return make().fit(frame[columns], frame[label])


def read_by_pandas(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def read_by_polars(text):
    return pl.read_csv(io.StringIO(text), infer_schema_length=None, truncate_ragged_lines=True)


def with_cell(text):
    return f"{HEADER}\n{text},{BODY.split(',', 1)[1]}"


FILES = {
    "row of marks": (TEXT + "?,?,?,?\n", r"'size' holds numbers as text.*na_values=\['\?'\]"),
    "one error": (with_cell("#DIV/0!"), r"'size' holds numbers as text.*na_values=\['#DIV/0!'\]"),
    "censored": (with_cell("<0.1"), "'size' holds numbers as text"),
    "units": (f"{HEADER}\nmm,g,text,text\n{BODY}", "'size'.*'mm'.*skiprows"),
    "second header": (f"a,b,c,d\n{TEXT}", "'a'.*'size'.*skiprows"),
    "title": (f"Notes,,,\n{TEXT}", "'Notes'.*skiprows"),
    "sep line": (f"sep=,,,\n{TEXT}", "'sep='.*skiprows=1"),
    "joined": (TEXT + TEXT, "Row 300 repeats the header.*'size'.*concat"),
    "index": (CLEAN.to_csv(), "saved index.*index_col=0"),
    "semicolons": (CLEAN.to_csv(index=False, sep=";"), "sep=';'"),
    "tabs": (CLEAN.to_csv(index=False, sep="\t"), r"sep='\\t'"),
    "decimal commas": (CLEAN.to_csv(index=False, decimal=","), "'size'.*decimal=','"),
    "empty row": (TEXT + ",,,\n", "missing label.*empty rows"),
    "unknown label": (TEXT + "1,4000,male,?\n", r"y has the label '\?'"),
    "two spellings": (TEXT.replace("real note", "Real note ", 1), "y has.*'Real note '"),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("read", [read_by_pandas, read_by_polars])
@pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV, SemiNaiveBayes])
def test_a_misread_file_is_refused_with_its_cause(make, read, name):
    text, cause = FILES[name]
    with pytest.raises(ValueError, match=cause):
        fitted(make, read(text))


@pytest.mark.parametrize("name", ["index", "semicolons", "tabs", "decimal commas", "sep line"])
def test_the_option_that_an_error_names_reads_the_clean_table(name):
    with pytest.raises(ValueError) as caught:
        fitted(NaiveBayes, read_by_pandas(FILES[name][0]))
    option = re.search(r"the file with (\w+=(\d|'.'))|it with (sep='.+?')", str(caught.value))
    options = eval(f"dict({option[1] or option[3]})")
    pd.testing.assert_frame_equal(read_by_pandas(FILES[name][0], **options), CLEAN)


DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(X.mass // 10, "D")


@pytest.mark.parametrize(
    "column, clean",
    [
        (X["size"].astype(str), X["size"]),
        (X.mass.astype(str).where(X.index > 0, "?"), X.mass.where(X.index > 0)),
        ((X.mass % 3).astype(str).where(X.index > 9, "?"), (X.mass % 3).where(X.index > 9)),
        (X["size"].astype(str).where(X.index > 200, "unknown"), X["size"].where(X.index > 200)),
        (DAYS.dt.strftime("%Y-%m-%d"), DAYS),
        (DAYS.dt.strftime("%Y-%m-%dT%H:%M:%S"), DAYS),
        (DAYS.dt.strftime("%m/%d/%Y"), DAYS),
        (DAYS.dt.strftime("%d %b %Y"), DAYS),
        (X.mass.map("${:,}".format), X.mass),
        (X["size"].map("{} mm".format), X["size"]),
        (X["size"].map("{}%".format), X["size"]),
    ],
)
def test_the_conversion_that_an_error_names_gives_the_clean_column(column, clean):
    with pytest.raises(ValueError, match=r"'a' holds (numbers|dates) as text") as caught:
        NaiveBayes().fit(column.to_frame("a"), Y)
    code = re.search(r"pd\.to_\w+\(X\['a'\].*?\)(?=[.,] (?!errors))", str(caught.value))[0]
    mended = {"a": eval(code, {"pd": pd, "X": column.to_frame("a")})}
    expected = NaiveBayes().fit({"a": clean}, Y).predict_proba({"a": clean})
    assert_allclose(NaiveBayes().fit(mended, Y).predict_proba(mended), expected)


CODES = RNG.integers(15, size=N) + 15 * LABEL


@both
@pytest.mark.parametrize(
    "codes",
    [
        [f"{75000 + 7 * c}" for c in CODES],
        [f"{7 * c:05}" for c in CODES],
        ["unknown", *(f"{75000 + 7 * c}" for c in CODES[1:])],
        [f"{2000 + c}" for c in CODES],
        [f"{1000 + c} A{'BCDEFG'[c % 6]}" for c in CODES],
        [f"{c}{'ABCDEF'[c % 6]}" for c in CODES],
        [f"{10 * c}-{10 * c + 9}" for c in CODES],
        [["X", "Y", *map(str, range(1, 29))][c] for c in CODES],
        [f"10.0.{c}.1" for c in CODES],
        [f"555-01{c:02}" for c in CODES],
        [["2", "4", "more"][c // 10] for c in CODES],
        pd.Series(CODES).astype(str).astype("category"),
    ],
    ids=lambda codes: codes[0],
)
def test_codes_stay_categories(make, codes):
    model = make().fit({"a": codes}, Y)
    assert model.likelihoods_ == {"a": "categorical"} and model.score({"a": codes}, Y) > 0.8


def test_naming_the_likelihood_makes_codes_of_any_text():
    table = {"a": CODES.astype(str)}
    for model in (NaiveBayes({"a": "categorical"}), NaiveBayesCV({"a": ["categorical"]})):
        assert model.fit(table, Y).score(table, Y) == 1


def test_a_stream_is_judged_on_all_its_rows_and_stays_whole():
    model, text = NaiveBayes(), X[["size"]].astype(str)
    model.partial_fit(text[:8], Y[:8])
    with pytest.raises(ValueError, match="numbers as text"):
        model.partial_fit(text[8:16], Y[8:16])
    assert model._state.tallies.class_weights.sum() == 8


@both
@pytest.mark.parametrize("name", ["Unnamed: 0", "", "index", "Id", "note_id", "NoteID"])
def test_row_numbers_that_give_the_label_away_are_refused(make, name):
    rows = RNG.permutation(N)[:200]  # as after a random split
    with pytest.raises(ValueError, match=f"Column '{name}'") as caught:
        make().fit(table := X.assign(**{name: np.arange(N)}).iloc[rows], Y[rows])
    remedy = re.search(r"X\.drop\(.*\)", str(caught.value))[0]
    assert list(eval(remedy, {"X": table})) == list(X)


def test_a_harmless_identifier_or_a_real_count_is_accepted():
    table = X.assign(id=RNG.permutation(N), day=np.arange(N), humid=np.arange(N))
    assert NaiveBayes().fit(table, Y).n_features_in_ == 6


@pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV, SemiNaiveBayes])
def test_spellings_of_a_level_are_one_level(make):
    styles = [str, str, str.title, str.upper, "{} ".format, "\xa0{}.".format]
    untidy = X.assign(sex=[styles[i % 6](sex) for i, sex in enumerate(X.sex)])
    expected, model = make().fit(X, Y).predict_proba(X), make().fit(untidy, Y)
    assert_allclose(model.predict_proba(untidy), expected)
    assert list(model.distribution("sex", "real note").probabilities) == ["female", "male"]


def test_batches_may_spell_a_level_differently():
    shouted = X.assign(sex=X.sex.str.upper())
    first, second = NaiveBayes().fit(X[::2], Y[::2]), NaiveBayes().fit(shouted[1::2], Y[1::2])
    expected = NaiveBayes().fit(X, Y).predict_proba(X)
    assert_allclose(first.merge(second).predict_proba(X), expected)
    assert_allclose(first.partial_fit(shouted[1::2], Y[1::2]).predict_proba(shouted), expected)


@both
def test_capitals_that_carry_meaning_are_kept(make):
    vowels = np.array(["hAd", "had"])[LABEL]
    assert make().fit({"a": vowels}, vowels).score({"a": vowels}, vowels) == 1
    genes = {"a": np.array(["AA", "Aa"])[LABEL]}
    with pytest.warns(UserWarning, match="'AA', 'Aa', which are kept apart"):
        assert make().fit(genes, Y).score(genes, Y) == 1


@pytest.mark.parametrize("make", [NaiveBayes, NaiveBayesCV, SemiNaiveBayes])
@pytest.mark.parametrize(
    "learnt, asked",
    [
        (["x", "f"], ["X", "F"]),
        (["1", "2"], [1, 2]),
        (["1", "2"], [1.0, 2.0]),
        (["01234", "99999"], [1234, 99999]),
        ([True, False], ["TRUE", "false"]),
        (["yes", "no"], [" yes", "No "]),
    ],
)
def test_new_rows_find_their_levels(make, learnt, asked):
    model = make().fit({"a": np.array(learnt)[(X.sex == "male") * 1]}, Y)
    expected = model.predict_proba({"a": learnt})
    assert_allclose(model.predict_proba({"a": asked}), expected)
    assert abs(expected[0, 0] - expected[1, 0]) > 0.2


@pytest.mark.parametrize("read", [read_by_pandas, read_by_polars])
def test_a_density_names_the_cause_too(read):
    with pytest.raises(ValueError, match="sep=';'"):
        MultivariateKDE().fit(read(FILES["semicolons"][0]))
    marked = read(FILES["row of marks"][0])
    for model, data in [(KDE(), marked["size"]), (MultivariateKDE(), marked[["size", "mass"]])]:
        with pytest.raises(ValueError, match=r"'size'.*'\?'.*pd.to_numeric"):
            model.fit(data)
