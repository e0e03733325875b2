"""Write the students' sheets in nbs/problems/ from the notebooks in solutions/.

A sheet is its notebook with no outputs, and with these parts taken out:

- a text cell that opens with "**Solution.**" or "**Typical mistake.**";
- a code cell that opens with "# Solutions only";
- a code cell that opens with "# Solution", which leaves an empty cell to work in;
- the rest of a function after a line "# Solution", which leaves `raise NotImplementedError`.
"""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOLUTIONS, SHEETS = ROOT / "solutions", ROOT / "nbs" / "problems"
WITHHELD = ("**Solution.**", "**Typical mistake.**", "# Solutions only")
SOLVED_BODY = re.compile(r"^    # Solution\n(?:\n*    .*\n?)+", re.M)
HOW_TO_WORK = """\
Work in JupyterLab, and run the cells from the top. In a coding problem, replace the line
`raise NotImplementedError` with your own code, and run the cell. `check` then tries your function,
and says what it finds wrong. Any argument that holds several values is a NumPy array."""


def for_students(source: str, kind: str) -> str:
    if kind == "markdown":
        return source.replace("# Solutions ", "# Problems ").replace("](../nbs/", "](../")
    if source.startswith("# Solution"):
        return "# Your code here"
    return SOLVED_BODY.sub("    raise NotImplementedError\n", source).rstrip()


def new_cell(source: str, kind: str, name: str) -> dict:
    blank = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return blank | {
        "cell_type": kind,
        "id": name,
        "metadata": {},
        "source": source.splitlines(True),
    }


def sheet_of(solutions: Path) -> str:
    notebook, cells = json.loads(solutions.read_text("utf-8")), []
    for cell in notebook["cells"]:
        source, kind = "".join(cell["source"]), cell["cell_type"]
        if not source.startswith(WITHHELD):
            cells.append(new_cell(for_students(source, kind), kind, cell["id"]))
    cells.insert(1, new_cell(HOW_TO_WORK, "markdown", "how-to-work"))
    if left := [
        c["source"] for c in cells if re.search(r"(#|\*\*) *[Ss]olution", str(c["source"]))
    ]:
        raise ValueError(f"A solution in {solutions.name} is not marked as above: {left[0]}")
    sheet = notebook | {
        "cells": cells,
        "metadata": {"kernelspec": notebook["metadata"]["kernelspec"]},
    }
    return json.dumps(sheet, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    if not SOLUTIONS.is_dir():
        sys.exit("This copy has no solutions/ folder, so the sheets stay as they are.")
    for path in sorted(SOLUTIONS.glob("*.ipynb")):
        (SHEETS / path.name).write_text(sheet_of(path), "utf-8")
