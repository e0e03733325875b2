"""Entries for the API reference, written from the library's own signatures and docstrings."""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path

from IPython.display import Markdown

LONGEST_LINE = 60  # a longer signature gets a line for each parameter
BOOK = Path(__file__).resolve().parents[1]
# The chapters that derive each public name. A name that is not here fails its page.
CHAPTERS = {
    "KDE": [4, 6, 7, 9, 10],
    "AdaptiveKDE": [8],
    "Histogram": [3],
    "Density": [4, 10],
    "mode_test": [10],
    "compare": [10],
    "Comparison": [10],
    "effective_weights": [7],
    "MultivariateKDE": [13],
    "NaiveBayes": [1, 2, 11],
    "NaiveBayesCV": [12],
    "SemiNaiveBayes": [14],
    "Classifier": [1, 11],
    "Explanation": [11],
    "NormalMixture": [5],
    "bias_variance": [5],
    "plot.densities": [4, 7],
    "plot.facets": [4, 7],
    "plot.pairs": [13],
    "plot.effects": [12],
    "plot.decision_regions": [11],
    "plot.reliability": [12],
    "plot.cv_scores": [12],
    "explore.bayes_rule": [1],
    "explore.histogram": [3],
    "explore.bandwidth": [4, 6],
    "explore.bias_variance": [5],
    "explore.classifier": [11],
    "explore.multivariate": [13],
    "datasets.penguins": [1],
    "datasets.faithful": [4],
    "datasets.sms": [2],
    "datasets.marron_wand": [5],
    "load": [],
}


def parameters(thing) -> list[str]:
    """The parameters as they are written, but for `self` and the annotations."""
    given = inspect.signature(thing).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    written = list(map(str, plain))
    keywords = [i for i, p in enumerate(plain) if p.kind is p.KEYWORD_ONLY]
    if keywords:
        written.insert(keywords[0], "*")
    return written


def docstring(thing) -> str:
    if not (text := inspect.getdoc(thing)):
        raise ValueError(f"{thing!r} is public, but has no docstring.")
    return text


def members(kind: type, shared: type = object) -> str:
    """A list of the public methods and attributes that `kind` has and `shared` lacks."""
    lines, attributes = [], []
    for name, member in inspect.getmembers(kind):
        if name.startswith(("_", "set_")) or hasattr(shared, name):
            continue
        if isinstance(member, property) and member.fget.__module__.startswith("kdenb"):
            attributes.append(f"- `{name}`" + (f": {docstring(member)}" if member.__doc__ else ""))
        elif inspect.isfunction(member) and member.__module__.startswith("kdenb"):
            text = textwrap.indent(docstring(member), "  ").strip()
            lines.append(f"- `{name}({', '.join(parameters(member))})`: {text}")
    lists = {"Methods": lines, "Attributes": attributes}
    return "".join(f"\n\n**{k}**\n\n" + "\n".join(items) for k, items in lists.items() if items)


def notebook_of(module: str) -> Path:
    """The notebook that exports a module, as the module's own header names it."""
    header = Path(inspect.getfile(import_module(module))).read_text("utf-8")
    return Path(re.search(r"File to edit: (?:\.\./)+nbs/(\S+\.ipynb)", header)[1])


def links(thing, name: str) -> str:
    """One line with a name's source and its chapters. The site makes those pages link back."""
    source = f"**Source:** [`{thing.__module__}`](../{notebook_of(thing.__module__).as_posix()})."
    chapters = [
        f"[chapter {number}](../{path.name})"
        for number in CHAPTERS[name]
        for path in BOOK.glob(f"{number:02}_*.ipynb")
    ]
    return source + (f" **In the book:** {', '.join(chapters)}." if chapters else "")


def entry(thing, prefix: str = "", shared: type = object) -> Markdown:
    """A function's or class's signature and docstring, and a class's own members."""
    name, each = prefix + thing.__name__, parameters(thing)
    call = f"{name}({', '.join(each)})"
    if len(call) > LONGEST_LINE:
        call = f"{name}(\n" + "".join(f"    {parameter},\n" for parameter in each) + ")"
    own = members(thing, shared) if inspect.isclass(thing) else ""
    return Markdown(f"```python\n{call}\n```\n\n{links(thing, name)}\n\n{docstring(thing)}{own}")


def methods(kind: type, described: bool = False) -> Markdown:
    """The members of a class that users receive or inherit from, and never call themselves."""
    description = f"\n\n{docstring(kind)}" if described else ""
    return Markdown(links(kind, kind.__name__) + description + members(kind))
