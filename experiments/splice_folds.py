"""The cross-validation folds of Ben-Hur et al. (2008), for their 2,200 splice sites."""

import random

import numpy as np

SEED = 123456789
FOLDS = 5


def order(n: int = 2200) -> np.ndarray:
    """The rows as Python 2's `random.sample` shuffled them. Python 3 draws whole numbers in another way."""
    draw, pool, drawn = random.Random(SEED).random, list(range(n)), []
    for left in range(n, 0, -1):
        place = int(draw() * left)
        drawn.append(pool[place])
        pool[place] = pool[left - 1]
    return np.array(drawn)


def folds(n: int = 2200) -> list[tuple[np.ndarray, np.ndarray]]:
    """(training rows, test rows) for each fold, as scikit-learn's `cv=` takes them."""
    return [(np.setdiff1d(np.arange(n), test), test) for test in np.array_split(order(n), FOLDS)]
