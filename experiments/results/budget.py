"""The textbook claim that a larger budget means more support vectors, more bias and less variance."""

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz

import svmforms as sf
from svmforms.visual import style

from . import drawing

ROWS, FEATURES = 60, 30
BUDGETS = [0, 1, 2, 5, 10, 15, 20, 30, 40, 50]
COVARIANCE = toeplitz(0.6 ** np.arange(FEATURES))
MEAN = np.r_[1.0, np.zeros(FEATURES - 1)]


def sample(rng, n):
    y = np.resize([-1, 1], n)
    return rng.multivariate_normal(np.zeros(FEATURES), COVARIANCE, n, method="cholesky") + np.outer(y, MEAN), y


def run(quick):
    rng, votes, supports = np.random.default_rng(0), [], []
    X_test, y_test = sample(rng, 5000)
    best = np.sign(X_test @ np.linalg.solve(COVARIANCE, MEAN))
    for _ in range(7 if quick else 501):
        path = sf.regularisation_path(*sample(rng, ROWS))
        solutions = [path.at(budget=budget) for budget in BUDGETS]
        votes.append([solution.predict(X_test).astype(np.int8) for solution in solutions])
        supports.append([len(solution.support) for solution in solutions])
    votes = np.array(votes)  # training sets × budgets × test rows
    majority = np.sign(votes.sum(axis=0))
    rates = {
        "Bias": (majority != best).mean(axis=1),
        "Variance": (votes != majority).mean(axis=(0, 2)),
        "Test error": (votes != y_test).mean(axis=(0, 2)),
    }
    table = pd.DataFrame({"Budget": BUDGETS, "Support vectors": np.mean(supports, axis=0)})
    table = table.join(100 * pd.DataFrame(rates))
    yield "Bias and variance in percent", table.round(1)

    figure, (left, right) = drawing.panels(1, 2, (4.2, 3.2))
    for index, name in enumerate(rates):
        left.plot(BUDGETS, table[name], marker="o", markersize=4, label=name.lower(), **style.series(index))
    left.set(xlabel="budget", ylabel="percent of test rows", ylim=(0, None))
    style.legend(left, loc="lower right")
    right.plot(BUDGETS, table["Support vectors"], marker="o", markersize=4, color=style.INK)
    right.set(xlabel="budget", ylabel=f"support vectors, of {ROWS}", ylim=(0, 1.05 * ROWS))
    yield "budget", figure
