"""The checks of the problems on density estimates, in the order of the sheets."""

import numpy as np
from scipy import stats

from kdenb import KDE, NormalMixture

from .marking import answer, expect, problem, require

SAMPLE = np.random.default_rng(0).gamma(3, size=40)
POINTS = np.array([0.5, 2, 3.5, 7])
LINE = np.linspace(-15, 25, 8001)  # wide and fine enough to integrate an estimate from SAMPLE
LEVELS = (np.arange(4000) + 0.5) / 4000  # a density's quantiles at these are a sample with no noise


def bumps(centres, widths, weights=1.0) -> NormalMixture:
    return NormalMixture(*np.broadcast_arrays(weights, centres, widths))


@problem
def histogram_density(f):
    data = [0.2, 0.4, 1.5, 2.5]
    hint = "The bars must have a total area of 1."
    expect(f, [0.5, 1.5, 2.5], data, [0.0, 1, 2, 3], gives=[0.5, 0.25, 0.25], hint=hint)
    hint = (
        "These bins differ in width. Should a wide bin be as tall as a narrow one with its count?"
    )
    expect(f, [0.5, 2.0], data, [0.0, 1, 3], gives=[0.5, 0.25], hint=hint)
    hint = "A bin holds its left edge and not its right, and beyond the bins there is no density."
    expect(f, [-1.0, 0, 1, 3, 9], data, [0.0, 1, 3], gives=[0, 0.5, 0.25, 0, 0], hint=hint)


@problem
def histogram_score(f):
    hint = "A row that is left out is missing both from its bin's count and from the total."
    expect(f, [2, 1], 1.0, gives=-1 / 9, hint=hint)
    hint = "It is right for a width of 1. How does each of the two terms depend on the width?"
    expect(f, [2, 1], 2.0, gives=-1 / 18, hint=hint)
    expect(f, [3, 0, 2], 0.5, gives=-0.56, hint="An empty bin adds nothing to either term.")


@problem
def log_kde(f):
    hint = "With one observation and h = 1, the estimate is the standard normal density."
    expect(f, [0.0, 1, 2], [0.0], 1.0, gives=stats.norm.logpdf([0, 1, 2]), hint=hint)
    hint = "It is right for one observation. Does the area stay 1 when there are more?"
    expect(f, POINTS, SAMPLE, 1.0, gives=bumps(SAMPLE, 1).logpdf(POINTS), hint=hint)
    hint = "It is right for h = 1. What must happen to a bump's height when it is made narrower?"
    expect(f, POINTS, SAMPLE, 0.4, gives=bumps(SAMPLE, 0.4).logpdf(POINTS), hint=hint)
    hint = "Far from the data every bump rounds to 0. Can you avoid leaving logarithms?"
    expect(f, [60.0, -70], SAMPLE, 0.4, gives=bumps(SAMPLE, 0.4).logpdf([60, -70]), hint=hint)


@problem
def reflected_kde(f):
    for x, low, hint in [
        (POINTS, 0.0, "The area above the bound must be 1."),
        (POINTS + 5, 5.0, "It is right for a bound at 0. Where do the images lie for another?"),
        (-POINTS, 0.0, "There can be no density below the bound."),
    ]:
        right = KDE(0.8, bounds=(low, None)).fit(SAMPLE + low).pdf(x)
        expect(f, x, SAMPLE + low, 0.8, low, gives=right, hint=hint, rtol=5e-3)


@problem
def draw_from_kde(f):
    data, h = [0.0, 1, 1, 6], 2.0
    draws, right = answer(f, data, h, 20_000, np.random.default_rng(0)), bumps(data, h)
    require(draws.shape == (20_000,), f"20,000 draws came back with the shape {draws.shape}.")
    require(np.unique(draws).size > 19_000, "Many draws are equal. Each needs its own noise.")
    spread = f"From {data} with h = {h}, the draws have a standard deviation of {draws.std():.2f}"
    hint = "The bandwidth is the standard deviation of one bump."
    require(abs(draws.std() / right.std() - 1) < 0.03, f"{spread}, not {right.std():.2f}. {hint}")
    hint = "The spread is right, but the shape is not the estimate's. Is each row equally likely?"
    require(stats.kstest(draws, right.cdf).pvalue > 1e-5, hint)


