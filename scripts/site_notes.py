"""Notes under a page's title: the API entries that rest on it, and what it needs to run."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from nbdev.config import nbpath2html

# What a page may use that `pip install .` does not bring, and the sign of it in the page's code.
EXTRAS = {
    "pandas": r"import pandas|as_frame=True",
    "polars": r"import polars",
    "pyarrow": r"import pyarrow",
    "statsmodels": r"(import|from) statsmodels",
    '".[dask]"': r"(import|from) dask",
}
LINK = re.compile(r"\]\(\.\./([\w/]+\.ipynb)\)")


def cells_of(notebook: Path) -> list[dict]:
    return json.loads(notebook.read_text("utf-8"))["cells"]


def entries_by_page(notebooks: Path) -> dict[Path, list[tuple[str, Path]]]:
    """For each chapter and source notebook, the API entries that link to it, with their pages."""
    found = defaultdict(list)
    for page in sorted(notebooks.glob("api/*.ipynb")):
        for cell in cells_of(page):
            if heading := re.match(r"## (.+)", "".join(cell["source"])):
                name = heading[1]
            for output in cell.get("outputs", []):
                text = "".join(output.get("data", {}).get("text/markdown", ""))
                for target in LINK.findall(text.partition("**Source:**")[2].split("\n")[0]):
                    found[Path(target)].append((name, page.relative_to(notebooks)))
    return found


def entry_link(name: str, entry: Path, page: Path) -> str:
    address = Path(os.path.relpath(nbpath2html(entry), page.parent)).as_posix()
    return f'<a href="{address}#{name.lower().replace(" ", "-")}">{name}</a>'


def notes(notebook: Path, page: Path, entries: list[tuple[str, Path]]) -> str:
    code = "\n".join("".join(c["source"]) for c in cells_of(notebook) if c["cell_type"] == "code")
    lines = []
    if entries:
        links = ", ".join(entry_link(name, entry, page) for name, entry in entries)
        lines.append(f"In the API reference: {links}.")
    if needed := [name for name, sign in EXTRAS.items() if re.search(sign, code)]:
        lines.append(f"Beside kdenb, this page needs <code>pip install {' '.join(needed)}</code>.")
    return f'<p class="page-notes">{"<br>".join(lines)}</p>' if lines else ""


def add_notes(site: Path, notebooks: Path = Path("nbs")) -> None:
    entries = entries_by_page(notebooks)
    for notebook in notebooks.rglob("*.ipynb"):
        page = notebook.relative_to(notebooks)
        if (built := site / nbpath2html(page)).exists():
            before, title = built.read_text("utf-8").split('id="title-block-header"', 1)
            title = title.replace(
                "</header>", "</header>" + notes(notebook, page, entries[page]), 1
            )
            built.write_text(f'{before}id="title-block-header"{title}', "utf-8")
