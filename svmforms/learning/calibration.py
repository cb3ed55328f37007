"""Class probabilities, from rising sigmoids fitted to held-out scores (Platt, 1999)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, expit, log_expit, log_softmax

from .._util.arrays import Array

SIGNIFICANCE = 0.01  # the chance, if the classifier's own boundaries are right, that noise in the folds moves them
ROUNDING = 1e-12  # scores that vary by less than this share of their size differ by rounding error alone
LOG_SLOPE_RANGE = 30.0  # keeps the optimiser's trial slopes finite; e³⁰ is 1e13, in units of the scores' spread
ACCURACY = {"ftol": 1e-14, "gtol": 1e-9}  # near float64's limit, so that equal problems give equal probabilities


class Levelling(NamedTuple):
    """Each function f is replaced by gain·f + shift before the classes are compared."""

    gain: Array
    shift: Array

    @classmethod
    def none(cls, count: int) -> "Levelling":
        """That which leaves `count` functions as they are."""
        return cls(np.ones(count), np.zeros(count))

    def __call__(self, values: Array) -> Array:
        """The functions' values, which are in columns, levelled."""
        return self.gain * values + self.shift


@dataclass(frozen=True, eq=False)
class Calibration:
    """The log-odds of each class are slope·lead + offset, for leads after `levelling`. Two classes share one lead."""

    slope: Array
    offset: Array
    levelling: Levelling

    @classmethod
    def of(cls, scores: Array, y: Array, weights: Array, levelling: Levelling) -> "Calibration":
        """The sigmoids for these held-out scores, of rows with classes `y` (from 0) and positive `weights`.

        The classes share one positive slope, so a higher score always means higher odds. The classifier's boundaries
        stay where they are, unless a likelihood-ratio test shows that each class needs an offset of its own, and that
        does not misclassify clearly more rows, as it can when the scores have long tails. A `levelling` that moves
        them has lost the classes' sizes, which offsets then restore.
        """
        scores = scores.reshape(len(y), -1)
        columns = scores.shape[1]
        is_own = y[:, None] == (np.arange(columns) if columns > 1 else 1)
        weights = weights / weights.max()
        weights *= _effective_rows(weights) / weights.sum()
        targets = np.column_stack([_targets(column, weights) for column in is_own.T])
        shared = int(columns > 1)  # an offset that all the classes share moves no boundary, but two have only one score
        kept = _fit(scores, targets, weights, offsets=shared)
        moved = _fit(scores, targets, weights, offsets=columns)
        are_wrong = 2 * (kept.loss - moved.loss) > chdtri(columns - shared, SIGNIFICANCE)
        lost = _is_right(kept, scores, y) - _is_right(moved, scores, y)
        is_worse = weights @ lost > np.sqrt(weights @ lost**2)  # by over a standard error, as in McNemar's test
        best = moved if (are_wrong and not is_worse) or levelling.shift.any() else kept
        return cls(np.full(columns, best.slope), np.zeros(columns) + best.offset, levelling)

    def __call__(self, scores: Array) -> Array:
        """The second class's log-odds if there are two, or else each class's log-probability."""
        odds = self.slope * scores + self.offset
        return odds if odds.ndim == 1 else log_softmax(log_expit(odds), axis=1)


def log_probabilities(calibrated: Array) -> Array:
    """Each class's log-probability, in columns, from calibrated scores."""
    return log_expit(calibrated[:, None] * [-1, 1]) if calibrated.ndim == 1 else calibrated


def probabilities(calibrated: Array) -> Array:
    """Each class's probability, in columns, from calibrated scores."""
    return np.exp(log_probabilities(calibrated))


class _Sigmoid(NamedTuple):
    slope: float
    offset: Array
    loss: float


def _is_right(sigmoid: _Sigmoid, scores: Array, y: Array) -> Array:
    """1 for each row whose own class it makes the most probable, and 0 for the others."""
    odds = sigmoid.slope * scores + sigmoid.offset
    return 1 * (y == (odds.argmax(axis=1) if odds.shape[1] > 1 else odds[:, 0] > 0))


def _effective_rows(weights: Array) -> float:
    """(Σw)²/Σw²: how many rows of equal weight would be as informative (Kish). The weights' scale cancels."""
    if not weights.any():
        return 0.0
    relative = weights / weights.max()
    return float(relative.sum() ** 2 / (relative @ relative))


def _targets(is_own: Array, weights: Array) -> Array:
    """Platt's targets, which stop short of 0 and 1 by Laplace's rule, so that separable scores get a finite slope."""
    own = _effective_rows(weights[is_own])
    others = _effective_rows(weights[~is_own])
    return np.where(is_own, (own + 1) / (own + 2), 1 / (others + 2))


def _fit(scores: Array, targets: Array, weights: Array, offsets: int) -> _Sigmoid:
    """Minimise the cross-entropy less log(slope), with no offset, one for all the columns, or one for each.

    The logarithm keeps the slope positive. Where the scores tell nothing, it comes out near its standard error.
    """
    from scipy.optimize import minimize

    means = np.average(scores, axis=0, weights=weights)
    centre = np.zeros(1) if offsets == 0 else means.reshape(offsets, -1).mean(axis=1)
    spread = float(np.sqrt(np.average((scores - centre) ** 2, axis=0, weights=weights).mean()))
    varies = spread > ROUNDING * np.abs(scores).max()
    unit = spread if varies else 1.0
    standard = (scores - centre) / unit
    total = weights.sum()

    def offset_of(point: Array) -> Array:
        return point[1:] if offsets else np.zeros(1)

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        slope = np.exp(point[0])
        odds = slope * standard + offset_of(point)
        loss = (weights @ (np.logaddexp(0, odds) - targets * odds)).sum() - point[0]
        residuals = weights[:, None] * (expit(odds) - targets)
        by_offset = residuals.sum(axis=0).reshape(offsets, -1).sum(axis=1) if offsets else []
        return loss / total, np.append(slope * (residuals * standard).sum() - 1, by_offset) / total

    log_range = LOG_SLOPE_RANGE if varies else 0.0
    bounds = [(-log_range, log_range)] + [(-np.inf, np.inf)] * offsets
    result = minimize(loss_and_gradient, np.zeros(1 + offsets), jac=True, bounds=bounds, options=ACCURACY)
    slope = float(np.exp(result.x[0])) / unit
    return _Sigmoid(slope, offset_of(result.x) - slope * centre, result.fun * total)
