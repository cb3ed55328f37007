"""Kernel values and their weighted sums in double-double, where a number is the exact sum of a high and a low float.

With u the unit roundoff, `_add` and `_multiply` err by at most 8u² of their operands' size (Joldes, Muller and Popescu,
2017). Each loop runs over many rows at once, so that it fills the vector registers.
"""

import math
from fractions import Fraction

import numpy as np

from ..._util.arrays import Array
from ..._util.double_double import two_product, two_sum
from ..._util.machine import compiled
from .sweep import PackedSamples
from .vectors import EXPONENTIAL, FLOOR

LANES = 128  # rows at a time: their few working arrays stay in the fastest cache
LN2_HIGH = math.log(2)
LN2_LOW = 2.3190468138462996e-17  # ln 2 − LN2_HIGH
SQUARINGS = 4  # they bring the series' argument under 0.022, and multiply its error by 16
TERMS = 13  # of the series, whose remainder is then under 1e-31
CAREFUL_TERMS = 7  # the rest add up to under 1e-15, so float64 serves for them
SERIES_HIGH = np.array([1 / math.factorial(power) for power in range(TERMS)])
SERIES_LOW = np.array([float(Fraction(1, math.factorial(k)) - Fraction(SERIES_HIGH[k])) for k in range(TERMS)])
EXPONENTIAL_ERROR = 1e-27  # absolute: 16 × (some 30 operations of 1e-31 each) is a twentieth of this


@compiled
def _add(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    high, low = two_sum(a, b)
    return two_sum(high, low + (a_low + b_low))


@compiled
def _multiply(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    high, low = two_product(a, b)
    return two_sum(high, low + (a * b_low + a_low * b))


@compiled
def _add_product(high: float, low: float, x: float, z: float) -> tuple[float, float]:
    product, lost = two_product(x, z)
    high, carried = two_sum(high, product)
    return high, low + (carried + lost)


@compiled
def _add_squared_difference(high: float, low: float, x: float, z: float) -> tuple[float, float]:
    difference, lost = two_sum(x, -z)
    return _add_product(high, low + 2 * difference * lost, difference, difference)


@compiled
def add_weighted_rows(high: Array, low: Array, M: Array, coef: Array) -> None:
    """high + low += coef @ M."""
    for j in range(len(coef)):
        row = M[j]
        factor = coef[j]
        for i in range(len(high)):
            term, lost = two_product(factor, row[i])
            high[i], low[i] = _add(high[i], low[i], term, lost)


@compiled
def _exponential(high: Array, low: Array, room: Array) -> None:
    """exp(t) for t ≤ 0, in place: 2ᵏ times a power of a Taylor series."""
    r = room[0]
    r_low = room[1]
    octaves = room[2]
    for i in range(len(high)):
        t = max(high[i], FLOOR)
        t_low = low[i] if high[i] > FLOOR else 0.0
        k = np.rint(t * (1 / LN2_HIGH))
        whole, whole_low = two_product(-k, LN2_HIGH)
        rest, rest_low = _add(t, t_low, whole, whole_low - k * LN2_LOW)
        r[i] = rest / 2**SQUARINGS
        r_low[i] = rest_low / 2**SQUARINGS
        octaves[i] = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)  # 2ᵏ, from its bits
    for i in range(len(high)):
        value = 0.0
        for power in range(TERMS - 1, CAREFUL_TERMS - 1, -1):
            value = value * r[i] + SERIES_HIGH[power]
        high[i] = value
        low[i] = 0.0
    for power in range(CAREFUL_TERMS - 1, -1, -1):
        for i in range(len(high)):
            value, lost = two_product(high[i], r[i])
            lost += high[i] * r_low[i] + low[i] * r[i]
            high[i], low[i] = _add(value, lost, SERIES_HIGH[power], SERIES_LOW[power])
    for _ in range(SQUARINGS):
        for i in range(len(high)):
            high[i], low[i] = _multiply(high[i], low[i], high[i], low[i])
    for i in range(len(high)):
        high[i] *= octaves[i]
        low[i] *= octaves[i]


@compiled
def _power(high: Array, low: Array, degree: int, room: Array) -> None:
    base = room[0]
    base_low = room[1]
    for i in range(len(high)):
        base[i] = high[i]
        base_low[i] = low[i]
    for _ in range(degree - 1):
        for i in range(len(high)):
            high[i], low[i] = _multiply(high[i], low[i], base[i], base_low[i])


@compiled
def _dense_sums(high: Array, low: Array, panel: Array, z: Array, distance: bool) -> None:
    """x·z or ‖x − z‖², for each column x of the panel."""
    for i in range(len(high)):
        high[i] = 0.0
        low[i] = 0.0
    for k in range(len(z)):
        x = panel[k]
        other = z[k]
        if distance:
            for i in range(len(high)):
                high[i], low[i] = _add_squared_difference(high[i], low[i], x[i], other)
        else:
            for i in range(len(high)):
                high[i], low[i] = _add_product(high[i], low[i], x[i], other)


@compiled
def _sparse_sums(high: Array, low: Array, X: PackedSamples, first: int, j: int, distance: bool) -> None:
    """The same for sample j and the samples from `first` on, by merging their sorted features."""
    values = X.values
    indices = X.indices
    z_end = X.starts[j + 1]
    for i in range(len(high)):
        x_at = X.starts[first + i]
        x_end = X.starts[first + i + 1]
        z_at = X.starts[j]
        total = (0.0, 0.0)
        while x_at < x_end or z_at < z_end:
            x_feature = indices[x_at] if x_at < x_end else X.width
            z_feature = indices[z_at] if z_at < z_end else X.width
            x = values[x_at] if x_feature <= z_feature else 0.0
            z = values[z_at] if z_feature <= x_feature else 0.0
            x_at += x_feature <= z_feature
            z_at += z_feature <= x_feature
            if distance:
                total = _add_squared_difference(total[0], total[1], x, z)
            elif x_feature == z_feature:
                total = _add_product(total[0], total[1], x, z)
        high[i], low[i] = total


@compiled
def add_kernel_sums(
    sums: Array,
    sums_low: Array,
    X: PackedSamples,
    first: int,
    columns: Array,
    coef: Array,
    scale: float,
    constant: float,
    degree: int,
) -> None:
    """sums + sums_low += k(X[first:], X[columns]) @ coef, for at most LANES rows.

    k is (scale·x·z + constant)^degree or, if the degree is EXPONENTIAL, exp(scale·‖x − z‖²).
    """
    lanes = len(sums)
    high = np.empty(lanes)
    low = np.empty(lanes)
    room = np.empty((3, lanes))
    panel = np.empty((X.width if X.dense else 0, lanes))
    for k in range(len(panel)):
        for i in range(lanes):
            panel[k, i] = X.values[X.starts[first + i] + k]
    for at in range(len(columns)):
        j = columns[at]
        if X.dense:
            _dense_sums(high, low, panel, X.values[X.starts[j] : X.starts[j + 1]], degree == EXPONENTIAL)
        else:
            _sparse_sums(high, low, X, first, j, degree == EXPONENTIAL)
        for i in range(lanes):
            value, lost = _multiply(high[i], low[i], scale, 0.0)
            high[i], low[i] = _add(value, lost, constant, 0.0)
        if degree == EXPONENTIAL:
            _exponential(high, low, room)
        else:
            _power(high, low, degree, room)
        factor = coef[at]
        for i in range(lanes):
            value, lost = _multiply(high[i], low[i], factor, 0.0)
            sums[i], sums_low[i] = _add(sums[i], sums_low[i], value, lost)
