"""Compare the formulations on public data, with and without wrong labels: python -m experiments.label_noise [--quick]

Each draw trains on a stratified sample, with a share of its labels flipped at random. `select` chooses the parameter
by five folds of those rows, and the winner is scored on the other rows, whose labels are left as they are.
Every formulation gets the same draws. The table is printed as Markdown, for docs/selecting.md.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import svmforms as sf
from svmforms._util.arrays import dense
from svmforms.learning.selection.grids import formulation_values, grid

from .reproduce import markdown

SETS = ("wine", "heart_scale", "svmguide1", "magic04")
KINDS = (sf.Penalised, sf.Nu, sf.SquaredHinge, sf.LeastSquares, sf.L1)
NOISES = (0.0, 0.2)
PENALTIES = (0.01, 0.1, 1, 10)  # for standardised features
MOST_ROWS = 300  # to train on, or half of a smaller set
DRAWS = 10
COSTS = {"Support vectors": ("support", ".0f"), "Weights": ("weights", ".1f"), "CPU s": ("seconds", ".2f")}


def drawn(data, noise, seed):
    """Training rows, their labels with this share flipped, test rows, and their true labels."""
    y = data.y == data.y.max()
    size = min(MOST_ROWS, len(y) // 2)
    X, X_test, y, y_test = train_test_split(dense(data.X), y, train_size=size, stratify=y, random_state=seed)
    flipped = np.random.default_rng(seed).permutation(size) < round(noise * size)
    return X, y ^ flipped, X_test, y_test


def trial(kind, X, y, X_test, y_test):
    """The winner's figures. The time is the processor's, for the whole selection, so that other work does not count."""
    candidates = grid(kind, formulation_values(y) | {"C": PENALTIES})
    began = time.process_time()
    try:
        result = sf.select(X, y, candidates, sf.Linear(), standardise=True, n_jobs=1)
    except sf.InputError as error:
        if "gives w = 0" not in str(error):
            raise
        print(f"{kind.__name__} has no classifier for one draw, and predicts the larger class", file=sys.stderr)
        accuracy = 100 * np.mean(y_test == (y.mean() > 0.5))
        return {"accuracy": accuracy, "support": 0, "weights": 0, "seconds": time.process_time() - began}
    seconds = time.process_time() - began
    winner = result.table.iloc[result.best]
    return {
        "accuracy": 100 * result.held_out(X_test, y_test).accuracy,
        "support": winner.support_vectors,
        "weights": winner.nonzero_weights,
        "seconds": seconds,
    }


def compared(names, draws):
    """A row for each set and formulation, with the means over the draws, and accuracy's standard error."""
    rows = []
    for name in names:
        data = sf.datasets.load(name)
        for kind in KINDS:
            trial(kind, *drawn(data, 0, 0))  # so that no import or compilation is timed
            trials = {
                noise: pd.DataFrame([trial(kind, *drawn(data, noise, seed)) for seed in range(draws)])
                for noise in NOISES
            }
            row = {"Data": name, "Formulation": kind.__name__}
            for noise, found in trials.items():
                row[f"Accuracy, {noise:.0%} flipped"] = f"{found.accuracy.mean():.1f} ± {found.accuracy.sem():.1f}"
            for title, (column, style) in COSTS.items():
                row[title] = " → ".join(format(found[column].mean(), style) for found in trials.values())
            rows.append(row)
    return pd.DataFrame(rows)


def main(argv=None):
    parser = argparse.ArgumentParser(prog="python -m experiments.label_noise", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two draws of the wine data")
    quick = parser.parse_args(argv).quick
    with threadpool_limits(1):
        print(markdown(compared(SETS[:1], 2) if quick else compared(SETS, DRAWS)))


if __name__ == "__main__":
    main()
