"""Record the README's animation: a real drag, in JupyterLab, in Chromium."""

import io

import numpy as np
from lab_driver import open_lab
from PIL import Image

with open_lab(width=1010, height=860) as lab:
    lab.ask(first="from kdenb import explore")
    lab.show("explore.bandwidth(bandwidth=0.15)")
    area, frames = lab.widget.bounding_box() | {"width": 760}, []
    x, y = lab.grab("bandwidth")
    for turn in np.linspace(0, 2 * np.pi, 36, endpoint=False):
        lab.page.mouse.move(x + 2 + 40 * np.sin(turn), y)
        lab.settle()
        frames.append(Image.open(io.BytesIO(lab.page.screenshot(clip=area))).convert("RGB"))
    lab.page.mouse.up()

palette = frames[0].quantize(255, Image.Quantize.MEDIANCUT)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
first.save("nbs/images/bandwidth.gif", save_all=True, append_images=rest, duration=130, loop=0)
