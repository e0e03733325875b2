"""Record the README's animation: a real drag, in JupyterLab, in Chromium."""

import io

import numpy as np
from lab_driver import running_notebook
from PIL import Image

with running_notebook(
    "from kdenb import explore\nexplore.bandwidth()", width=1010, height=860
) as page:
    page.wait_for_function("document.querySelector('img.widget-image')?.naturalWidth > 0")
    widget, handle = page.locator(".widget-vbox").first, page.locator(".noUi-handle").first
    handle.hover()
    start, area, frames = handle.bounding_box(), widget.bounding_box(), []
    area["width"] = page.locator("img.widget-image").bounding_box()["width"]
    page.mouse.down()
    for turn in np.linspace(0, 2 * np.pi, 40, endpoint=False):
        page.mouse.move(start["x"] + 8 + 62 * np.sin(turn), start["y"] + 8)
        page.wait_for_timeout(200)
        frames.append(Image.open(io.BytesIO(page.screenshot(clip=area))).convert("RGB"))
    page.mouse.up()

palette = frames[0].quantize(255, Image.Quantize.MEDIANCUT)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save("nbs/images/bandwidth.gif", save_all=True, append_images=rest, duration=130, loop=0)