@problem
def integrated_errors(f):
    hint = "These two estimates miss on opposite sides. Which comes first, the mean or the square?"
    expect(f, [[0.0, 0], [2, 2]], [1.0, 1], [0.0, 1], gives=[0, 1], hint=hint)
    hint = "Variance is measured around the mean estimate, which here is not the truth."
    expect(f, [[0.0, 0], [4, 4]], [1.0, 1], [0.0, 1], gives=[1, 4], hint=hint)
    hint = "These points are unevenly spaced. An integral depends on the spacing."
    expect(f, [[0.0, 0, 0], [4, 4, 0]], [1.0, 1, 0], [0, 0.5, 2], gives=[1.25, 5], hint=hint)


def check_a_smoother(f):
    hint = "Every y is 3, so any average of them is 3. Do the weights sum to 1?"
    expect(f, POINTS, SAMPLE, np.full(40, 3.0), 0.7, gives=[3, 3, 3, 3], hint=hint)
    three = [0.0], [-1.0, 0, 1], [1.0, 0, 1]
    hint = (
        "The outer two rows are one bandwidth away. How much should each count beside the middle?"
    )
    expect(f, *three, 1.0, gives=[0.548137], hint=hint)
    expect(f, *three, 2.0, gives=[0.638336], hint="It is right for h = 1. Where does h enter?")


@problem
def nadaraya_watson(f):
    check_a_smoother(f)
    hint = "With a tiny bandwidth the nearest row should decide, though every kernel rounds to 0."
    expect(f, [0.3, 0.8], [0.0, 1], [5.0, 7], 0.001, gives=[5, 7], hint=hint)


@problem
def local_linear(f):
    check_a_smoother(f)
    hint = "These rows lie on a straight line, which the fit should follow even at the ends."
    expect(f, POINTS, SAMPLE, 1 + 2 * SAMPLE, 0.9, gives=1 + 2 * POINTS, hint=hint)


@problem
def held_out_error(f):
    hint = "With two rows, each can only be predicted by the other. Is a row helping itself?"
    expect(f, [0.0, 1], [0.0, 3], 1.0, gives=9, hint=hint)
    hint = "The weights of the rows that remain must sum to 1."
    expect(f, [-1.0, 0, 1], [1.0, 0, 1], 1.0, gives=0.778952, hint=hint)
    hint = "It is right for h = 1. Stretching x and h together should change nothing."
    expect(f, [-3.0, 0, 3], [1.0, 0, 1], 3.0, gives=0.778952, hint=hint)


@problem
def rule_of_thumb(f):
    for data, hint in [
        (
            LEVELS,
            "Here the standard deviation is the smaller spread. Check the constant and power.",
        ),
        (np.append(stats.norm.ppf(LEVELS), 1e4), "One outlier should hardly move the bandwidth."),
    ]:
        expect(f, data, gives=KDE("silverman").fit(data).bandwidth_, hint=hint, rtol=0.02)


@problem
def lscv_score(f):
    hint = "With a single pair, work each term by hand. The two terms use different widths."
    expect(f, [0.0, 1], 1.0, gives=-0.233046, hint=hint)
    hint = "It is right for h = 1. Doubling the data and h should halve the score."
    expect(f, [0.0, 2], 2.0, gives=-0.116523, hint=hint)
    hint = "Two of these rows are tied. Leave out the row itself, but keep its twin."
    expect(f, [0.0, 0, 50], 1.0, gives=-0.109242, hint=hint)


@problem
def estimated_curvature(f):
    for data, g, hint in [
        ([0.0], 1.0, "For one row, this is the roughness of the second derivative of one bump."),
        ([0.0], 0.5, "It is right for g = 1. Each derivative brings one more power of the width."),
        (SAMPLE, 0.7, "It is right for one row. How many pairs are there in all?"),
    ]:
        right = np.trapezoid(bumps(data, g).pdf(LINE, derivative=2) ** 2, LINE)
        expect(f, data, g, gives=right, hint=hint)


