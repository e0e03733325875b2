"""What the build checks and adds on a page, the page's own script, and folding in JupyterLab."""

import json
from pathlib import Path

import pytest
from build_site import faults, take_offline
from lab_driver import browser_page, find_chromium
from site_notes import add_notes
from tidy_outputs import collapse


@pytest.mark.parametrize(
    "html, fault",
    [
        ('<img src="other.html">', "no alt text"),
        ('<img src="other.html" alt=" ">', "no alt text"),
        ('<a href="gone.html">', "dead link"),
        ('<a href="other.html#gone">', "heading that is not there"),
        ('<script src="https://example.org/x.js"></script>', "loads"),
        ('<img src="other.html" alt="A bell"><a href="other.html#here">', None),
    ],
)
def test_a_page_is_checked(tmp_path, html, fault):
    (tmp_path / "other.html").write_text('<h2 id="here">')
    (tmp_path / "page.html").write_text(html)
    found = list(faults(tmp_path / "page.html"))
    assert [fault in message for message in found] == ([True] if fault else [])


def test_a_page_in_a_folder_finds_the_local_katex(tmp_path):
    page = tmp_path / "guides" / "page.html"
    page.parent.mkdir()
    page.write_text('<link href="https://cdn.jsdelivr.net/npm/katex@latest/dist/katex.min.css">')
    take_offline(page, tmp_path / "katex")
    assert page.read_text() == '<link href="../katex/katex.min.css">'


@pytest.mark.parametrize(
    "source, hidden",
    [
        ("# Figure: A bell.\nplot()", {"source_hidden"}),
        ("plot()\n# Figure: A bell.", set()),
    ],
)
def test_only_a_cell_that_opens_with_a_note_is_collapsed(source, hidden):
    cell = {"source": source.splitlines(True), "metadata": {"jupyter": {"source_hidden": True}}}
    collapse(cell)
    assert set(cell["metadata"].get("jupyter", {})) == hidden


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells}))


def test_a_page_links_back_to_its_api_entries_and_names_what_it_needs(tmp_path):
    shown = (
        "**Source:** [`kde`](../src/kde.ipynb). **In the book:** [chapter 4](../04_bumps.ipynb)."
    )
    write_notebook(
        tmp_path / "nbs/api/curves.ipynb",
        {"cell_type": "markdown", "source": "## KDE"},
        {"cell_type": "code", "source": "", "outputs": [{"data": {"text/markdown": shown}}]},
    )
    write_notebook(
        tmp_path / "nbs/04_bumps.ipynb", {"cell_type": "code", "source": "import pandas"}
    )
    write_notebook(tmp_path / "nbs/src/kde.ipynb")
    (tmp_path / "src").mkdir()
    chapter, source = tmp_path / "bumps.html", tmp_path / "src/kde.html"
    for page in (chapter, source):
        page.write_text('<header></header><header id="title-block-header"></header>')
    add_notes(tmp_path, tmp_path / "nbs")
    assert '<a href="api/curves.html#kde">KDE</a>' in chapter.read_text()
    assert '<a href="../api/curves.html#kde">KDE</a>' in source.read_text()
    assert "pip install pandas" in chapter.read_text() and "pip" not in source.read_text()


SIDEBAR = """<nav id="quarto-sidebar"><div><span class="menu-text">Guides</span>
<a class="sidebar-item-toggle" onclick="document.title = 'opened'">›</a></div></nav>"""
ENTRIES = [
    ("src/reports.html", "Explaining a prediction", "We explain each prediction."),
    ("guides/baseline.html", "Why that answer?", "model.predict(new), then model.explain(new)"),
    ("kernels.html", "Bumps", "These explain nothing."),
]


@pytest.mark.skipif(not find_chromium(), reason="no browser: install Chromium")
def test_the_keyboard_opens_a_section_and_search_puts_a_guide_before_the_source():
    script = (Path(__file__).parents[1] / "nbs" / "site.html").read_text("utf-8")
    docs = [dict(zip(("href", "title", "text"), entry)) for entry in ENTRIES]
    search = """async (docs) => {
        window.highlightMatch = (_, text) => text;
        const index = { getIndex: () => ({ docs }) };
        const found = await fuseSearch("how to explain predictions", index, { limit: 9 });
        return found.map((entry) => entry.href);
    }"""
    with browser_page() as page:
        page.set_content(SIDEBAR + script)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.title() == "opened"
        assert page.evaluate(search, docs) == ["guides/baseline.html", "src/reports.html"]
