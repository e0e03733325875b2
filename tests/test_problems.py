"""A solution passes its check, a blank or a mistake fails it, and a sheet holds no answer."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from checks import CHECKS, check
from isolated import isolated, run_script
from make_sheets import SHEETS, SOLUTIONS, for_students, sheet_of

CHECKED = re.compile(r"^check\((\w+)\)", re.M)
MISTAKE = re.compile(r"`([^`]+)`\s+in\s+place\s+of\s+`([^`]+)`.*says\s+“(.+?)”", re.S)
ALL_SHEETS = sorted(SHEETS.glob("*.ipynb"))

every_sheet = pytest.mark.parametrize("sheet", ALL_SHEETS, ids=lambda p: p.stem)
with_solutions = pytest.mark.skipif(not SOLUTIONS.is_dir(), reason="the solutions are withheld")


def sources(notebook: Path, kind):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == kind]


def verdicts(notebook, mistakes=()):
    """Run a notebook, and check each function as it stands and then with its mistake."""
    cells = sources(notebook, "code")
    names = run_script("\n\n".join(cells), notebook.parent)
    checked = {name: cell for cell in cells for name in CHECKED.findall(cell)}
    mistaken = []
    for (name, cell), (wrong, right, _) in zip(checked.items(), mistakes):
        assert cell.count(right) == 1, f"{right!r} must occur exactly once in {name}"
        exec(cell.replace(right, wrong), changed := dict(names))
        mistaken.append(check(changed[name]))
    return [check(names[name]) for name in checked], mistaken


def test_every_chapter_has_a_sheet_and_every_check_a_problem():
    assert [s.name for s in ALL_SHEETS] == sorted(
        p.name for p in SHEETS.parent.glob("[0-9]*.ipynb")
    )
    code = "\n".join(cell for sheet in ALL_SHEETS for cell in sources(sheet, "code"))
    assert sorted(CHECKED.findall(code)) == sorted(CHECKS)


@every_sheet
def test_a_blank_sheet_runs_and_fails_every_check(sheet):
    blank, _ = isolated(verdicts, sheet)
    assert len(blank) >= 2
    assert all(not v.passed and v.message.startswith("Not written yet") for v in blank), blank


@every_sheet
def test_a_sheet_has_pencil_problems_and_no_outputs(sheet):
    pencil = "\n".join(sources(sheet, "markdown")).split("## With a pencil")[1].split("\n## ")[0]
    assert pencil.count("\n### ") >= 3
    assert not any(cell.get("outputs") for cell in json.loads(sheet.read_text("utf-8"))["cells"])


@with_solutions
@every_sheet
def test_a_sheet_is_in_step_with_its_solutions(sheet):
    assert sheet.read_text("utf-8") == sheet_of(SOLUTIONS / sheet.name), "Run `make problems`."


@with_solutions
@every_sheet
def test_each_solution_passes_and_each_typical_mistake_is_told_why_it_fails(sheet):
    notes = [text for text in sources(SOLUTIONS / sheet.name, "markdown") if "**Typical" in text]
    mistakes = [MISTAKE.search(note).groups() for note in notes]
    solved, mistaken = isolated(verdicts, SOLUTIONS / sheet.name, mistakes)
    assert all(verdict.passed for verdict in solved), solved
    assert len(mistakes) == len(solved)
    for verdict, (_, right, words) in zip(mistaken, mistakes):
        assert not verdict.passed and " ".join(words.split()) in verdict.message, verdict
        assert right not in verdict.message


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("guess", [None, 0.5, np.nan, "text", np.ones((2, 7)), ([1], [1, 2])])
def test_a_guess_fails_with_a_message(name, guess):
    def attempt(*arguments):
        return guess

    attempt.__name__ = name
    assert check(attempt).message.startswith("Not right yet. ")


@pytest.mark.parametrize(
    "body, words",
    [
        ("return 2 * likelihoods[0] / likelihoods.sum()", "2 times what it should be"),
        ("return likelihoods[0] / likelihoods.sum() + 1", "off by +1"),
        ("return likelihoods / likelihoods.sum()", "shape is (1, 2)"),
        ("prior *= likelihoods[0]; return prior / prior.sum()", "changed an array"),
        ("return likelihoods[5]", "raised IndexError"),
        ("pass", "`return` missing"),
    ],
)
def test_a_check_says_how_an_answer_is_wrong(body, words):
    exec(f"def naive_posterior(prior, likelihoods):\n    {body}", names := {})
    assert words in check(names["naive_posterior"]).message


def test_a_renamed_function_is_refused():
    with pytest.raises(ValueError, match="Keep the name"):
        check(lambda: 0)


def test_a_whole_body_is_taken_out_and_the_check_is_left():
    cell = 'def f(x):\n    "Twice x."\n    # Solution\n    y = x\n\n    return 2 * y\n\n\ncheck(f)'
    blank = 'def f(x):\n    "Twice x."\n    raise NotImplementedError\n\n\ncheck(f)'
    assert for_students(cell, "code") == blank


def test_a_wrongly_marked_solution_stops_the_script(tmp_path):
    cell = {"cell_type": "markdown", "id": "a", "source": ["What is 1 + 1?\n", "**Solution.** 2"]}
    (tmp_path / "sums.ipynb").write_text(json.dumps({"cells": [cell]}))
    with pytest.raises(ValueError, match="not marked"):
        sheet_of(tmp_path / "sums.ipynb")
