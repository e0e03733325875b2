"""The checks that stop a faulty site from being built, and the folding of cells in JupyterLab."""

import pytest
from build_site import faults, take_offline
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
