"""Make notebooks fit to commit: pictures in place of live widgets, smaller pictures, and the code
of figures collapsed. JupyterLab shows a collapsed cell's first line, its caption."""

import base64
import io
import json
import sys
from pathlib import Path

from PIL import Image


def with_a_palette(encoded: str) -> str:
    picture, file = Image.open(io.BytesIO(base64.b64decode(encoded))), io.BytesIO()
    if picture.mode == "P":
        return encoded
    picture.convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        file, "png", optimize=True
    )
    return base64.b64encode(file.getvalue()).decode()


def collapse(cell: dict) -> None:
    source = "".join(cell["source"])
    cell["metadata"].pop("jupyter", None)
    if source.startswith("# Figure:"):  # nbs/notes.lua folds these on the site
        cell["metadata"]["jupyter"] = {"source_hidden": True}


def tidy(path: Path) -> None:
    notebook = json.loads(path.read_text("utf-8"))
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "code"):
        collapse(cell)
        for data in (output.get("data", {}) for output in cell["outputs"]):
            data.pop("application/vnd.jupyter.widget-view+json", None)
            if "image/png" in data:
                data["image/png"] = with_a_palette("".join(data["image/png"]))
    path.write_text(
        json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n", "utf-8"
    )


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else Path("nbs").rglob("*.ipynb"):
        tidy(path)
