"""Numbers that carry a bound on their own error, as Arb's balls: a midpoint and a radius.

Every operation on balls encloses its exact result, so a formula that is written once is also its own error analysis.
"""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Rational

from flint import arb, ctx, fmpq
from numba.extending import register_jitable

from .arrays import EPSILON, UNIT_ROUNDOFF, Array
from .double_double import two_product, two_sum
from .machine import compiled_briefly

Ball = arb
UNDERFLOW = 1e-300  # more than any one operation can lose by underflowing

_precision_lock = threading.RLock()  # Arb's working precision belongs to the whole process


def _renew_lock() -> None:
    global _precision_lock
    _precision_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    with _precision_lock, ctx.workprec(bits):
        yield


def ball(value: float) -> Ball:
    """A setting as it was given, be it a float, a whole number or a fraction."""
    if isinstance(value, float) or not isinstance(value, Rational):
        return arb(float(value))
    return arb(fmpq(int(value.numerator), int(value.denominator)))


def upper_end(value: Ball) -> float:
    """A float that is no less than any number in the ball."""
    end = value.upper()
    rounded = float(end)
    if math.isnan(rounded):
        return math.inf
    return rounded if end <= rounded else math.nextafter(rounded, math.inf)


def lower_end(value: Ball) -> float:
    """A float that is no greater than any number in the ball."""
    return 0.0 - upper_end(-value)


def root(value: Ball) -> Ball:
    """The square root of a quantity that cannot truly be negative, though its ball may reach below 0."""
    if value > 0:
        return value.sqrt()
    middle = math.sqrt(max(0.0, float(value)))
    return arb(middle, max(middle, upper_end(arb(max(0.0, upper_end(value))).sqrt())))


@register_jitable
def rounding_of(operations: int) -> float:
    """A bound on the relative error after this many operations in a row: Higham's γ, with room for its own rounding."""
    return (operations + 2) * UNIT_ROUNDOFF / (1 - (operations + 2) * EPSILON)


def dot(a: Array, b: Array) -> Ball:
    """a·b, as if it were summed in twice float64's precision."""
    return arb(*compensated_dot(a, b))


@compiled_briefly
def compensated_dot(a: Array, b: Array) -> tuple[float, float]:
    """Dot2 of Ogita, Rump and Oishi (2005), and a bound on its error, which is 0 if nothing was rounded."""
    total = 0.0
    lost = 0.0
    all_lost = 0.0
    for k in range(len(a)):
        counts = (a[k] != 0) & (b[k] != 0)
        product, lost_in_product = two_product(a[k] if counts else 0.0, b[k] if counts else 0.0)
        total, lost_in_sum = two_sum(total, product)
        lost += lost_in_product + lost_in_sum
        may_underflow = counts & (abs(product) < UNDERFLOW**0.5)
        all_lost += abs(lost_in_product) + abs(lost_in_sum) + (UNDERFLOW / EPSILON) * may_underflow
    total, lost_at_last = two_sum(total, lost)
    return total, (abs(lost_at_last) + (len(a) + 2) * EPSILON * all_lost) * (1 + 4 * EPSILON)
