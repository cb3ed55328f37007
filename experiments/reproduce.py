"""Reproduce the results in docs/results.md: python -m experiments.reproduce [--quick] [NAME ...]

Tables are printed as Markdown. A full run redraws the pictures in docs/images. Nothing writes to the docs' text.
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import svmforms as sf

from . import figures

NAMES = ("splice", "noble", "bzdok", "neighbours", "guide", "khan", "budget", "teaching", "digits", "growth")


def reproduce(names, quick, folder):
    """Run each script, whose `run` yields named tables and pictures, and return the tables."""
    tables = {}
    for name in names:
        for title, result in import_module(f".results.{name}", __package__).run(quick):
            if isinstance(result, pd.DataFrame):
                tables[title] = result
                print(f"\n## {title}\n\n{markdown(result)}", flush=True)
                continue
            if isinstance(result, sf.Animation):
                result.save(path := folder / f"{title}.gif")
            else:
                path = figures.save(result, title, dpi=result.dpi, folder=folder)
                plt.close(result)
            print(f"\n{path} ({path.stat().st_size / 1000:.0f} kB)", flush=True)
    return tables


def markdown(table):
    def cell(value):
        if pd.isna(value):
            return ""
        return f"{value:,}" if isinstance(value, int) else f"{value:,.10g}" if isinstance(value, float) else value

    lines = [table.columns, ["---"] * table.shape[1], *table.astype(object).map(cell).to_numpy()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m experiments.reproduce", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes, with pictures in a new temporary folder")
    options = parser.parse_args(argv)
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no result {min(unknown)!r}; there are {', '.join(NAMES)}")
    folder = Path(tempfile.mkdtemp(prefix="svmforms-")) if options.quick else figures.IMAGES
    try:
        return reproduce(options.names or NAMES, options.quick, folder)
    except sf.InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
