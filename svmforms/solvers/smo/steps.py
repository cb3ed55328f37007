"""The compiled inner level: second-order SMO (Fan, Chen and Lin, 2005) on a block that is held in memory.

With residuals r = target − Kβ, the point is optimal when no row that can rise has a larger residual than one that can
fall. The loops have no branches, so that they vectorise: a bound is a barrier of 0 or BARRIER added to the residual,
and an argmax is an integer max over the value's bits, with the row's index in the lowest ones.
"""

import numpy as np
from numba.extending import register_jitable

from ..._util.arrays import Array
from ..._util.machine import compiled, compiled_briefly, compiled_part
from ..stopping import NORM_SHARE, piece_gap
from .shrinking import extremes

INDEX_BITS = 11  # which leaves 12 bits of a float32's mantissa to choose by
MOST_ROWS = 1 << INDEX_BITS
BARRIER = 1e30  # beyond any residual, and within float32's range
OVERSHOOT = 1.4  # any factor below 2 still descends, and this one takes about a quarter fewer steps than 1

# A pair's curvature is taken to be no less than its rounding error: in float32 and then in float64, relative to the
# largest diagonal entry, and then absolutely, in case that is 0.
FLAT = (1e-7, 1e-14)
FLATTEST = (1e-30, 1e-250)

# The certificate may scale the classifier up by this much: if no multiplier is at a limit, and otherwise.
STRETCH = (1e-6, 1e-11)


@register_jitable
def step_nanoseconds(rows: int) -> float:
    """Roughly how long a step takes on a block of this many rows."""
    return 60 + rows / 2


@compiled_part
def keyed(value: float, index: int) -> np.int32:
    """Positive floats are ordered as their bits are, and negative ones all come lower."""
    return np.int32(np.int32(np.float32(value).view(np.int32) & -MOST_ROWS) | np.int32(index))


@compiled
def optimise(
    K: Array, rows: Array, beta: Array, residual: Array, lower: Array, upper: Array, goal: float, steps: int
) -> int:
    """Take SMO steps among the rows, whose block is K, until their violation is at most `goal`. Returns how many.

    Only β is changed. The residuals are followed in a copy of K's type, measured from the largest that can rise.
    """
    real = K.dtype.type
    n = len(rows)
    memory = np.empty((4, n), K.dtype)
    r, diagonal, no_rise, no_fall = memory[0], memory[1], memory[2], memory[3]
    i = 0
    largest = real(0)
    level = -np.inf
    for k, row in enumerate(rows):
        diagonal[k] = K[k, k]
        largest = max(largest, K[k, k])
        no_rise[k] = BARRIER * (beta[row] >= upper[row])
        no_fall[k] = BARRIER * (beta[row] <= lower[row])
        if not no_rise[k] and residual[row] > level:
            i = k
            level = residual[row]
    for k, row in enumerate(rows):
        r[k] = residual[row] - level
    flat = max(largest * real(FLAT[K.itemsize // 8]), real(FLATTEST[K.itemsize // 8]))
    unit = real(1 / goal)
    for taken in range(steps):
        # j is the row whose exchange with i gains most: (rᵢ − rⱼ)² over the curvature.
        first = K[i]
        top = r[i]
        own = diagonal[i]
        best = np.int32(0)
        violation = np.int32(0)
        for k in range(n):
            drop = max(top - r[k] - no_fall[k], real(0)) * unit
            curvature = max(own + diagonal[k] - first[k] - first[k], flat)
            best = max(best, keyed(drop * drop * (flat / curvature), k))
            violation = max(violation, keyed(drop, 0))
        if violation <= keyed(real(1), 0):
            return taken
        j = best & (MOST_ROWS - 1)

        # Move t from βⱼ to βᵢ, a little past the minimum, or to a bound.
        second = K[j]
        up = rows[i]
        down = rows[j]
        rise = upper[up] - beta[up]
        fall = beta[down] - lower[down]
        t = min(OVERSHOOT * (top - r[j]) / max(own + diagonal[j] - first[j] - first[j], flat), rise, fall)
        beta[up] = upper[up] if t == rise else beta[up] + t
        beta[down] = lower[down] if t == fall else beta[down] - t
        no_rise[i] = BARRIER * (beta[up] >= upper[up])
        no_fall[i] = 0
        no_rise[j] = 0
        no_fall[j] = BARRIER * (beta[down] <= lower[down])

        # Update the residuals, and find the next i: the largest among rows that can rise.
        move = real(t)
        floor = r[j] - move * (first[j] - second[j])
        best = np.int32(j)
        for k in range(n):
            r[k] -= move * (first[k] - second[k])
            best = max(best, keyed((r[k] - floor - no_rise[k]) * unit, k))
        i = int(best & (MOST_ROWS - 1))
    return steps


@compiled_part
def _sums(
    beta: Array, r: Array, b: float, lower: Array, upper: Array, target: Array, ridge: Array, diagonal: Array
) -> tuple[float, float, float, float, float, int]:
    """The gap, the dual objective, ‖w‖², Σ|β|, Σβ²Kᵢᵢ, and how many β are at a limit other than 0."""
    gap = objective = norm2 = total = squares = 0.0
    limited = 0
    for i in range(len(beta)):
        own = beta[i]
        gap += piece_gap(r[i] - b, own, lower[i], upper[i], ridge[i])
        objective += own * (target[i] + r[i]) / 2
        norm2 += own * (target[i] - r[i] - ridge[i] * own)
        limited += (own != 0) & ((own <= lower[i]) | (own >= upper[i]))
        total += abs(own)
        squares += own * own * diagonal[i]
    return gap, objective, norm2, total, squares, limited


@compiled_briefly
def measure(
    beta: Array,
    r: Array,
    lower: Array,
    upper: Array,
    target: Array,
    ridge: Array,
    diagonal: Array,
    offset: float,
    can_stretch: bool,
    accuracy: float,
) -> tuple[float, float, float]:
    """The largest residual that can rise, the least that can fall, and the duality gap over what is allowed.

    `offset` is what the objective has beyond the terms in β.
    """
    rising = np.empty(len(beta))
    falling = np.empty(len(beta))
    for i in range(len(beta)):
        here = r[i]
        rising[i] = here if beta[i] < upper[i] else -np.inf
        falling[i] = here if beta[i] > lower[i] else np.inf
    top, bottom, b, _ = extremes(rising, falling)
    if not top > bottom:
        return top, bottom, 0.0
    if ridge[-1] == 0 and upper[-1] - lower[-1] == np.inf:  # the piece at the origin, which fixes b
        b = r[-1]

    gap, objective, norm2, total, squares, limited = _sums(beta, r, b, lower, upper, target, ridge, diagonal)
    # Stretching the classifier by the violation would put every row right, but α can follow only if none is at a limit.
    if can_stretch and top - bottom < (min(accuracy, STRETCH[0]) if limited == 0 else STRETCH[1]):
        gap = min(gap, (top - bottom) * total)
    size = abs(objective + offset)
    allowed = accuracy * (min(size, max(NORM_SHARE * norm2, accuracy * squares)) if squares > 0 else size)
    return top, bottom, gap / allowed if allowed > 0 else np.inf
