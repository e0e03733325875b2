"""Build the book in _docs/, with its own copy of KaTeX, and check every link."""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

SITE = Path("_docs")
# Quarto adds these to any page with an HTML output. Ours are plain tables, which need neither.
WIDGET_LOADERS = re.compile(
    r"<script[^>]*(jquery|requirejs)@[^>]*></script>|<script[^>]*>define\('jquery'.*?</script>"
)
NEEDS = {
    "quarto": "Get it from https://quarto.org/docs/get-started/, or from conda-forge:\n"
    "  micromamba create -p ~/quarto -c conda-forge quarto && micromamba run -p ~/quarto make docs",
    "npm": "It fetches KaTeX, so that mathematics renders offline. It comes with Node.js.",
}


def copy_katex() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [shutil.which("npm"), "pack", "--silent", "katex@0.16"], cwd=folder, check=True
        )
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            for member in archive:
                name = Path(member.name)
                if (
                    name.name in ("katex.min.js", "katex.min.css", "LICENSE")
                    or name.suffix == ".woff2"
                ):
                    target = (
                        SITE / "katex" / ("fonts" if name.suffix == ".woff2" else "") / name.name
                    )
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(archive.extractfile(member).read())


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.ids, self.links = {""}, []

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.ids.add(found.get("id"))
        if link := found.get("href") or found.get("src"):
            self.links.append((tag, link))


@cache
def read(path: Path) -> Page:
    page = Page()
    page.feed(path.read_text("utf-8"))
    return page


def faults(path: Path):
    """Dead links, and anything that the page would load from the network."""
    for tag, link in read(path).links:
        url = urlsplit(link)
        if url.netloc and tag != "a":
            yield f"{path} loads {link}"
        elif not url.scheme:
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not target.exists() or (
                url.fragment and unquote(url.fragment) not in read(target).ids
            ):
                yield f"{path} has a dead link, {link}"


if __name__ == "__main__":
    for tool, advice in NEEDS.items():
        if not shutil.which(tool):
            sys.exit(f"The site needs {tool}, which is not on the PATH. {advice}")
    subprocess.run(["nbdev-docs"], check=True)
    copy_katex()
    pages = sorted(SITE.rglob("*.html"))
    sources = [
        p
        for p in Path("nbs").rglob("*")
        if p.suffix in (".ipynb", ".md") and not any(part.startswith(".") for part in p.parts)
    ]
    if len(pages) != len(sources):
        sys.exit("Two pages share a name. nbdev drops a chapter's number from its file name.")
    for page in pages:
        page.write_text(WIDGET_LOADERS.sub("", page.read_text("utf-8")), "utf-8")
    if found := [fault for page in pages for fault in faults(page)]:
        sys.exit("\n".join(found))
    print(f"Built {len(pages)} pages. To read them: python -m http.server -b 127.0.0.1 -d {SITE}")
