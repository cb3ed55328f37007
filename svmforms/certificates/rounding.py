"""Measuring w = Σ coef·φ on the data, with a bound on every rounding error. The manual's page on the proof argues it.

There are three rulers. One takes the solver's word, and only steers. One is float64 with a worst-case bound. One is
slower and tighter, for when that bound is all that stops the proof.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba.extending import register_jitable

from .._util.arrays import EPSILON, UNIT_ROUNDOFF, Array, Matrix
from .._util.balls import UNDERFLOW, Ball, compensated_dot, dot, rounding_of, upper_end
from .._util.caching import cached_property
from .._util.double_double import two_product, two_sum
from .._util.machine import compiled, compiled_briefly
from .._util.reductions import greatest
from ..core.functions import CentredHyperplane, Function
from ..core.score_error import hyperplane_error, lengths, norm_of, terms_in_a_score
from ..core.tolerances import MACHINE_ACCURACY
from ..kernels.base import Gram

Weights = tuple[Array, Array] | None  # Σ coef·φ and each entry's error, where the features are explicit


@dataclass(eq=False)
class Measured:
    """The scores w·φ(xᵢ) of a classifier. `function(t, b)` builds t·w·φ + b, which the errors also allow for."""

    scores: Array
    error: Array  # for each row
    norm2: Ball
    w: Array | None
    function: Callable[[float, float], Function]
    b_rounding: float = EPSILON  # times |b|, the further error from adding the intercept
    rescaling: float = 0.0  # times a row's length, the further error from multiplying each coefficient by t
    offset: Ball | None = None  # an intercept that the scores already include
    residuals: Array | None = None  # target − score for each piece, where that is known better than either


class Ruler:
    """Float64, with no allowance for rounding, and with the solver's own scores if it has any."""

    unmeasured = math.inf  # the relative change in the coefficients that is not worth measuring again

    def __init__(self, gram: Gram, definite: bool = False) -> None:
        self.gram = gram
        self.indefiniteness = 0.0 if definite else gram.indefiniteness

    @cached_property
    def lengths(self) -> Array:
        return lengths(self.gram)

    @cached_property
    def longest(self) -> float:
        return greatest(self.lengths)

    def zero(self) -> Measured:
        """w = 0, of which nothing is rounded."""
        zeros = np.zeros(len(self.gram))
        w = None if self.gram.features is None else np.zeros(self.gram.features.shape[1])
        return Measured(zeros, zeros, Ball(0), w, self._function(zeros, w), 0.0)

    def measure(self, coef: Array, w: Array | None, scores: Array | None) -> tuple[Measured, Ball, Weights]:
        """The classifier, which is w if that is given, and then ‖Σ coef·φ‖² and Σ coef·φ."""
        gram = self.gram
        weights = None
        if gram.features is not None and (w is not None or scores is None):
            summed = gram.features.T @ coef
            weights = summed, np.zeros(len(summed))
            w = summed if w is None else w
            scores = gram.features @ w if scores is None else scores
        elif scores is None:
            scores = gram.times(coef)
        norm2 = Ball(max(0.0, float(coef @ scores if w is None else w @ w)))
        measured = Measured(scores, np.zeros(len(coef)), norm2, w, self._function(coef, w), 0.0)
        return measured, norm2 if weights is None else Ball(float(weights[0] @ weights[0])), weights

    def drifted(self, quadratic: Ball, weights: Weights, drift: float) -> tuple[Ball, Weights]:
        """The same, for any coefficients whose differences from those that were measured add up to `drift`."""
        return quadratic, weights

    def _function(self, coef: Array, w: Array | None) -> Callable[[float, float], Function]:
        return lambda t, b: self.gram.function(coef * t, b, None if w is None else w * t)


class BoundedRuler(Ruler):
    """Float64, with bounds from the sizes of the terms, which cost no further pass over the data."""

    unmeasured = MACHINE_ACCURACY

    def measure(self, coef: Array, w: Array | None, scores: Array | None) -> tuple[Measured, Ball, Weights]:
        if self.gram.features is None:
            measured = self._kernel_sum(coef, self.gram.times(coef), self.gram.times_error(coef))
            return measured, measured.norm2, None
        gram = self.gram
        summed = gram.features.T @ coef
        error = (rounding_of(int(np.count_nonzero(coef)) + 1) + gram.feature_error) * self._size(coef)
        if gram.feature_error:
            error += 2 * gram.feature_error * norm_of(gram.origin) * float(np.abs(coef).sum())
        summed2 = _squared_length(summed)
        w = summed if w is None else w
        score_error, b_rounding = hyperplane_error(gram, self.lengths, w)
        norm2 = (summed2 if w is summed else _squared_length(w)) * Ball(1, 2 * EPSILON)
        measured = Measured(gram.features @ w, score_error, norm2, w, self._function(coef, w), b_rounding)
        return measured, widened(summed2, error), (summed, np.full(len(summed), error))

    def drifted(self, quadratic: Ball, weights: Weights, drift: float) -> tuple[Ball, Weights]:
        distance = drift * self.longest * (1 + EPSILON)
        return widened(quadratic, distance), weights and (weights[0], weights[1] + distance)

    def _size(self, coef: Array) -> float:
        """A bound on Σ|coef|·‖φ‖."""
        return float(np.abs(coef) @ self.lengths) * (1 + rounding_of(len(coef)))

    def _kernel_sum(self, coef: Array, scores: Array, error: Array) -> Measured:
        error, norm2, radius, rescaling = kernel_sum_bounds(coef, scores, error, self.lengths, self.indefiniteness)
        return Measured(scores, error, Ball(norm2, radius), None, self._function(coef, None), rescaling=rescaling)


