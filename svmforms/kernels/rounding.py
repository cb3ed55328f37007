"""Worst-case bounds on the rounding error of kernel values, and of their weighted sums.

Each kernel counts its roundings to first order in the unit roundoff u. `SAFETY` covers the higher orders, and the
rounding of the bounds themselves, as long as no relative error passes `MOST_RELATIVE`. Past that there is no bound.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._util.arrays import UNIT_ROUNDOFF, Array
from .._util.caching import cached_property
from .._util.machine import compiled_briefly
from .compiled.careful import add_weighted_rows

SAFETY = 1.01
MOST_RELATIVE = 1e-3  # so that the square of a relative error is well inside SAFETY
LEAST_SIZE = 1e-100  # u² times its square still exceeds any underflow in a kernel value, and the exponential's floor
UNDERFLOW = 1e-300  # exceeds all that the terms of any sum can lose to underflow, at 5e-324 each
EARLY_UNDERFLOW = 1e-150  # the same where a term underflows before it meets a size, which is at most 1e154
CAREFUL_ROUNDOFF = 8 * UNIT_ROUNDOFF**2  # of one operation in double-double, relative to its operands


@dataclass(frozen=True, eq=False)
class Rounding:
    """With s the sizes and a the relative errors, |Kᵢⱼ| ≤ sᵢsⱼ, and a computed entry is within (aᵢ + aⱼ)sᵢsⱼ of Kᵢⱼ."""

    sizes: Array
    relative: Array | float

    @classmethod
    def of(cls, diagonal: Array, relative: Array | float) -> "Rounding":
        """For a positive semi-definite matrix, from its computed diagonal."""
        return cls(SAFETY * np.sqrt(np.maximum(diagonal, LEAST_SIZE**2)), relative)

    def of_sum(self, coef: Array, summation: float) -> Array:
        """A bound on each entry's error in K @ coef, if adding up errs by `summation` of the terms' total size."""
        return sum_error(self.sizes, self.relatives, coef, summation)

    @cached_property
    def relatives(self) -> Array:
        """`relative`, for each row."""
        return self.relative if isinstance(self.relative, np.ndarray) else np.full(len(self.sizes), self.relative)


@compiled_briefly
def sum_error(sizes: Array, relative: Array, coef: Array, summation: float) -> Array:
    """`Rounding.of_sum`, for compiled code too."""
    total = 0.0
    spread = 0.0
    is_bounded = True
    for j in range(len(sizes)):
        term = abs(coef[j]) * sizes[j]
        total += term
        spread += relative[j] * term
        is_bounded &= relative[j] < MOST_RELATIVE
    total *= SAFETY
    shared = summation * total + SAFETY * spread + EARLY_UNDERFLOW
    error = np.empty(len(sizes))
    for i in range(len(sizes)):
        error[i] = sizes[i] * (relative[i] * total + shared) + UNDERFLOW if is_bounded else np.inf
    return error


class CarefulSums(NamedTuple):
    """Sums in double-double: each true value is within `error` of high + low."""

    high: Array
    low: Array
    error: Array

    @classmethod
    def weighted(cls, parts: "list[CarefulSums]", factor: float) -> "CarefulSums":
        """factor × the total of the parts."""
        terms = np.array([half for part in parts for half in (part.high, part.low)])
        high, low = np.zeros((2, terms.shape[1]))
        add_weighted_rows(high, low, terms, np.full(len(terms), factor))
        error = sum(part.error for part in parts) + len(terms) * CAREFUL_ROUNDOFF * np.abs(terms).sum(axis=0)
        return cls(high, low, SAFETY * factor * error + UNDERFLOW)
