"""The default curve on real columns, judged against the rows themselves."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_row, start_table, target
from scipy import signal, special

from kdenb import KDE

MOST_ROWS, CELLS, TRIALS = 8000, 40, 24


def columns(folder):
    """Up to six numeric columns of each table, and of those in a `regression` folder beside it."""
    for path in sorted(
        [*Path(folder).glob("*.csv"), *Path(folder).parent.glob("regression/*.csv")]
    ):
        table = pd.read_csv(path).drop(columns="class", errors="ignore").select_dtypes("number")
        for name in table.columns[(table.nunique() >= 6) & (table.count() >= 150)][:6]:
            x = table[name].dropna().to_numpy(float)
            yield np.random.default_rng(0).permutation(x)[:MOST_ROWS]


def faults(x, **settings):
    """Whether mass strays beyond the rows, whether the cdf is off, the divergence and the peaks."""
    model, values, hair = KDE(**settings).fit(x), np.unique(x), 1e-6 * x.std()
    half_step = np.median(np.diff(values)) / 2
    start = values[0] - (half_step if values[0] < 0 else min(half_step, values[0]))
    strays = model.cdf(start - hair) + model.sf(values[-1] + half_step + hair)

    below = np.searchsorted(values, np.quantile(x, np.arange(1, CELLS) / CELLS))
    below = np.unique(below.clip(max=len(values) - 2))
    cuts = (values[below] + values[below + 1]) / 2
    gap = abs(model.cdf(cuts) - np.mean(x[:, None] < cuts, axis=0)).max()
    told = np.diff(KDE(**settings).fit(x[::2]).cdf(cuts), prepend=0, append=1)
    seen = np.histogram(x[1::2], [-np.inf, *cuts, np.inf])[0] / len(x[1::2])

    heights = np.pad(model.pdf(np.linspace(*np.quantile(x, [0.001, 0.995]), 2000) + hair), 1)
    peaks = len(signal.find_peaks(heights, prominence=heights.max() / 100)[0])
    divergence = special.rel_entr(seen, told.clip(1e-6)).sum()
    return strays > 0.005 + 3 / len(x), gap > 0.05, divergence, peaks


def largest_move(x):
    """The most that the bandwidth moves when one row is dropped, or nudged by 1% of the spread."""
    rows = np.random.default_rng(0).choice(len(x), TRIALS, replace=False)
    changed = [np.delete(x, row) for row in rows]
    changed += [x + 0.01 * x.std() * (np.arange(len(x)) == row) for row in rows]
    widths = np.array([KDE().fit(each).bandwidth_ for each in [x, *changed]])
    return abs(widths / widths[0] - 1).max()


def main(folder):
    if not folder:
        return
    found = list(columns(folder))
    with warnings.catch_warnings(action="error"):
        ours, plain = (
            np.mean([faults(x, textbook=t) for x in found], axis=0) for t in (False, True)
        )
    start_table(f"{len(found)} real columns", "", "`KDE()`", "Textbook sum", "Target")
    rows = {
        "Share with mass beyond their data": 0.02,
        "Share whose cdf is off by over 0.05": 0.03,
        "Held-out divergence": 0.075,
        "Peaks in the curve": 2.5,
    }
    for (name, most), a, b in zip(rows.items(), ours, plain):
        print_row(name, f"{a:.3g}", f"{b:.3g}", target(a, most))
    moves = np.array([largest_move(x) for x in found])
    often = np.mean(moves > 0.15)
    print_row(
        "Share whose bandwidth one row moves by over 15%", f"{often:.3g}", "", target(often, 0.03)
    )
    print_row("The largest such move", f"{moves.max():.2f}", "", target(moves.max(), 0.4))
