"""The default curve on known densities, as people record them: rounded, heaped and copied."""

from itertools import product

import numpy as np
from measure import print_row, start_table, target
from scipy import fft, stats

from kdenb import KDE, datasets

SHAPES, SIZES, SAMPLES = (1, 2, 3, 6, 7, 8, 9, 10), (500, 20_000), 4
LENGTH, CELLS = 12.0, 2**13  # the window around zero in which errors are integrated
CENTRES = LENGTH * (np.arange(CELLS) / CELLS - 0.5)
FREQUENCIES = 2 * np.pi * fft.rfftfreq(CELLS, LENGTH / CELLS)
CANDIDATES = np.geomspace(0.005, 1.2, 80)


def to_step(x, step):
    return step * np.rint(x / step)


def blend(rng, x, steps, shares):
    """Round each row to one of the steps. A step of 0 leaves it as it is."""
    step = rng.choice(steps, len(x), p=shares)
    return np.where(step > 0, to_step(x, np.maximum(step, 1e-9)), x)


def change_in_readings(x, rng, kind):
    start = rng.integers(0, 90, len(x)) / 10
    return (np.round(start + x, 1).astype(kind) - start.astype(kind)).astype(float)


def chain(x, truth, rng, jump):
    """A random-walk Metropolis chain on the true density, as long as `x`."""
    heights, states = truth.pdf(CENTRES).tolist(), [float(x[0])]

    def height(value):
        cell = round((value / LENGTH + 0.5) * CELLS)
        return heights[cell] if 0 <= cell < CELLS else 0.0

    for move, luck in zip(rng.normal(0, jump, len(x) - 1).tolist(), rng.random(len(x)).tolist()):
        here = states[-1]
        states.append(here + move if luck * height(here) < height(here + move) else here)
    return np.array(states)


def significant_digits(x, digits):
    return to_step(x, 10.0 ** (np.floor(np.log10(np.abs(x))) + 1 - digits))


# Name: the target for the geometric mean, if any, and how to record a sample x of the truth f.
RECORDINGS = {
    "Clean": (1.10, lambda x, f, rng: x),
    "Rounded to 0.1": (1.15, lambda x, f, rng: to_step(x, 0.1)),
    "Difference of rounded": (1.25, lambda x, f, rng: change_in_readings(x, rng, np.float64)),
    "Heaped on fives": (1.25, lambda x, f, rng: blend(rng, x, [0.125, 0.025], [0.4, 0.6])),
    "Partly rounded": (1.25, lambda x, f, rng: blend(rng, x, [0.1, 0], [0.7, 0.3])),
    "Two units": (1.25, lambda x, f, rng: blend(rng, x, [0.05, 0.127], [0.5, 0.5])),
    "Copied rows": (
        1.25,
        lambda x, f, rng: x[: len(x) // 4].repeat(rng.geometric(0.25, len(x) // 4)),
    ),
    "Metropolis chain": (1.25, lambda x, f, rng: chain(x, f, rng, 2.4)),
    "Sticky chain": (None, lambda x, f, rng: chain(x, f, rng, 15)),
    "Rounded chain": (None, lambda x, f, rng: to_step(chain(x, f, rng, 2.4), 0.05)),
    "Bootstrap": (None, lambda x, f, rng: rng.choice(x, len(x))),
    "Difference in float32": (None, lambda x, f, rng: change_in_readings(x, rng, np.float32)),
    "Rounded to 0.25": (None, lambda x, f, rng: to_step(x + 0.07, 0.25) - 0.07),
    "Heaped on fives and tens": (
        None,
        lambda x, f, rng: blend(rng, x, [0.3, 0.15, 0.03], [0.25, 0.25, 0.5]),
    ),
    "Two significant digits": (None, lambda x, f, rng: significant_digits(x, 2)),
    "Logs of counts": (None, lambda x, f, rng: 2 * np.log(np.ceil(30 * np.exp(x / 2)) / 30)),
}


def errors_at(widths, x, truth):
    """The integrated squared error of a Gaussian KDE at each width, summed over frequencies."""
    cells = np.clip(np.rint((x / LENGTH + 0.5) * CELLS).astype(int), 0, CELLS - 1)
    sample = fft.rfft(np.bincount(cells, minlength=CELLS) / len(x))
    wanted = fft.rfft(truth.pdf(CENTRES) * LENGTH / CELLS)
    kernel = np.exp(-np.minimum(np.outer(widths, FREQUENCIES) ** 2 / 2, 300))
    cross = (sample * wanted.conj()).real
    squares = kernel**2 @ np.abs(sample) ** 2 - 2 * kernel @ cross + np.sum(np.abs(wanted) ** 2)
    return 2 * squares / LENGTH  # each frequency stands for its negative too


def over_best(samples, truth):
    """The error of the default curve and of Silverman's sum, over the best fixed bandwidth's."""
    points = CENTRES + 1e-7  # so that none is a recorded value
    heights, ours, total = truth.pdf(points), 0, 0
    for x in samples:
        ours += np.sum((KDE(method="binned").fit(x).pdf(points) - heights) ** 2) * LENGTH / CELLS
        total = total + errors_at(
            np.append(KDE("silverman").fit(x).bandwidth_, CANDIDATES), x, truth
        )
    return np.array([ours, total[0]]) / total[1:].min()


def recorded(record):
    for shape, n in product(SHAPES, SIZES):
        truth, rng = datasets.marron_wand(shape), np.random.default_rng([7, shape, n])
        yield over_best([record(truth.sample(n, rng), truth, rng) for _ in range(SAMPLES)], truth)


SKEWED_AND_BOUNDED = [
    stats.expon(-4, 0.8),
    stats.lognorm(1, -4, 0.4),
    stats.gamma(2, -4, 0.6),
    stats.lomax(3, -4),
    stats.beta(2, 5, -3, 6),
    stats.uniform(-2, 4),
    stats.t(3, 0, 0.4),
]


def skewed_and_bounded():
    for truth, n in product(SKEWED_AND_BOUNDED, (200, 2000)):
        yield over_best([truth.rvs(n, random_state=seed) for seed in range(8)], truth)


def main(_):
    start_table("Recordings", "Recording", "`KDE()`", "Worst case", "Silverman", "Target")
    work = {name: (most, recorded(record)) for name, (most, record) in RECORDINGS.items()}
    for name, (most, found) in (
        work | {"Skewed and bounded": (0.55, skewed_and_bounded())}
    ).items():
        ratios = np.array(list(found))
        ours, thumb = stats.gmean(ratios)
        print_row(
            name, f"{ours:.2f}", f"{ratios[:, 0].max():.1f}", f"{thumb:.2f}", target(ours, most)
        )
