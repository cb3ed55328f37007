"""What students hand in. Neither method meets the KKT conditions on every case."""

import math
import random

import numpy as np


def simplified_smo(K, y, C, tol=1e-3, max_passes=10, sign=1):
    """As CS229's notes have it: a random partner, and no step without curvature. A `sign` of −1 is a slip in b."""
    n = len(y)
    alpha = np.zeros(n)
    b = 0.0
    passes = 0
    while passes < max_passes:
        changed = 0
        for i in range(n):
            error_i = K[i] @ (alpha * y) + b - y[i]
            if not ((y[i] * error_i < -tol and alpha[i] < C) or (y[i] * error_i > tol and alpha[i] > 0)):
                continue
            j = (i + random.randrange(1, n)) % n
            error_j = K[j] @ (alpha * y) + b - y[j]
            old_i = alpha[i]
            old_j = alpha[j]
            if y[i] != y[j]:
                low, high = max(0, old_j - old_i), min(C, C + old_j - old_i)
            else:
                low, high = max(0, old_i + old_j - C), min(C, old_i + old_j)
            eta = 2 * K[i, j] - K[i, i] - K[j, j]
            if low == high or eta >= 0:
                continue
            new_j = min(high, max(low, old_j - y[j] * (error_i - error_j) / eta))
            if abs(new_j - old_j) < 1e-5:
                continue
            alpha[j] = new_j
            alpha[i] += y[i] * y[j] * (old_j - new_j)
            step_i = y[i] * (alpha[i] - old_i)
            step_j = y[j] * (alpha[j] - old_j)
            b_i = b - error_i - step_i * K[i, i] - sign * step_j * K[i, j]
            b_j = b - error_j - step_i * K[i, j] - sign * step_j * K[j, j]
            b = b_i if 0 < alpha[i] < C else b_j if 0 < alpha[j] < C else (b_i + b_j) / 2
            changed += 1
        passes = 0 if changed else passes + 1
    return alpha, b


def pegasos(X, y, C, steps=20_000):
    """Stochastic subgradient steps of 1/(λt), with no intercept. The result is the mean of the later iterates."""
    penalty = 1 / (len(y) * C)
    w = np.zeros(X.shape[1])
    mean = np.zeros(X.shape[1])
    for t in range(1, steps + 1):
        i = np.random.randint(len(y))
        violated = y[i] * (X[i] * w).sum() < 1
        w *= 1 - 1 / t
        if violated:
            w += y[i] * X[i] / (penalty * t)
        if 2 * t > steps:
            mean += w
    return mean / math.ceil(steps / 2)
