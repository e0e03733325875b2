"""Timing, memory and reporting for every benchmark."""

import time
import tracemalloc

import numpy as np


def seconds(*works, repeats=7):
    """The median time of each piece of work. They take turns, so a busy spell hits them alike."""
    times = np.zeros((repeats, len(works)))
    for row in times:
        for i, work in enumerate(works):
            start = time.perf_counter()
            work()
            row[i] = time.perf_counter() - start
    return np.median(times, axis=0)


def peak_bytes(work):
    """The most memory that Python and NumPy held during the work, beyond what they held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{1000 * value:.3g} ms"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def start_table(title, *headings):
    print(f"\n### {title}\n")
    print_row(*headings)
    print("|" + "---|" * len(headings))


def start_comparison(title):
    start_table(title, "Work", "kdenb", "Against", "Ratio", "Target")


def target(figure, most):
    return "" if most is None else f"≤ {most:.3g}" + ("" if figure <= most else ", **missed**")


def compare(work, ours, name, theirs, most=None, show=duration):
    """One row: our figure, another's, their ratio, and whether that is at `most` the target."""
    print_row(
        work,
        show(ours),
        f"{name}, {show(theirs)}",
        f"{ours / theirs:.2g}" if ours / theirs < 0.1 else f"{ours / theirs:.2f}",
        target(ours / theirs, most),
    )


def megabytes(value):
    return f"{value / 1e6:.0f} MB"
