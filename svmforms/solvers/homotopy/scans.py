"""The passes over all the rows that each segment of the path needs, compiled."""

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.machine import compiled

TIE = 1e-11  # events closer than this, relatively, happen together
SAFETY = 300  # a difference of up to this many rounding errors counts as none
OUTSIDE, ON, INSIDE = range(3)  # a row's place along a segment: its α is 0, in between, or at its limit


@compiled
def on_bounds(alpha: Array, weights: Array, C: float, largest: float) -> tuple[Array, Array, Array, Array]:
    """α put exactly on the bounds that it ties with, then α/C, and the rows at 0 and at their limit."""
    n = len(alpha)
    placed = np.empty(n)
    ratio = np.empty(n)
    at_zero = np.empty(n, np.bool_)
    at_limit = np.empty(n, np.bool_)
    for i in range(n):
        limit = C * weights[i]
        tolerance = TIE * min(limit, largest)
        at_zero[i] = alpha[i] <= tolerance
        at_limit[i] = alpha[i] >= limit - tolerance
        placed[i] = 0.0 if at_zero[i] else limit if at_limit[i] else alpha[i]
        ratio[i] = weights[i] if at_limit[i] else placed[i] / C
    return placed, ratio, at_zero, at_limit


@compiled
def margin_rows(
    residual: Array, y: Array, can_grow: Array, can_shrink: Array, error: float
) -> tuple[Array, float, float]:
    """Which rows have a residual that is level with b, if b is pinned at all, given the scores' rounding `error`.

    With them come the violation of the KKT conditions, and the difference in residuals that counts as level.
    """
    n = len(y)
    rising = np.empty(n)
    falling = np.empty(n)
    for i in range(n):
        up = y[i] > 0
        rising[i] = residual[i] if (up & can_grow[i]) | (~up & can_shrink[i]) else -np.inf
        falling[i] = residual[i] if (up & can_shrink[i]) | (~up & can_grow[i]) else np.inf
    top = -np.inf
    bottom = np.inf
    for i in range(n):
        top = max(top, rising[i])
        bottom = min(bottom, falling[i])
    level = SAFETY * (error + EPSILON * min(abs(top), abs(bottom)))
    on_margin = np.empty(n, np.bool_)
    for i in range(n):
        on_margin[i] = (rising[i] >= bottom - level) | (falling[i] <= top + level)
    return on_margin, top - bottom, level


@compiled
def slope_box(rows: Array, beta: Array, y: Array, at_zero: Array, at_limit: Array, limit: Array) -> tuple[Array, Array]:
    """The bounds on β's slope that keep these rows' α feasible. The other rows are held at `beta`."""
    lower = beta.copy()
    upper = beta.copy()
    for i in rows:
        least = 0.0 if at_zero[i] else -np.inf
        most = limit[i] if at_limit[i] else np.inf
        lower[i] = least if y[i] > 0 else -most
        upper[i] = most if y[i] > 0 else -least
    return lower, upper


@compiled
def slope_violation(rows: Array, beta: Array, rate: Array, lower: Array, upper: Array) -> float:
    """How far the slope is from meeting its own KKT conditions on these rows."""
    top = -np.inf
    bottom = np.inf
    for i in rows:
        if beta[i] > lower[i]:
            top = max(top, rate[i])
        if beta[i] < upper[i]:
            bottom = min(bottom, rate[i])
    return top - bottom


@compiled
def snap_slope(rows: Array, slope: Array, limit: Array, largest: float) -> None:
    """Put each of these rows' slopes exactly at 0, or at its limit's own slope, if it ties with that."""
    for i in rows:
        weight = abs(limit[i])
        tolerance = min(TIE * min(weight, largest) + 100 * EPSILON * largest, weight / 4)
        if abs(slope[i] - limit[i]) <= tolerance:
            slope[i] = limit[i]
        if abs(slope[i]) <= tolerance:
            slope[i] = 0.0


@compiled
def places_along(slope: Array, at_zero: Array, at_limit: Array, limit: Array) -> Array:
    places = np.empty(len(slope), np.int8)
    for i in range(len(slope)):
        held = (at_zero[i] & (slope[i] <= 0)) | (at_limit[i] & (slope[i] >= limit[i]))
        places[i] = (OUTSIDE if slope[i] == 0 else INSIDE) if held else ON
    return places


@compiled
def first_bound(free: Array, alpha: Array, slope: Array, C: float, limit: Array) -> float:
    """How far C moves before a free row's α meets 0 or its limit."""
    soonest = np.inf
    for i in free:
        if slope[i] < 0:
            soonest = min(soonest, alpha[i] / -slope[i])
        if slope[i] > limit[i]:
            soonest = min(soonest, (C * abs(limit[i]) - alpha[i]) / (slope[i] - limit[i]))
    return soonest


@compiled
def first_arrival(anchor: int, residual: Array, rate: Array, held_up: Array, on_margin: Array, still: float) -> float:
    """How far C moves before a row off the margin draws level with `anchor`, which stays on it."""
    times = np.empty(len(rate))
    for i in range(len(rate)):
        closing = rate[anchor] - rate[i] if held_up[i] else rate[i] - rate[anchor]
        arrives = ~on_margin[i] & (closing > still)
        times[i] = abs(residual[i] - residual[anchor]) / closing if arrives else np.inf
    soonest = np.inf
    for time in times:
        soonest = min(soonest, time)
    return soonest


@compiled
def is_level(values: Array, tolerance: float) -> bool:
    """Whether the values are all within `tolerance` of each other. Usually the first few show that they are not."""
    top = bottom = values[0]
    for value in values:
        top = max(top, value)
        bottom = min(bottom, value)
        if not top - bottom <= tolerance:
            return False
    return True
