"""The explorers in JupyterLab, under a real mouse and keyboard.

The tests share one server, browser and kernel. Each waits for conditions, and none for a time.
"""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from lab_driver import SESSION, find_chromium, open_lab, until
from passengers import passengers
from PIL import Image
from playwright.sync_api import expect
from scipy import stats

from kdenb import KDE, MultivariateKDE

pytestmark = pytest.mark.skipif(
    not find_chromium(), reason="no browser: install Chromium, or set CHROMIUM to its path"
)
X, y = passengers()
ages = X.age.dropna().to_numpy()
SET_UP = f"""
import sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from passengers import passengers
from kdenb import explore
trips, lived = passengers()
"""


@pytest.fixture(scope="module")
def shared_lab():
    with open_lab(density=2) as lab:
        yield lab


@pytest.fixture
def lab(shared_lab):
    shared_lab.page.set_viewport_size({"width": 1250, "height": 1100})
    shared_lab.ask(first=SET_UP)
    return shared_lab


def colours_at(lab, axes: str, points):
    """The colours on the screen at some points of one of the explorer's Axes."""
    shot = np.asarray(Image.open(io.BytesIO(lab.widget.locator("img").screenshot())).convert("RGB"))
    to_figure = f"({axes}.transData - explorer.figure.transFigure)"
    across, up = np.transpose(
        lab.ask(f"{to_figure}.transform({np.asarray(points).tolist()}).tolist()")
    )
    return shot[((1 - up) * len(shot)).astype(int), (across * shot.shape[1]).astype(int)].astype(
        int
    )


def is_blue(colours):
    return colours[:, 2] > colours[:, 0] + 15


def pasted(lab, then: str):
    """Run the code that is on the screen, and ask something of the model that it gives."""
    *imports, line = lab.widget.locator("code").inner_text().splitlines()
    return lab.ask(f"{line}.{then}", first="\n".join(imports))


def test_bandwidth_keeps_exact_values(lab):
    lab.show("explore.bandwidth(trips, column='fare', bandwidth=2.0)")
    lab.click("Noise")  # any echo of a value would have reached the kernel before this click
    assert lab.ask("explorer.estimator.bandwidth_") == 2

    lab.choose("column", "age")
    lab.choose("rule", "scott")
    lab.click("Curve")
    scott = KDE("scott").fit(ages)
    assert lab.ask("explorer.estimator.bandwidth_") == scott.bandwidth_
    expect(lab.box("bandwidth")).to_have_value(f"{scott.bandwidth_:.3g}")
    expect(lab.menu("rule")).to_have_value("scott")
    expect(lab.widget.get_by_role("alert")).to_contain_text(f"Skipped {X.age.isna().sum()} ")
    x = np.arange(12.0, 60, 4)
    assert is_blue(colours_at(lab, "explorer.idea.ax", np.c_[x, scott.pdf(x)])).all()
    assert not is_blue(colours_at(lab, "explorer.idea.ax", np.c_[x, scott.pdf(x) + 0.004])).any()

    lab.type("bandwidth", "0.25")
    lab.click("Shares")
    expect(lab.menu("rule")).to_have_value("by hand")
    assert lab.ask("explorer.estimator.bandwidth_") == pasted(lab, "bandwidth_") == 0.25

    lab.drag("bandwidth", 70)
    dragged = float(lab.box("bandwidth").input_value())
    lab.press("bandwidth", "ArrowLeft")
    h = float(lab.box("bandwidth").input_value())
    assert dragged > 1 and 0.9 * dragged < h < dragged
    assert lab.ask("explorer.estimator.bandwidth_") == h
    expect(lab.handle("bandwidth")).to_have_attribute("aria-valuetext", f"{h:g}")


def test_bandwidth_shares_bounds_and_log_scale(lab):
    lab.show("explore.bandwidth(trips, column='age', bandwidth=2.0)")
    expect(lab.widget.locator(".kdenb-dial:visible")).to_have_count(1)
    lab.click("Shares")
    lab.type("probe", "70")
    weights = stats.norm.pdf(ages, 70, 2)
    expect(lab.widget).to_contain_text(f"gives {weights.max() / weights.sum():.0%} of it")

    lab.click("Kernel")
    lab.enter("upper bound", "20")
    expect(lab.widget.get_by_role("alert")).to_contain_text("outside bounds")
    lab.type("upper bound", "100")
    lab.choose("column", "fare")
    expect(lab.box("upper bound")).to_have_value("")
    lab.choose("scale", "log")
    lab.change(lab.widget.get_by_role("checkbox", name="textbook sum").click)
    expected = KDE(transform="log").fit(X.fare[X.fare > 0]).pdf(20)
    assert pasted(lab, "pdf(20).item()") == pytest.approx(expected, rel=1e-4)