class CarefulRuler(BoundedRuler):
    """A kernel's sums are done again in double-double. Explicit features are bounded one by one, from their origin."""

    unmeasured = 0.0

    def measure(self, coef: Array, w: Array | None, scores: Array | None) -> tuple[Measured, Ball, Weights]:
        gram = self.gram
        if gram.features is None:
            careful, error = gram.careful_times(coef)
            in_float64 = gram.times(coef) if scores is None else scores  # which is what the classifier will compute
            measured = self._kernel_sum(coef, careful, error + np.abs(in_float64 - careful))
            return measured, self._kernel_sum(coef, careful, error).norm2, None
        summed = _careful_sum(gram.features, coef)
        size = np.abs(coef)
        relative = UNIT_ROUNDOFF + gram.feature_error + rounding_of(len(coef)) ** 2  # centring, the features, the sum
        error = relative * (self._sizes.T @ size) + gram.feature_error * np.abs(gram.origin) * size.sum()
        error = error * (1 + rounding_of(len(coef) + 4)) + EPSILON * np.abs(summed) + len(coef) * UNDERFLOW
        w = summed if w is None else w
        rounding = 2 * rounding_of(terms_in_a_score(gram.features, gram.origin) + 2)
        score_error = (rounding + 2 * gram.feature_error) * (self._sizes @ np.abs(w)) + len(w) * UNDERFLOW
        score_error += 2 * gram.feature_error * float(np.abs(gram.origin) @ np.abs(w))

        def function(t: float, b: float) -> Function:
            return CentredHyperplane(gram.kernel, gram.origin, w * t, b)

        measured = Measured(gram.features @ w, score_error, dot(w, w) * Ball(1, 2 * EPSILON), w, function)
        return measured, _squares(summed, error), (summed, error)

    def drifted(self, quadratic: Ball, weights: Weights, drift: float) -> tuple[Ball, Weights]:
        if weights is None:
            return super().drifted(quadratic, weights, drift)
        largest = self._sizes.max(axis=0)
        largest = largest if isinstance(largest, np.ndarray) else largest.toarray().ravel()
        error = weights[1] + 2 * drift * (largest + self.gram.feature_error * np.abs(self.gram.origin))
        return _squares(weights[0], error), (weights[0], error)

    @cached_property
    def _sizes(self) -> Matrix:
        return abs(self.gram.features)


def _squared_length(vector: Array) -> Ball:
    square = float(vector @ vector)
    return Ball(square, square * rounding_of(len(vector)) + len(vector) * UNDERFLOW)


@compiled_briefly
def kernel_sum_bounds(
    coef: Array, scores: Array, error: Array, lengths: Array, indefiniteness: float
) -> tuple[Array, float, float, float]:
    """From K·coef and its error: the error of f, ‖w‖² with a radius, and how far rescaling coef can move w.

    Each definite matrix K + tI that the indefiniteness allows is within that error.
    """
    whole = np.empty(len(coef))
    weighted = 0.0
    size = 0.0
    for i in range(len(coef)):
        whole[i] = error[i] + EPSILON * abs(scores[i]) + indefiniteness * abs(coef[i])  # the second is for adding b
        weighted += abs(coef[i]) * whole[i]
        size += abs(coef[i]) * lengths[i]
    norm2, radius = compensated_dot(coef, scores)
    return whole, norm2, (radius + weighted) * (1 + rounding_of(len(coef) + 2)), EPSILON * size


@register_jitable
def widening(most_square: float, distance: float) -> float:
    """The most that ‖v‖² can change when v moves by `distance`, if it is at most `most_square`."""
    return distance * (2 * math.sqrt(max(most_square, 0.0)) + distance) * (1 + 4 * EPSILON) + UNDERFLOW


def widened(square: Ball, distance: float) -> Ball:
    """‖v′‖², for any v′ within `distance` of a v whose ‖v‖² is given."""
    return square + Ball(0, widening(upper_end(square), distance)) if distance else square


def _squares(vector: Array, error: Array) -> Ball:
    """‖v′‖², for any v′ whose entries are within `error` of the vector's."""
    change = float((2 * np.abs(vector) + error) @ error)
    return dot(vector, vector) + Ball(0, change * (1 + rounding_of(len(error) + 2)))


def _careful_sum(features: Matrix, coef: Array) -> Array:
    """featuresᵀ·coef, as if it were summed in twice float64's precision."""
    rows = coef.nonzero()[0]
    sums = np.zeros((2, features.shape[1]))
    if isinstance(features, np.ndarray):
        values = np.ascontiguousarray(features).ravel()
        starts = np.arange(len(coef) + 1) * features.shape[1]
        _add_rows(values, np.arange(features.shape[1]), starts, True, rows, coef, sums)
    else:
        columns = features.indices.astype(np.int64)
        _add_rows(features.data, columns, features.indptr.astype(np.int64), False, rows, coef, sums)
    return sums[0] + sums[1]


@compiled
def _add_rows(values: Array, columns: Array, starts: Array, dense: bool, rows: Array, coef: Array, sums: Array) -> None:
    """Add rows of a CSR matrix to `sums[0]`, and what that loses to `sums[1]`. Dense rows share their `columns`."""
    for i in rows:
        for at in range(starts[i], starts[i + 1]):
            k = columns[at - starts[i] if dense else at]
            product, lost_in_product = two_product(coef[i], values[at])
            sums[0, k], lost_in_sum = two_sum(sums[0, k], product)
            sums[1, k] += lost_in_product + lost_in_sum
