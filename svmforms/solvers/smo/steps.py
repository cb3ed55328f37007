"""The compiled inner level: second-order SMO (Fan, Chen and Lin, 2005) on a block that is held in memory.

In β = yα, with residuals r = y − Kβ, the point is optimal when no row that can rise has a larger residual than one
that can fall. The loops have no branches, so that they vectorise: a bound is a barrier of 0 or BARRIER added to the
residual, and an argmax is an integer max over the value's bits, with the row's index in the lowest ones.
"""

import numpy as np

from ...arrays import Array
from ...machine import compiled, compiled_part

INDEX_BITS = 11
MOST_ROWS = 1 << INDEX_BITS
BARRIER = 1e30


@compiled_part
def keyed(value: float, index: int) -> np.int32:
    """Positive floats are ordered as their bits are, and negative ones all come lower."""
    return np.int32(np.int32(np.float32(value).view(np.int32) & -MOST_ROWS) | np.int32(index))


@compiled
def optimise(K: Array, beta: Array, lower: Array, upper: Array, memory: Array, i: int, goal: float, steps: int) -> int:
    """Take SMO steps, from the violator i, until the violation is at most `goal`. Returns how many were taken.

    `memory` has K's type, and rows for the residuals, K's diagonal and the two barriers.
    """
    real, n = K.dtype.type, len(beta)
    r, diagonal, no_rise, no_fall = memory[0], memory[1], memory[2], memory[3]
    largest = real(0)
    for k in range(n):
        diagonal[k], largest = K[k, k], max(largest, K[k, k])
        no_rise[k], no_fall[k] = BARRIER * (beta[k] >= upper[k]), BARRIER * (beta[k] <= lower[k])
    flat = max(largest * real(1e-7 if K.itemsize == 4 else 1e-14), real(1e-30 if K.itemsize == 4 else 1e-250))
    unit = real(1 / goal)
    for taken in range(steps):
        # j is the row whose exchange with i gains most: (rᵢ − rⱼ)² over the curvature.
        row, top, own = K[i], r[i], diagonal[i]
        best, violation = np.int32(0), np.int32(0)
        for k in range(n):
            drop = max(top - r[k] - no_fall[k], real(0)) * unit
            curvature = max(own + diagonal[k] - row[k] - row[k], flat)
            best = max(best, keyed(drop * drop * (flat / curvature), k))
            violation = max(violation, keyed(drop, 0))
        if violation <= keyed(real(1), 0):
            return taken
        j = best & (MOST_ROWS - 1)

        # Move t from βⱼ to βᵢ, as far as the minimum or a bound.
        other, rise, fall = K[j], upper[i] - beta[i], beta[j] - lower[j]
        t = min((top - r[j]) / max(own + diagonal[j] - row[j] - row[j], flat), rise, fall)
        beta[i], beta[j] = upper[i] if t == rise else beta[i] + t, lower[j] if t == fall else beta[j] - t
        no_rise[i], no_fall[i] = BARRIER * (beta[i] >= upper[i]), 0
        no_rise[j], no_fall[j] = 0, BARRIER * (beta[j] <= lower[j])

        # Update the residuals, and find the next i: the largest among rows that can rise.
        move = real(t)
        floor, best = r[j] - move * (row[j] - other[j]), np.int32(j)
        for k in range(n):
            r[k] -= move * (row[k] - other[k])
            best = max(best, keyed((r[k] - floor - no_rise[k]) * unit, k))
        i = int(best & (MOST_ROWS - 1))
    return steps


@compiled
def survey(rows: Array, beta: Array, residual: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """The residuals of the rows that can rise, and of those that can fall, with barriers for the others."""
    rising, falling = np.empty(len(rows)), np.empty(len(rows))
    for k in range(len(rows)):
        i = np.uint64(rows[k])
        rising[k] = residual[i] if beta[i] < upper[i] else -np.inf
        falling[k] = residual[i] if beta[i] > lower[i] else np.inf
    return rising, falling