def test_groups_of_dates_under_one_slider(lab):
    lab.ask(first="import pandas as pd; trips['day'] = pd.to_datetime(trips.age * 5, unit='D')")
    lab.show("explore.bandwidth(trips, column='day', by='sex')")
    expect(lab.widget.locator(".kdenb-dial").first).to_contain_text("days")
    lab.drag("bandwidth", 25)
    days = float(lab.box("bandwidth").input_value())
    widths = "[m.bandwidth_ / pd.Timedelta(days=1) for m in explorer.estimator.values()]"
    assert lab.ask(f"list(map(float, {widths}))") == pytest.approx([days, days])
    lab.change(lambda: lab.widget.get_by_role("checkbox").press("Space"))
    expect(lab.widget.locator("code")).to_contain_text(f"KDE(timedelta(days={days:g})))")
    assert pasted(lab, "get_legend().get_title().get_text()") == "sex"


def test_histogram(lab):
    lab.show("explore.histogram(trips)")
    lab.choose("column", "age")
    lab.type("width", "7")
    lab.drag("origin", 30)
    origin = float(lab.box("origin").input_value())
    counts, edges = np.histogram(ages, origin + 7 * np.arange(-10, 30))
    expect(lab.widget).to_contain_text(f"fullest bin holds {counts.max()} of {len(ages)}")
    assert pasted(lab, "counts_.max().item()") == counts.max()
    tops = np.c_[edges[:-1] + 3.5, counts / (7 * len(ages))][counts > 30]
    inside, above = (colours_at(lab, "explorer.ax", tops * [1, factor]) for factor in (0.6, 1.3))
    assert is_blue(inside).all() and not is_blue(above).any()
    lab.choose("windows", "moving")
    expect(lab.box("origin")).to_be_disabled()


def test_classifier(lab):
    lab.show("explore.classifier(trips, lived)")
    lab.choose("up", "sex")
    lab.choose("across", "age")
    lab.drag("bandwidth ×", 25)
    assert lab.box("bandwidth ×").input_value() + "*silverman" == lab.ask(
        "explorer.estimator.bandwidth"
    )
    expect(lab.widget).to_contain_text(f"{pasted(lab, 'score(trips, lived)'):.1%} in training")
    expect(lab.widget).to_contain_text(f"scores {np.mean(y == 0):.1%}")

    lab.choose("across", "cabin")
    rows = {"cabin": [1, 2, 3] * 2, "sex": ["female"] * 3 + ["male"] * 3}
    answers = lab.ask(f"explorer.estimator.predict({rows}).tolist()")
    clear_of_markers = np.c_[rows["cabin"], np.repeat([0, 1], 3)] + 0.42
    blue = is_blue(colours_at(lab, "explorer.panels.regions.axes", clear_of_markers))
    assert set(answers) == {0, 1} and (~blue).tolist() == answers


def test_multivariate(lab):
    lab.show("explore.multivariate(trips, columns=['age', 'fare'])")
    rows = X[["age", "fare"]].dropna()
    expect(lab.widget.get_by_role("alert")).to_contain_text(f"Skipped {len(X) - len(rows)} ")
    lab.choose("rule", "scott")
    expected = MultivariateKDE("scott").fit(rows).covariance_
    assert np.allclose(lab.ask("explorer.estimator.covariance_.tolist()"), expected, rtol=1e-9)

    lab.type("width across", "6")
    lab.press("width up", "ArrowRight")
    lab.drag("tilt", 45)
    expect(lab.menu("rule")).to_have_value("by hand")
    h, tilt = (float(lab.box(label).input_value()) for label in ("width up", "tilt"))
    model = MultivariateKDE([[36, 6 * h * tilt], [6 * h * tilt, h**2]]).fit(rows)
    assert tilt > 0.3 and np.allclose(pasted(lab, "covariance_.tolist()"), model.covariance_)
    left, right, bottom, top = lab.ask("[float(end) for end in explorer.contours.ax.axis()]")
    points = np.random.default_rng(0).uniform([left, bottom], [right, top], (400, 2))
    heights = model.pdf(dict(zip(rows, points.T))) / model.level(0.95)
    blue = is_blue(colours_at(lab, "explorer.contours.ax", points))
    assert blue[heights > 1.3].mean() > 0.95 and not blue[heights < 0.7].any()


def test_bayes_rule(lab):
    lab.show("explore.bayes_rule(prior=0.88)")
    lab.press("prior of B", "ArrowRight")
    lab.type("spread of B", "0.51")
    lab.drag("observed x", -8)
    x = float(lab.box("observed x").input_value())
    a, b = 0.11 * stats.norm.pdf(x, -1), 0.89 * stats.norm.pdf(x, 1.5, 0.51)
    expect(lab.widget).to_contain_text(f"P(B | x = {x:.2f}) = {b / (a + b):.3f}")
    ((red, _, blue),) = colours_at(
        lab, "explorer.panels.top", [[1.5, 0.89 * stats.norm.pdf(0, 0, 0.51)]]
    )
    assert red > blue + 100  # the peak is in the picture


