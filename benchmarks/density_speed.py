"""KDE against KDEpy and SciPy."""

from functools import partial

import numpy as np
from KDEpy import FFTKDE
from measure import compare, megabytes, peak_bytes, seconds, start_comparison
from scipy.stats import gaussian_kde

from kdenb import KDE


def ours(x, bandwidth="auto"):
    return KDE(bandwidth).fit(x).grid(1024)


def kdepy(x, bandwidth):
    return FFTKDE(bw=bandwidth).fit(x).evaluate(1024)


def main(_):
    start_comparison("Density speed")
    rng = np.random.default_rng(0)
    for power in (6, 7):
        x, n = rng.normal(size=10**power), f"n = 10{'⁶⁷'[power - 6]}"
        a, b = seconds(partial(ours, x), partial(kdepy, x, "ISJ"), repeats=15)
        compare(
            f"`KDE().fit(x).grid(1024)`, {n}", a, "KDEpy ISJ", b, 1 / 3 if power == 6 else 1 / 5
        )
        a, b = seconds(partial(ours, x, 0.1), partial(kdepy, x, 0.1), repeats=15)
        compare(f"The same with a given bandwidth, {n}", a, "KDEpy", b, 1)
    compare(
        "Extra memory, n = 10⁷", peak_bytes(partial(ours, x)), "the input", x.nbytes, 1, megabytes
    )

    sample, points = x[: 10**5], 2 * x[-(10**4) :]
    (a,) = seconds(lambda: KDE().fit(sample).logpdf(points))
    (b,) = 20 * seconds(lambda: gaussian_kde(sample).logpdf(points[::20]), repeats=1)
    compare("Fit and `logpdf` at 10⁴ points, n = 10⁵", a, "SciPy", b, 1 / 300)

    normal = x[: 10**6]
    a, b = seconds(partial(ours, rng.standard_cauchy(10**6)), partial(ours, normal), repeats=15)
    compare("Cauchy data, n = 10⁶", a, "normal data", b, 5)
    skewed = {"Lognormal data": np.exp(normal), "70% zeros": normal * (rng.random(10**6) > 0.7)}
    for name, data in skewed.items():
        a, b = seconds(partial(ours, data), partial(ours, normal), repeats=15)
        compare(f"{name}, n = 10⁶", a, "normal data", b, 3)
        compare(
            "Its extra memory",
            peak_bytes(partial(ours, data)),
            "the input",
            data.nbytes,
            1,
            megabytes,
        )
    a, b = seconds(partial(ours, normal.round(2)), partial(ours, normal))
    compare("Rounded data, n = 10⁶", a, "normal data", b)
