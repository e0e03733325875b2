"""Each chapter's checks can fail, its formulas are the library's, and it keeps the conventions."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from estimator_answers import answers, first_changed_answer, functions_called
from isolated import fails_a_check, isolated

ROOT = Path(__file__).parents[1]
BOOK = ROOT / "nbs"
CHAPTERS = sorted(BOOK.glob("[0-9][0-9]_*.ipynb"))
PAGES = sorted(p for p in BOOK.rglob("*.ipynb") if ".ipynb_checkpoints" not in p.parts)
INDEX = BOOK / "index.ipynb"
API_PAGES = sorted(BOOK.glob("api/*.ipynb"))
BROKEN_FORMULAS = ROOT / "tests" / "data" / "broken_formulas"
MOST_WORDS = 6000  # code included: about what one lecture covers

every_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda p: p.stem)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(BOOK)))
every_api_page = pytest.mark.parametrize("page", API_PAGES, ids=lambda p: p.stem)


def cells(notebook, kind):
    found = json.loads(notebook.read_text("utf-8"))["cells"]
    return [c | {"source": "".join(c["source"])} for c in found if c["cell_type"] == kind]


def text(notebook, kind="markdown"):
    return "\n\n".join(cell["source"] for cell in cells(notebook, kind))


def section(chapter, heading):
    return text(chapter).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def broken_formulas(chapter):
    return json.loads((BROKEN_FORMULAS / f"{chapter.stem}.json").read_text("utf-8"))


def exported_module(chapter):
    (name,) = re.findall(r"^#\| default_exp (\S+)", text(chapter, "code"), re.M)
    return ROOT.joinpath("kdenb", *name.split(".")).with_suffix(".py")


@pytest.fixture(scope="session")
def right_answers():
    return isolated(answers)


@every_chapter
@pytest.mark.parametrize("which", [0, 1])
def test_a_broken_formula_fails_its_chapter(chapter, which):
    right, wrong = broken_formulas(chapter)[which]
    code = text(chapter, "code")
    assert code.count(right) == 1, f"{right!r} must occur exactly once in the chapter's code"
    assert isolated(fails_a_check, code.replace(right, wrong), BOOK), "No check failed."


@every_chapter
def test_a_broken_formula_changes_an_estimators_answer(chapter, right_answers):
    (right, wrong), module = broken_formulas(chapter)[0], exported_module(chapter)
    assert right in module.read_text("utf-8"), f"{right!r} must lie in an exported cell"
    assert isolated(first_changed_answer, module, right, wrong, right_answers)


def test_the_front_page_names_the_cells_that_compute_each_answer():
    rows = re.findall(r"^\| (?:`(.+?)`)? \|.+?\[`(\w+)`\]\((\w+\.ipynb)", text(INDEX), re.M)
    assert len(rows) > 15
    called = set()
    for answer, function, chapter in rows:
        called = functions_called(answer) if answer else called  # a blank continues the row above
        assert (exported_module(BOOK / chapter), function) in called, f"{function} is not called"


def test_a_harmless_edit_changes_no_answer(right_answers):
    edit = exported_module(CHAPTERS[0]), "import numpy as np", "import numpy; np = numpy"
    assert isolated(first_changed_answer, *edit, right_answers) is None


@every_chapter
def test_a_chapter_can_be_read_in_one_sitting(chapter):
    assert len(f"{text(chapter)} {text(chapter, 'code')}".split()) <= MOST_WORDS


def required_code(chapter):
    """The code outside the sections whose heading ends in "(optional)"."""
    optional_level, code = None, []
    for cell in json.loads(chapter.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            code += [source] * (optional_level is None)
            continue
        for marks, title in re.findall(r"^(#{2,}) (.+)", source, re.M):
            if optional_level is None or len(marks) <= optional_level:
                optional_level = len(marks) if title.endswith("(optional)") else None
    return "\n\n".join(code)


def assert_every_name_is_defined(code):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "-"]
    result = subprocess.run(command, input=code, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


@every_chapter
def test_a_chapter_needs_no_name_from_an_optional_section(chapter):
    assert_every_name_is_defined(required_code(chapter))


@every_api_page
def test_an_api_example_needs_only_the_top_of_its_page(page):
    sections = [""]
    for cell in json.loads(page.read_text("utf-8"))["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            sections[-1] += source + "\n"
        elif source.startswith("## "):
            sections.append("")
    for example in sections[1:]:
        assert_every_name_is_defined(sections[0] + example)


@every_api_page
def test_an_api_entry_links_to_its_source(page):
    for cell in cells(page, "code"):
        if re.search(r"^(entry|methods)\(", cell["source"], re.M):
            shown = "".join(cell["outputs"][0]["data"]["text/markdown"])
            targets = re.findall(r"\]\((.+?)\)", shown.partition("**Source:**")[2].split("\n")[0])
            assert targets and all((page.parent / target).exists() for target in targets), shown


def test_the_sidebar_lists_every_page():
    listed = re.findall(r"[\w*/]+\.(?:ipynb|md)", (BOOK / "_quarto.yml").read_text("utf-8"))
    assert [pattern for pattern in listed if not list(BOOK.glob(pattern))] == []
    assert set(PAGES) - {page for pattern in listed for page in BOOK.glob(pattern)} == set()


def test_the_front_page_lists_every_chapter_and_guide():
    linked = re.findall(r"\]\(([^)]+)\)", text(INDEX))
    pages = [p.relative_to(BOOK).as_posix() for p in CHAPTERS + list(BOOK.glob("guides/*.ipynb"))]
    assert [page for page in pages if page not in linked] == []


@every_chapter
def test_a_chapter_ends_with_a_summary_problems_and_sources(chapter):
    headings = re.findall(r"^## (.+)", text(chapter), re.M)
    assert headings[-3:] == ["Summary", "Problems", "Sources"]
    assert f"(problems/{chapter.name})" in section(chapter, "Problems")
    assert "(references.ipynb" in section(chapter, "Sources")


@every_chapter
def test_a_chapter_gives_no_solution_away(chapter):
    assert "<summary>Solution" not in text(chapter) and "# Solution" not in text(chapter, "code")


@every_chapter
def test_a_chapter_hides_no_code(chapter):
    hiding = r"^#\| *(?:export|exporti|hide|echo: false|code-fold.*) *$"
    assert re.findall(hiding, text(chapter, "code"), re.M) == []


@every_chapter
def test_a_check_shows_what_it_found(chapter):
    checks = [c for c in cells(chapter, "code") if re.search(r"^ *assert", c["source"], re.M)]
    assert checks
    assert [check["source"] for check in checks if not check["outputs"]] == []


@every_chapter
def test_a_chapter_shows_no_stray_warning_or_progress_bar(chapter):
    outputs = [output for cell in cells(chapter, "code") for output in cell["outputs"]]
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []


@every_chapter
def test_equations_are_numbered_in_order(chapter):
    tags, number = re.findall(r"\\tag\{(.+?)\}", text(chapter)), int(chapter.stem[:2])
    assert tags == [f"{number}.{i + 1}" for i in range(len(tags))]


@every_chapter
def test_an_equation_that_is_referred_to_exists(chapter):
    tags = {tag for other in CHAPTERS for tag in re.findall(r"\\tag\{(.+?)\}", text(other))}
    prose = re.sub(r"\$\$.+?\$\$|\$.+?\$|`.+?`", "", text(chapter), flags=re.S)
    assert set(re.findall(r"\(([1-9]\d?\.\d\d?)\)", prose)) - tags == set()


@every_chapter
def test_a_source_is_in_the_references(chapter):
    entries = text(BOOK / "references.ipynb").split("\n- ")
    prose = " ".join(section(chapter, "Sources").split())
    cited = re.findall(r"([A-Z][\w-]+)(?:'s|'| et al\.)? \((\d{4})\w?[),]", prose)
    assert cited
    assert [(a, y) for a, y in cited if not any(a in e and f"({y}" in e for e in entries)] == []


@every_page
def test_a_picture_has_a_caption_and_alt_text(page):
    for cell in cells(page, "code"):
        if any("image/png" in output.get("data", {}) for output in cell["outputs"]):
            for comment in ("Figure", "Alt"):
                assert re.search(rf"^# {comment}: \S", cell["source"], re.M), cell["source"]


@every_page
def test_a_chapter_is_mentioned_by_a_link_to_it(page):
    links = re.findall(r"\[chapter\s+(\d+)[^\]]*\]\(([^)]+)\)", text(page), re.I)
    assert [(n, to) for n, to in links if not Path(to).name.startswith(f"{int(n):02}_")] == []
    unlinked = re.sub(r"\[[^\]]+\]\([^)]+\)", "", text(page))
    assert re.findall(r".*\bchapters?\s+\d+.*", unlinked, re.I) == []


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))(?:#[^)]*)?\)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    """The addresses that the site gives to a page's headings."""
    prose = text(page) if page.suffix == ".ipynb" else page.read_text("utf-8")
    headings = re.findall(r"^#+ (.+)", prose, re.M)
    plain = [re.sub(r"^[^a-z]+|[^\w\s.-]", "", heading.lower()) for heading in headings]
    return {"-".join(heading.split()) for heading in plain}


@every_page
def test_links_to_a_section_find_its_heading(page):
    links = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))#([^)]+)\)", text(page))
    assert [(to, part) for to, part in links if part not in anchors(page.parent / to)] == []
