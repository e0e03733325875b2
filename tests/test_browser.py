"""A real slider, dragged in a real browser."""

import pytest
from lab_driver import find_chromium, running_notebook
from playwright.sync_api import expect

CELL = """
from kdenb import explore
import time
explorer, frames = explore.bandwidth(), []
# A slow kernel, which a queue of stale frames would leave far behind.
explorer.image.observe(lambda _: (frames.append(1), time.sleep(0.15)), "value")
explorer
"""


@pytest.mark.skipif(
    not find_chromium(), reason="no browser: install Chromium, or set CHROMIUM to its path"
)
def test_dragging_the_bandwidth_slider():
    with running_notebook(CELL) as page:
        picture, handle = page.locator("img.widget-image"), page.locator(".noUi-handle").first
        readout, code = page.locator(".widget-readout").first, page.locator(".widget-html code")
        expect(picture).to_be_visible(timeout=120_000)
        page.wait_for_function("document.querySelector('img.widget-image').naturalWidth > 0")
        before = picture.screenshot()

        handle.hover()
        box = handle.bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + 70, box["y"] + 5, steps=60)
        expect(code).not_to_contain_text(
            "KDE(0.11", timeout=30_000
        )  # it redraws before the release
        page.mouse.up()

        def settled():
            page.wait_for_function(
                """() => {
                    const text = (selector) => document.querySelector(selector).innerText;
                    const drawn = parseFloat(text('.widget-html code').slice(4));
                    return Math.abs(drawn / parseFloat(text('.widget-readout')) - 1) < 0.006;
                }"""
            )
            return float(readout.inner_text())

        dragged = settled()
        assert dragged > 0.4 and picture.screenshot() != before

        handle.press("ArrowLeft")
        expect(readout).not_to_have_text(f"{dragged:.3f}")
        assert 0.9 * dragged < settled() < dragged

        frames = page.evaluate(
            """() => jupyterapp.shell.currentWidget.sessionContext.session.kernel
                .requestExecute({code: '', user_expressions: {n: 'len(frames)'}}).done
                .then(reply => reply.content.user_expressions.n.data['text/plain'])"""
        )
        assert 2 <= int(frames) < 30  # the drag passed through about 45 values

        page.set_viewport_size({"width": 520, "height": 900})
        page.wait_for_function(
            "document.querySelector('img.widget-image').getBoundingClientRect().right <= 520"
        )
