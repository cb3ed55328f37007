"""Which rows SMO should go on with: those that are free or on the wrong side of b, and the nearest of the others."""

from typing import NamedTuple

import numpy as np

from ..._util.arrays import Array
from ..._util.machine import compiled_briefly, compiled_part

BIN_SHIFT = 20  # leaves a float32's exponent and three bits, so that a bin's ends are within an eighth of each other
BINS = 1 << (31 - BIN_SHIFT)  # one for each pattern of those bits
INFINITY_BITS = int(np.float32(np.inf).view(np.int32))


class Survey(NamedTuple):
    """Some rows' residuals: `rising` is −∞ where β cannot rise, and `falling` is +∞ where it cannot fall."""

    rising: Array
    falling: Array
    top: float  # the largest that can rise
    bottom: float  # the least that can fall
    b: float  # the free rows' mean
    free: int
    support: int

    @classmethod
    def of(cls, rows: Array, beta: Array, residual: Array, lower: Array, upper: Array) -> "Survey":
        return cls(*_survey(rows, beta, residual, lower, upper))

    @property
    def violation(self) -> float:
        return self.top - self.bottom

    def unsettled(self, rows: Array, fewest: int) -> tuple[Array, Array]:
        """The rows to keep, and the others. As many are kept again as are unsettled, and at least `fewest`."""
        return _unsettled(rows, self.rising, self.falling, self.top, self.bottom, self.b, fewest)

    def within(self, rows: Array, low: float, high: float) -> tuple[Array, Array]:
        """The rows that would violate their condition for some b from `low` to `high`, and the others."""
        return _split(rows, self.rising, self.falling, low, high)


@compiled_briefly
def unsettled_rows(beta: Array, residual: Array, lower: Array, upper: Array, fewest: int) -> Array:
    """The rows that a survey of them all would keep, for compiled code."""
    rows = np.arange(len(beta))
    rising, falling, top, bottom, b, _, _ = _survey(rows, beta, residual, lower, upper)
    return _unsettled(rows, rising, falling, top, bottom, b, fewest)[0]


@compiled_briefly
def _unsettled(
    rows: Array, rising: Array, falling: Array, top: float, bottom: float, b: float, fewest: int
) -> tuple[Array, Array]:
    clearance = _clearance_to_keep(rising, falling, b, fewest) if len(rows) > fewest else np.inf
    return _split(rows, rising, falling, max(bottom, b - clearance), min(top, b + clearance))


@compiled_briefly
def _survey(
    rows: Array, beta: Array, residual: Array, lower: Array, upper: Array
) -> tuple[Array, Array, float, float, float, int, int]:
    rising = np.empty(len(rows))
    falling = np.empty(len(rows))
    support = 0
    for k in range(len(rows)):
        i = np.uint64(rows[k])
        here = residual[i]
        rising[k] = here if beta[i] < upper[i] else -np.inf
        falling[k] = here if beta[i] > lower[i] else np.inf
        support += beta[i] != 0
    top, bottom, b, free = extremes(rising, falling)
    return rising, falling, top, bottom, b, free, support


@compiled_part
def extremes(rising: Array, falling: Array) -> tuple[float, float, float, int]:
    """The fields `top`, `bottom`, `b` and `free` of a survey."""
    top = -np.inf
    bottom = np.inf
    total = 0.0
    free = 0
    for k in range(len(rising)):
        up = rising[k]
        down = falling[k]
        top = max(top, up)
        bottom = min(bottom, down)
        total += up if up == down else 0.0
        free += up == down
    return top, bottom, total / free if free else (top + bottom) / 2, free


@compiled_briefly
def _clearance_to_keep(rising: Array, falling: Array, b: float, fewest: int) -> float:
    """Rows are counted by how far they are on the right side of b, in bins, which is quicker than sorting them."""
    bins = np.empty(len(rising), np.int32)
    for k in range(len(rising)):
        clearance = max(0.0, min(b - rising[k], falling[k] - b))
        bins[k] = np.float32(clearance).view(np.int32) >> BIN_SHIFT
    counts = np.zeros(BINS, np.int32)
    for own in bins:
        counts[np.uint32(own) % BINS] += 1
    wanted = max(2 * counts[0], fewest)
    for place in range(BINS):
        wanted -= counts[place]
        if wanted <= 0:
            return float(np.int32(min((place + 1) << BIN_SHIFT, INFINITY_BITS)).view(np.float32))
    return np.inf


@compiled_briefly
def _split(rows: Array, rising: Array, falling: Array, low: float, high: float) -> tuple[Array, Array]:
    kept = np.empty(len(rows) + 1, rows.dtype)
    others = np.empty(len(rows) + 1, rows.dtype)
    count = 0
    for k in range(len(rows)):
        kept[count] = rows[k]
        others[k - count] = rows[k]
        count += (rising[k] >= low) | (falling[k] <= high)
    return kept[:count], others[: len(rows) - count]
