"""Noble (2006): exact training takes time in proportion to about n², and approximate training to about n."""

from time import perf_counter

import numpy as np
import pandas as pd

import svmforms as sf
from svmforms.visual import style

from . import drawing

GAUSSIAN = sf.RBF(gamma=0.1)
METHODS = {  # the kernel, and the numbers of rows
    "exact": (GAUSSIAN, [4000, 8000, 16_000, 32_000, 64_000, 128_000]),
    "Nyström": (sf.Nystroem(GAUSSIAN, components=200), [4000, 16_000, 64_000, 128_000, 256_000, 512_000, 1_000_000]),
}


def sample(n, seed):
    """Eight Gaussian features and a curved boundary. Noise keeps a fixed share of the rows as support vectors."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 8))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + np.sin(X[:, 3]) + rng.normal(scale=0.5, size=n) > 0


def run(quick):
    (X_test, y_test), lines = sample(1000 if quick else 20_000, seed=1), []
    for name, (kernel, sizes) in METHODS.items():
        sf.solve(sf.Penalised(C=1), *sample(600 if quick else 4000, seed=0), kernel=kernel)  # compile before timing
        for n in (500, 1000) if quick else sizes:
            X, y = sample(n, seed=0)
            start = perf_counter()
            solution = sf.solve(sf.Penalised(C=1), X, y, kernel=kernel)
            seconds = perf_counter() - start
            lines.append((name, n, seconds, len(solution.support), 100 * np.mean(solution.predict(X_test) != y_test)))
    table = pd.DataFrame(lines, columns=["Method", "Rows", "Seconds", "Support vectors", "Test error (%)"])
    yield "Training time", table.round(2)
    yield from slopes_and_picture(table)


def slopes_and_picture(table):
    figure, (ax,) = drawing.panels(1, 1, (5.5, 3.6))
    slopes = []
    for index, (name, runs) in enumerate(table.groupby("Method", sort=False)):
        slope = np.polyfit(*np.log(runs[["Rows", "Seconds"]].tail(4)).to_numpy().T, 1)[0]
        slopes.append((name, round(slope, 2)))
        ax.loglog(runs["Rows"], runs["Seconds"], marker="o", label=f"{name}: slope {slope:.2f}", **style.series(index))
    ax.set(xlabel="training rows", ylabel="seconds")
    style.legend(ax)
    yield "Growth over the four largest sizes", pd.DataFrame(slopes, columns=["Method", "Power of n"])
    yield "growth", figure
