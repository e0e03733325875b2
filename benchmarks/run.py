"""Run benchmarks, and print their results as Markdown tables."""

import argparse
import importlib
import os
import platform
from importlib.metadata import version
from pathlib import Path

FILES = {path.stem for path in Path(__file__).parent.glob("*.py")} - {"run", "measure"}
NAMES = sorted(name for name in FILES if not name.startswith("coverage_"))  # parts of one table

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
    parser.add_argument("--tables", help="a folder of CSV files with the label in `class`")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    packages = ["numpy", "scipy", "scikit-learn", "KDEpy", "getdist", "matplotlib"]
    print(
        f"{os.cpu_count()} cores, Python {platform.python_version()},",
        ", ".join(f"{p} {version(p)}" for p in packages),
    )
    for name in options.names or NAMES:
        importlib.import_module(name).main(options.tables)
