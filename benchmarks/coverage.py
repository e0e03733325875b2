"""Every stated share beside the share that is counted, in simulation and on real rows.

Each file `coverage_*.py` adds its area's rows, through a generator `rows(tables)` as here.
A row is (statement, what it was tried on, stated share, counted share, the safe side).
"""

import importlib
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_row, start_table
from scipy import signal, stats

from kdenb import KDE, AdaptiveKDE, Histogram, compare, datasets, mode_test

ALLOWED = 0.02
rng = np.random.default_rng(0)
KNOWN = {
    "normal": lambda n: rng.normal(size=n),
    "uniform": lambda n: rng.random(n),
    "lognormal": lambda n: rng.lognormal(size=n),
    "exponential": lambda n: rng.exponential(size=n),
    "Student's t₃": lambda n: rng.standard_t(3, n),
    "rounded normal": lambda n: rng.normal(0, 6, n).round(),
    "geometric counts": lambda n: rng.geometric(0.35, n).astype(float),
}


def real_columns(tables, least):
    """Up to three numeric columns from each table that has at `least` so many rows."""
    for path in sorted(Path(tables).glob("*.csv")) if tables else []:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(columns="class")
        numbers = (frame[name].dropna().to_numpy(float) for name in frame.select_dtypes("number"))
        yield from [x for x in numbers if len(x) >= least and len(np.unique(x)) > 5][:3]


def held_shares(bands, target):
    """How often bands hold their target at a point, and how often at all points at once."""
    inside = (bands[:, :, 0] <= target) & (target <= bands[:, :, 1])
    return inside[0].mean(), inside[1].all(axis=1).mean()


def both_bands(models, x, **options):
    return np.array([[m.band(x, simultaneous=s, **options) for m in models] for s in (False, True)])


def default_coverage(samples, x):
    """The target is the mean estimate. We skip a value that is a mass in only some samples."""
    models = [KDE().fit(sample) for sample in samples]
    as_mass = np.mean([np.isin(x, list(model.masses_)) for model in models], axis=0)
    x = x[(as_mass == 0) | (as_mass > 0.9)]
    return held_shares(both_bands(models, x), np.mean([model.pdf(x) for model in models], axis=0))


def fixed_coverage(samples, population, h, x, **options):
    """The target is the whole population, blurred by the same kernel."""
    bands = both_bands([KDE(h).fit(sample) for sample in samples], x, **options)
    return held_shares(bands, KDE(h).fit(population).pdf(x))


def places(population):
    return np.quantile(population, np.linspace(0.005, 0.995, 60), method="nearest")


def bands(tables):
    found = {}
    for name in ["normal", "lognormal", "exponential", "geometric counts"]:
        samples, x = (KNOWN[name](500) for _ in range(100)), places(KNOWN[name](10**4))
        found[f"{name}, n = 500"] = default_coverage(samples, x)
    normal, x = stats.norm.ppf((np.arange(10**5) + 0.5) / 10**5), np.linspace(-4, 4, 80)
    found["normal, h = 0.2"] = fixed_coverage(rng.normal(size=(200, 300)), normal, 0.2, x)
    chains = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(40, 900)))
    found["a Markov chain, with `ess`"] = fixed_coverage(chains, normal, 0.2, x, ess=100)
    if columns := list(real_columns(tables, 4000)):
        draws = [(rng.choice(x, (15, 400)), x, places(x)) for x in columns]
        name = f"400 rows of {len(columns)} real columns"
        found[name] = np.mean([default_coverage(s, x) for s, _, x in draws], axis=0)
        fixed = [fixed_coverage(s, whole, whole.std() / 5, x) for s, whole, x in draws]
        found["the same, with h fixed"] = np.mean(fixed, axis=0)
    for k, kind in enumerate(["pointwise", "simultaneous"]):
        for name, shares in found.items():
            yield f"`band`, {kind}", name, 0.95, shares[k], "above"


def held(region, x):
    return np.mean(((x >= region[:, :1]) & (x <= region[:, 1:])).any(axis=0))


