"""`make test-changed` finds the tests that an edit touched, and leaves out the rest."""

from changed import ROOT, home_of, touched_files


def touched_by(name):
    return {path.relative_to(ROOT).as_posix() for path in touched_files({ROOT / name})}


def test_a_public_name_is_followed_to_its_module():
    assert home_of("kdenb.KDE") == ROOT / "kdenb/density/kde.py"
    assert home_of("numpy.testing.assert_allclose") is None


def test_a_module_that_no_test_imports_is_tested_through_its_callers():
    touched = touched_by("kdenb/classify/bayes.py")
    assert {"nbs/src/classify/classifier.ipynb", "tests/test_naive_bayes.py"} & touched
    assert any(name.startswith("tests/") for name in touched)
    assert not {"tests/test_site.py", "nbs/03_histogram.ipynb"} & touched


def test_an_edit_to_a_guide_touches_nothing_else():
    assert touched_by("nbs/guides/text.ipynb") == {"nbs/guides/text.ipynb"}


def test_a_script_and_a_solution_touch_what_tests_them():
    assert "tests/test_site.py" in touched_by("scripts/build_site.py")
    assert "nbs/problems/01_bayes.ipynb" in touched_by("solutions/01_bayes.ipynb")
