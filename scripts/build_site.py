"""Build the book in _docs/, so that it works with no network, and check every page.

`nbdev-docs` alone makes the same pages, but they fetch KaTeX and their sliders do not move.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbdev.config import nbpath2html
from site_notes import add_notes
from site_sliders import add_sliders

SITE = Path("_docs")
# Quarto adds these to any page with an HTML output. Ours are plain tables, which need neither.
WIDGET_LOADERS = re.compile(
    r"<script[^>]*(jquery|requirejs)@[^>]*></script>|<script[^>]*>define\('jquery'.*?</script>"
)
REMOTE_KATEX = re.compile(r"https://cdn\.jsdelivr\.net/npm/katex@[^/]+/dist")
NEEDS = {
    "quarto": "Get it from https://quarto.org/docs/get-started/, or from conda-forge:\n"
    "  micromamba create -p ~/quarto -c conda-forge quarto && micromamba run -p ~/quarto make docs",
    "npm": "It fetches KaTeX, so that mathematics renders offline. It comes with Node.js.",
}


def copy_katex(target: Path) -> None:
    (target / "fonts").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        command = [shutil.which("npm"), "pack", "--silent", "katex@0.16"]
        subprocess.run(command, cwd=folder, check=True)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            for member in archive:
                name = Path(member.name).name
                if name in ("katex.min.js", "katex.min.css", "LICENSE"):
                    (target / name).write_bytes(archive.extractfile(member).read())
                elif name.endswith(".woff2"):
                    (target / "fonts" / name).write_bytes(archive.extractfile(member).read())


def take_offline(page: Path, katex: Path) -> None:
    text = WIDGET_LOADERS.sub("", page.read_text("utf-8"))
    local = Path(os.path.relpath(katex, page.parent)).as_posix()
    page.write_text(REMOTE_KATEX.sub(local, text), "utf-8")


class Page(HTMLParser):
    """The anchors, links and undescribed pictures of a page."""

    def __init__(self) -> None:
        super().__init__()
        self.ids, self.links, self.without_alt = {""}, [], []

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.ids.add(found.get("id"))
        if link := found.get("href") or found.get("src"):
            self.links.append((tag, link))
        if tag == "img" and not (found.get("alt") or "").strip():
            self.without_alt.append((link or "")[:80])


@cache
def read(path: Path) -> Page:
    page = Page()
    page.feed(path.read_text("utf-8"))
    return page


def faults(path: Path) -> Iterator[str]:
    """Pictures without alt text, dead links, and anything that would load from the network."""
    for picture in read(path).without_alt:
        yield f"{path} has no alt text for {picture}. Add an '# Alt:' comment to its cell."
    for tag, link in read(path).links:
        url = urlsplit(link)
        if url.netloc and tag != "a":
            yield f"{path} loads {link}"
        elif not url.scheme:
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not target.exists() or target.suffix == ".ipynb":
                yield f"{path} has a dead link, {link}"
            elif url.fragment and unquote(url.fragment) not in read(target).ids:
                yield f"{path} links to a heading that is not there, {link}"


def check_names() -> None:
    """nbdev drops a chapter's number from its file name, so one page could overwrite another."""
    sources = [path for kind in ("ipynb", "md") for path in Path("nbs").rglob(f"*.{kind}")]
    for page, count in Counter(map(nbpath2html, sources)).items():
        if count > 1:
            sys.exit(f"Two files would both become {page}. Rename one.")


def check_search() -> None:
    """nbs/site.html replaces one function of Quarto's search, and calls another."""
    script = (SITE / "site_libs/quarto-search/quarto-search.js").read_text("utf-8")
    if not all(f"function {name}(" in script for name in ("fuseSearch", "highlightMatch")):
        sys.exit("This Quarto's search has changed. Bring nbs/site.html into line with it.")


def main() -> None:
    for tool, advice in NEEDS.items():
        if not shutil.which(tool):
            sys.exit(f"The site needs {tool}, which is not on the PATH. {advice}")
    check_names()
    subprocess.run(["nbdev-docs", *sys.argv[1:]], check=True)
    copy_katex(SITE / "katex")
    pages = sorted(SITE.rglob("*.html"))
    for page in pages:
        take_offline(page, SITE / "katex")
    add_notes(SITE)
    add_sliders(SITE)
    check_search()
    if found := [fault for page in pages for fault in faults(page)]:
        sys.exit("\n".join(found))
    print(f"Built {len(pages)} pages. To read them: python -m http.server -b 127.0.0.1 -d {SITE}")


if __name__ == "__main__":
    main()