def regions(tables):
    kinds = {
        "`KDE.hdi`": lambda x: KDE().fit(x).hdi(0.9),
        "`KDE.hdi`, contiguous": lambda x: KDE().fit(x).hdi(0.9, contiguous=True),
        "`AdaptiveKDE.hdi`": lambda x: AdaptiveKDE().fit(x).hdi(0.9),
        "`Histogram.hdi`": lambda x: Histogram().fit(x).hdi(0.9),
    }
    simulated = [(draw(1000), draw(5000)) for draw in KNOWN.values()]
    real = [np.array_split(rng.permutation(x), 2) for x in real_columns(tables, 600)][::2]
    sources = {
        "new rows of 7 known shapes": simulated,
        f"held-out half of {len(real)} real columns": real,
    }
    for kind, region in kinds.items():
        for name, pairs in sources.items():
            if pairs:
                yield kind, name, 0.9, np.mean([held(region(x), new) for x, new in pairs]), "above"


def peaks():
    for name, draw in KNOWN.items():
        extra = [len(KDE().fit(draw(n)).modes()) > 1 for n in (100, 1000, 5000) for _ in range(20)]
        yield "`KDE.modes`, a false second mode", name, 0.05, np.mean(extra), "below"
    for name, model in [("AdaptiveKDE", AdaptiveKDE()), ("Histogram", Histogram())]:
        extra = [
            len(model.fit(draw(1000)).modes()) > 1 for draw in KNOWN.values() for _ in range(8)
        ]
        yield f"`{name}.modes`, a false second mode", "the same 7", 0.05, np.mean(extra), "below"
    extra = [len(KDE(h).fit(rng.random(2000)).modes()) > 1 for h in (0.004, 0.015) * 50]
    yield "`KDE.modes`, a false second mode", "uniform, h too small", 0.05, np.mean(extra), "below"
    for number in (6, 7, 10):
        truth = datasets.marron_wand(number)
        count = len(truth.modes())
        right = [len(KDE().fit(truth.sample(5000, rng)).modes()) == count for _ in range(30)]
        yield (
            "`KDE.modes`, just the true ones",
            f"{truth.name}, n = 5,000",
            0.85,
            np.mean(right),
            "above",
        )
    others = [draw for name, draw in KNOWN.items() if name != "uniform"]
    for name, draws in {"uniform": [KNOWN["uniform"]] * 500, "the other 6": others * 15}.items():
        p = [mode_test(draw(200), n_resamples=19, random_state=rng).p_value for draw in draws]
        yield "`mode_test`, a false alarm", name, 0.05, np.mean(np.array(p) <= 0.05), "below"


def false_region():
    """Whether `compare` reports a region within the half of the line where two densities agree."""
    a, b = rng.normal(size=(2, 500))
    found = compare(a, np.where(b > 0, 1.6 * b, b), random_state=rng).regions
    return bool((found[:, 1] < 0).any())


def comparisons(tables):
    sources = {
        "7 known shapes": [draw(300) for draw in KNOWN.values()] * 40,
        "real columns, split at random": list(real_columns(tables, 100)) * 8,
    }
    for name, columns in sources.items():
        splits = (
            np.split(rng.permutation(x), [int(len(x) * rng.uniform(0.1, 0.5))]) for x in columns
        )
        if p := [compare(*split, random_state=rng).p_value for split in splits]:
            yield "`compare`, a false alarm", name, 0.05, np.mean(np.array(p) <= 0.05), "below"
    share = np.mean([false_region() for _ in range(60)])
    yield "`compare`, a false region", "normals that differ above 0", 0.05, share, "below"


def rows(tables):
    for part in (bands(tables), regions(tables), peaks(), comparisons(tables)):
        yield from part


def main(tables):
    start_table("Stated and counted shares", "Statement", "Tried on", "Stated", "Counted")
    others = sorted(path.stem for path in Path(__file__).parent.glob("coverage_*.py"))
    for source in [rows, *(importlib.import_module(name).rows for name in others)]:
        for statement, tried_on, stated, counted, safe in source(tables):
            shortfall = {"above": stated - counted, "below": counted - stated}[safe]
            verdict = ", **missed**" if shortfall > ALLOWED else ""
            print_row(statement, tried_on, f"{stated:.0%}", f"{counted:.1%}{verdict}")
