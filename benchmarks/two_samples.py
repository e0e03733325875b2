"""The power and the speed of `compare`, beside the Kolmogorov–Smirnov test."""

import numpy as np
from measure import compare, print_row, seconds, start_comparison, start_table
from scipy import stats

import kdenb

ROWS, REPEATS = 200, 250
rng = np.random.default_rng(0)


def normal(mean=0.0, sd=1.0):
    return rng.normal(mean, sd, ROWS)


def part(share, special):
    return np.where(rng.random(ROWS) < share, special, normal())


SHAPES = {
    "Wider, by 30%": lambda: normal(0, 1.3),
    "Two humps": lambda: normal(0.835 * rng.choice([-1, 1], ROWS), 0.55),
    "Skewed": lambda: (rng.gamma(3, 1, ROWS) - 3) / np.sqrt(3),
    "Long tails": lambda: rng.laplace(0, np.sqrt(0.5), ROWS),
    "A spike with 12% of the rows": lambda: part(0.12, normal(0.5, 0.05)),
}
CASES = {name: (lambda draw=draw: (normal(), draw()), 1.5) for name, draw in SHAPES.items()} | {
    "A shift of a normal": (lambda: (normal(), normal(0.25)), 0.8),
    "A shift of a Laplace": (lambda: (rng.laplace(0, 1, ROWS), rng.laplace(0.3, 1, ROWS)), 0.8),
}


def main(tables):
    title = f"The power of `compare` at 5%, with {ROWS} rows in each sample"
    start_table(title, "Difference", "kdenb", "Kolmogorov–Smirnov", "Ratio", "Target")
    for name, (draw, least) in CASES.items():
        pairs = [draw() for _ in range(REPEATS)]
        ours = np.mean([kdenb.compare(*pair).p_value <= 0.05 for pair in pairs])
        theirs = np.mean([stats.ks_2samp(*pair).pvalue <= 0.05 for pair in pairs])
        target = f"≥ {least}" + ("" if ours >= least * theirs else ", **missed**")
        print_row(name, f"{ours:.0%}", f"{theirs:.0%}", f"{ours / theirs:.2f}", target)

    start_comparison("Comparing two samples of 10⁶")
    a, b = rng.normal(size=(2, 10**6))
    for name, other in {"No difference": b, "A shift, with its regions": b + 0.05}.items():
        times = seconds(lambda x=other: kdenb.compare(a, x), lambda x=other: stats.ks_2samp(a, x))
        compare(name, times[0], "ks_2samp", times[1], most=1)