def test_bias_variance(lab):
    lab.show("explore.bias_variance()")
    lab.choose("density", "Claw")
    lab.type("n", "1,000")
    lab.drag("bandwidth", -20)
    h, before = float(lab.box("bandwidth").input_value()), lab.widget.locator("img").screenshot()
    mise = lab.ask(
        f"float(kdenb.bias_variance(explorer.truth.density, 1000, {h}).mise)", "import kdenb"
    )
    shown = lab.widget.inner_text().split("= MISE ")[1].split(". ")[0]
    assert float(shown) == pytest.approx(mise, rel=0.01)
    lab.click("Draw again")
    assert lab.widget.locator("img").screenshot() != before


def test_a_slow_kernel_is_sent_only_the_newest_value(lab):
    lab.show("explore.bandwidth()")
    gate = lab.path.with_name("gate")
    hold_up = f"""
import os, time
drawn = []
def wait_at_the_gate(_):
    drawn.append(explorer.values["bandwidth"])
    while not os.path.exists({str(gate)!r}):
        time.sleep(0.05)
explorer.image.observe(wait_at_the_gate, "value")"""
    lab.ask(first=hold_up)
    x, y = lab.grab("bandwidth")
    lab.page.mouse.move(x + 70, y, steps=35)
    gate.touch()
    lab.settle()  # with the button still down
    lab.page.mouse.up()
    drawn = lab.ask("drawn")
    assert len(drawn) <= 3 and drawn[-1] == float(lab.box("bandwidth").input_value()) > 0.4


def test_a_narrow_window_on_a_dense_screen(lab):
    lab.show("explore.classifier(trips, lived, columns=['age', 'port'])")
    picture = lab.widget.get_by_role("img", name="Decision regions over age and port")
    assert picture.evaluate("image => image.naturalWidth / image.width") >= 2
    lab.page.set_viewport_size({"width": 520, "height": 1100})
    until(lambda: (box := picture.bounding_box())["x"] + box["width"] <= 520, "the picture to fit")
    points_across = 72 * lab.ask("float(explorer.figure.get_figwidth())")
    assert 10 * picture.bounding_box()["width"] / points_across >= 10  # pixels, for 10-point text
    assert lab.widget.evaluate("widget => widget.scrollWidth <= widget.clientWidth")


def save(lab, words: str):
    """Press the key that saves, once the still has these words, and give the saved outputs."""
    expect(lab.page.locator(".kdenb-still")).to_contain_text(words)
    lab.handle("bandwidth").press("Control+s")
    until(lambda: words in lab.path.read_text(), "the notebook to be saved")
    return json.loads(lab.path.read_text())["cells"][0]["outputs"]


def test_the_last_picture_survives_a_reload_and_a_restart(lab):
    lab.show("explore.bandwidth(trips, column='age', bandwidth=2.0)")
    page, still = lab.page, lab.page.locator(".kdenb-still")
    lab.type("bandwidth", "3.5")
    assert len(save(lab, "KDE(3.5)")) == 2
    expect(still).to_be_hidden()

    page.reload()
    lab.wait_for_kernel()
    expect(lab.widget.locator("img[alt]")).to_be_visible()
    lab.type("bandwidth", "4.5")
    last = base64.b64encode(bytes(lab.ask("list(explorer.image.value)"))).decode()
    _, saved = save(lab, "KDE(4.5)")
    assert saved["data"]["image/png"].strip() == last and "KDE(3.5)" not in str(saved)

    page.evaluate(f"{SESSION}.kernel.restart()")
    expect(still.get_by_role("img", name="bandwidth of 4.5")).to_be_visible()
    expect(lab.widget).to_be_hidden()
    page.reload()
    lab.wait_for_kernel()
    error = page.get_by_text("model not found")
    expect(error).to_have_count(1)  # JupyterLab has given up on the widget
    expect(error).to_be_hidden()
    expect(still.get_by_text("Run the cell again")).to_be_visible()
    assert still.get_by_role("img", name="bandwidth of 4.5").get_attribute("src").endswith(last)


def test_keys_typed_at_a_closed_menu_go_to_the_menu(lab):
    lab.show("explore.bandwidth()")
    lab.menu("rule").focus()
    lab.change(lambda: lab.page.keyboard.type("m"))  # to the notebook: make this cell Markdown
    expect(lab.menu("rule")).to_have_value("mlcv")
    lab.page.keyboard.type("bdd")  # add a cell, and delete one
    lab.press("bandwidth", "ArrowUp")
    expect(lab.page.locator(".jp-Cell")).to_have_count(1)


def test_the_controls_go_when_the_kernel_is_shut_down(lab):
    lab.show("explore.bandwidth()")
    context, advice = SESSION.removesuffix("?.session"), lab.page.get_by_text("Run the cell again")
    expect(advice).to_be_hidden()
    lab.page.evaluate(f"{context}.shutdown()")
    expect(advice).to_be_visible()
    lab.page.evaluate(f"{context}.changeKernel({{name: 'python3'}}).then(() => null)")
    lab.wait_for_kernel()
    expect(lab.widget).to_be_hidden()  # a new kernel knows nothing of it