@problem
def share_above(f):
    hint = "No row holds the special value here, so this is an ordinary estimate's upper tail."
    expect(f, POINTS, SAMPLE, -9.0, 0.5, gives=1 - bumps(SAMPLE, 0.5).cdf(POINTS), hint=hint)
    data = [0.0, 0, 0, 10]
    hint = "Three rows in four are 0. What area is left for the curve?"
    expect(f, [0.1, 10], data, 0.0, 1.0, gives=[0.25, 0.125], hint=hint)
    hint = "The point mass lies above any smaller x, but is not above itself."
    expect(f, [-0.1, 0], data, 0.0, 1.0, gives=[1, 0.25], hint=hint)


@problem
def stretched_kde(f):
    x = np.sinh(np.linspace(-9, 9, 4001))
    for scale in (1.0, 3.0):
        density = answer(f, x, SAMPLE, 0.3, 2.0, scale)
        require(density.shape == x.shape, f"{len(x)} points gave the shape {density.shape}.")
        area = np.trapezoid(density, x)
        hint = "How much of the stretched axis does one unit of x cover?"
        require(abs(area - 1) < 1e-3, f"With scale={scale}, the area is {area:.3f}, not 1. {hint}")
    hint = (
        "With a huge scale the axis is straight, and this is a plain estimate of width h × scale."
    )
    expect(f, POINTS, SAMPLE, 5e-7, 2.0, 1e6, gives=bumps(SAMPLE, 0.5).pdf(POINTS), hint=hint)
    hint = "The area is right. Are both the data and the points moved to the stretched axis?"
    expect(f, [5.0, 9], [9.0], 1.0, 5.0, 3.0, gives=[0.072728, 0.079788], hint=hint, rtol=1e-4)


@problem
def boundary_kde(f):
    hint = "Far from the bound, nothing should change."
    expect(f, POINTS + 9, SAMPLE + 9, 0.5, gives=bumps(SAMPLE, 0.5).pdf(POINTS), hint=hint)
    x = np.array([0, 0.05, 0.1])
    hint = "These rows are spread evenly from 0 to 1, so the estimate should be flat."
    expect(f, x, LEVELS, 0.1, gives=[1, 1, 1], hint=hint, rtol=1e-3)
    hint = "A flat density comes out right, but this one slopes. Check the sign of u."
    expect(f, x, 1 - np.sqrt(LEVELS), 0.1, gives=2 - 2 * x, hint=hint, rtol=1e-3)


@problem
def local_widths(f):
    hint = "Where the pilot is the same for every row, every width is h."
    expect(f, [0.2, 0.2], 0.5, gives=[0.5, 0.5], hint=hint)
    hint = "Sparse places get the wider bumps, and the widths' geometric mean is h."
    expect(f, [1.0, 16], 1.0, gives=[2, 0.5], hint=hint)
    hint = "The product of this many densities is too small for a float."
    expect(f, np.tile([1e-3, 16e-3], 500), 3.0, gives=np.tile([6, 1.5], 500), hint=hint)


@problem
def adaptive_kde(f):
    for widths, hint in [
        (np.full(40, 0.5), "With equal widths, this is the ordinary estimate."),
        (0.2 + SAMPLE / 4, "It is right for equal widths. Does every bump still have area 1/n?"),
    ]:
        expect(f, POINTS, SAMPLE, widths, gives=bumps(SAMPLE, widths).pdf(POINTS), hint=hint)


@problem
def linear_binning(f):
    hint = "The nearer node should get the larger share."
    expect(f, [1.25], 1.0, 4, gives=[0, 0.75, 0.25, 0], hint=hint)
    expect(f, [0.625], 0.5, 4, gives=[0, 0.75, 0.25, 0], hint="It is right for a step of 1.")
    hint = "Two rows lie between the same nodes. `a[i] += w` adds only once for a repeated index."
    expect(f, [1.25, 1.5], 1.0, 4, gives=[0, 1.25, 0.75, 0], hint=hint)
    hint = "A row may lie exactly on the last node, which has no node to its right."
    expect(f, [0.0, 3], 1.0, 4, gives=[1, 0, 0, 1], hint=hint)


