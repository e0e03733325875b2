"""Make each explorer's main slider work in the built site, with no kernel and no network.

A notebook that shows an explorer is run as far as that cell. The explorer then draws a frame at
each of a row of settings, and the page's picture gets a slider that steps through them.
"""

import base64
import json
import os
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

from execnb.shell import CaptureShell
from nbdev.config import nbpath2html
from tidy_outputs import with_a_palette

from kdenb.explore.controls import ends_of, value_at
from kdenb.explore.explorer import Explorer

STEPS = 28  # between the ends of a slider: enough to look like movement
DIGITS = 3  # of a setting: enough to tell one step from the next
SCRIPT = Path(__file__).with_suffix(".js")
STORED_AS = re.compile(r"<\w+Explorer>")  # which notebooks to run; the run checks the type
PICTURE = re.compile(r'<img\b[^>]*?\bsrc="([^"]+\.png)"[^>]*>')
WIDGET = """<span class="site-explorer" data-frames="{frames}" style="display:block">
<span class="controls" style="display:flex;gap:0.7em;align-items:center;max-width:{width}px">
<label for="{key}" style="white-space:nowrap">{label}</label>
<input id="{key}" type="range" min="0" max="{last}" value="{start}" aria-valuetext="{value}"
 autocomplete="off" disabled style="flex:1;min-width:0;height:44px">
<span class="value" aria-hidden="true" style="min-width:4.5em">{value}</span></span>
<span class="picture" style="display:block"><img src="{src}" alt="{alt}" width="{width}"
 height="{height}" style="max-width:100%;height:auto"></span>
<span class="numbers" aria-live="polite" style="display:block">{numbers}</span>
<small>This page has the main slider only. The other controls work in JupyterLab.</small></span>"""


def stored_explorers(notebook: Path) -> dict[int, bytes]:
    """The stored picture of each explorer, by the number of its cell."""
    return {
        number: base64.b64decode("".join(output["data"]["image/png"]))
        for number, cell in enumerate(json.loads(notebook.read_text("utf-8"))["cells"])
        for output in cell.get("outputs", [])
        if STORED_AS.fullmatch("".join(output.get("data", {}).get("text/plain", "")))
    }


def draw_frame(explorer: Explorer) -> dict:
    png = base64.b64decode(with_a_palette(base64.b64encode(explorer.image.value).decode()))
    value = explorer.parts[explorer.main].control.value
    return {
        "png": png,
        "value": f"{float(f'{value:.{DIGITS}g}'):g}",
        "numbers": explorer.numbers,
        "alt": explorer.describe(),
    }


def draw_frames(explorer: Explorer) -> dict | None:
    """Frames along the main slider, with the explorer's own setting in place of the nearest."""
    dial = explorer.parts[explorer.main]
    if dial.control.disabled:
        return None
    travel, own = (STEPS, *ends_of(dial.control), dial.by_ratios), dial.control.value
    values = [value_at(notch, *travel) for notch in range(STEPS + 1)]
    start = min(range(STEPS + 1), key=lambda notch: abs(values[notch] - own))
    frames = {start: draw_frame(explorer)}
    for notches in (
        range(start - 1, -1, -1),
        range(start + 1, STEPS + 1),
    ):  # outwards, as a hand goes
        for notch in notches:
            dial.control.value = values[notch]
            frames[notch] = draw_frame(explorer)
        dial.control.value = own
    width, height = explorer.canvas.page_size
    ordered = [frames[notch] for notch in sorted(frames)]
    return {
        "label": dial.control.description,
        "start": start,
        "frames": ordered,
        "width": width,
        "height": height,
    }


def run_notebook(notebook: Path) -> dict[int, dict | None]:
    """The frames of each explorer, by the number of its cell. Call it in a process of its own."""
    cells, wanted, found = (
        json.loads(notebook.read_text("utf-8"))["cells"],
        stored_explorers(notebook),
        {},
    )
    os.chdir(notebook.parent)
    shell = CaptureShell(path=notebook.parent)
    for number, cell in enumerate(cells[: max(wanted) + 1]):
        if cell["cell_type"] == "code":
            shell.run("".join(cell["source"]))
            if shell.exc:
                raise RuntimeError(f"Cell {number} of {notebook} failed: {shell.exc!r}")
            if number in wanted:
                if not isinstance(shell.result, Explorer):
                    raise RuntimeError(f"Cell {number} of {notebook} must end with its explorer.")
                found[number] = draw_frames(shell.result)
    return found


def widget_html(drawn: dict, page: Path, number: int, described: str) -> str:
    """Write the frames beside the page, and give the HTML that shows them."""
    folder = page.with_name(f"{page.stem}_frames")
    folder.mkdir(exist_ok=True)
    frames = [dict(frame) for frame in drawn["frames"]]
    for notch, frame in enumerate(frames):
        (folder / f"{number}_{notch}.png").write_bytes(frame.pop("png"))
        frame["src"] = f"{folder.name}/{number}_{notch}.png"
    opening = frames[drawn["start"]]
    opening["alt"] = described or opening["alt"]  # the author's words fit the opening frame only
    fields = drawn | opening | {"frames": json.dumps(frames), "last": len(frames) - 1}
    fields["key"] = f"explorer-{number}"
    return WIDGET.format(**{name: escape(str(field)) for name, field in fields.items()})


def add_to_page(
    page: Path, stored: dict[int, bytes], drawn: dict[int, dict | None], script: Path
) -> None:
    """Put a slider in place of each picture that is an explorer's."""
    waiting = {number: png for number, png in stored.items() if drawn[number]}

    def replace(tag: re.Match) -> str:
        png = (page.parent / unquote(tag[1])).read_bytes()
        number = next((number for number in waiting if waiting[number] == png), None)
        if number is None:
            return tag[0]
        del waiting[number]
        alt = re.search(r'\balt="([^"]*)"', tag[0])
        return widget_html(drawn[number], page, number, unescape(alt[1]) if alt else "")

    text = PICTURE.sub(replace, page.read_text("utf-8"))
    if waiting:
        raise RuntimeError(f"{page} lacks the picture of the explorer in cell {min(waiting)}.")
    source = Path(os.path.relpath(script, page.parent)).as_posix()
    page.write_text(text.replace("</body>", f'<script src="{source}"></script>\n</body>'), "utf-8")


def add_sliders(site: Path, notebooks: Path = Path("nbs")) -> None:
    sources = [
        path
        for path in sorted(notebooks.resolve().rglob("*.ipynb"))
        if ".ipynb_checkpoints" not in path.parts and stored_explorers(path)
    ]
    script = Path(shutil.copy(SCRIPT, site))
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        for source, drawn in zip(sources, pool.map(run_notebook, sources)):
            page = site / nbpath2html(source.relative_to(notebooks.resolve()))
            add_to_page(page, stored_explorers(source), drawn, script)