@problem
def kde_on_nodes(f):
    nodes = 0.25 * np.arange(40)
    for held, hint in [
        ([19, 21], "The weights are in the middle here. Is the kernel centred, and is the area 1?"),
        ([0, 3], "The weights are at one end here. Does anything wrap round to the other end?"),
    ]:
        weights = np.bincount(held, [1.0, 2], 40)
        right = bumps(nodes[held], 0.5, [1.0, 2]).pdf(nodes)
        expect(f, weights, 0.25, 0.5, gives=right, hint=hint, atol=1e-4)


@problem
def exact_p_value(f):
    hint = "The real split is one of them, and so is its mirror image. A p-value is never 0."
    expect(f, [1.0, 2, 3], [4.0, 5, 6], gives=0.1, hint=hint)
    hint = "These groups differ in size, so the two tails are not mirror images."
    expect(f, [1.0, 2], [3.0, 4, 10], gives=0.3, hint=hint)
    hint = "Every split ties with the data here, which is no evidence at all."
    expect(f, [2.0, 2], [2.0, 2], gives=1, hint=hint)


@problem
def band_multiplier(f):
    noise = np.random.default_rng(0).normal(size=(20_000, 20))
    for resampled, level, right, hint in [
        (noise[:, :1], 0.95, 1.96, "At one point this is the usual interval, which has two sides."),
        (noise[:, :1], 0.8, 1.28, "It is right at 95%. Is `level` used?"),
        (noise, 0.95, 3.02, "A resampled curve is inside the band only if all its points are."),
        (noise[:, [0] * 20], 0.95, 1.96, "These 20 points move together, so they count as one."),
        (noise * np.arange(1, 21), 0.95, 3.02, "Each point has its own standard deviation."),
    ]:
        estimate = np.full(resampled.shape[1], 5.0)
        expect(f, estimate, 5 + resampled, level, gives=right, hint=hint, rtol=0.02)


def correlated_estimate():
    rows = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 1.5], [1.5, 4]], 30)
    return rows, stats.gaussian_kde(rows.T, 0.5)


@problem
def joint_kde(f):
    points = np.array([[0.0, 0], [1, 1], [1, -2]])
    for H, hint in [
        (
            np.eye(2),
            "With one row and H = I, this is the standard normal density in two variables.",
        ),
        (np.diag([4.0, 9]), "H holds variances. By what factor has the bump's base grown?"),
        (np.array([[1, 0.8], [0.8, 2]]), "It is right for a diagonal H. This kernel is tilted."),
    ]:
        right = stats.multivariate_normal(cov=H).pdf(points)
        expect(f, points, [[0.0, 0]], H, gives=right, hint=hint)
    rows, estimate = correlated_estimate()
    hint = "It is right for one row at the origin. Does the volume stay 1 with more?"
    expect(f, points, rows, estimate.covariance, gives=estimate(points.T), hint=hint)


@problem
def conditional_mean(f):
    hint = "With a diagonal H, the weights depend on the first variable's variance alone."
    expect(f, 0.0, [[-2.0, 1], [0, 0], [2, 1]], np.diag([4.0, 9]), gives=0.548137, hint=hint)
    rows, estimate = correlated_estimate()
    section = estimate([np.full_like(LINE, 0.7), LINE])
    hint = "It is right for a diagonal H. Where is a slice through a tilted bump centred?"
    expect(f, 0.7, rows, estimate.covariance, gives=np.average(LINE, weights=section), hint=hint)


@problem
def contour_height(f):
    heights = [[1.0, 6], [2, 1]]
    hint = "A tall cell holds more of the mass than a low one. Start from the tallest."
    expect(f, heights, 0.5, gives=6, hint=hint)
    expect(f, heights, 0.7, gives=2, hint="The cells must hold at least the share, and not less.")
    side = stats.norm.pdf(np.linspace(-6, 6, 301))
    hint = "This is the standard normal density in two variables, on a fine grid."
    expect(f, np.outer(side, side), 0.8, gives=0.1 / np.pi, hint=hint, rtol=0.01)
