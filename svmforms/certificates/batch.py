"""The judge of a batch: the box judge's first bounds, from the same parts, for every problem in one compiled call.

It has none of that judge's further means. A problem that it does not certify is solved again by itself.
"""

import math
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, UNIT_ROUNDOFF, Array
from .._util.balls import UNDERFLOW, compensated_dot
from .._util.machine import compiled
from ..core.batch import Batch
from ..core.pieces import corners_of, cost_bounds, intercept_range, worst_piece
from ..core.samples import SETTING_ROUNDING
from ..kernels.compiled.stored import RUN, add_rows
from ..kernels.rounding import sum_error
from .certificate import Certificate
from .multipliers import repair_bounds
from .rounding import kernel_sum_bounds, widening

OUTWARDS = 4 * EPSILON  # of its terms' sizes: more than the few sums that make a bound can lose
SETTLED_W = 1e-2  # a relative error in w beyond this calls for the box judge, which knows the case of w = 0


class BatchVerdict(NamedTuple):
    """For each problem, its certificate, or None if it is not optimal, and its b. For each piece, w·φ at its row."""

    certificates: list[Certificate | None]
    intercepts: Array
    scores: Array


def judge_batch(batch: Batch, beta: Array, input_rows: Array, tol: float) -> BatchVerdict:
    """`input_rows` name the rows of K. β is first put inside its boxes, in place."""
    pieces = batch.pieces
    boxes = pieces.target, pieces.lower, pieces.upper, pieces.ridge
    rounding = batch.rounding
    np.clip(beta, pieces.lower, pieces.upper, out=beta)
    matrix = batch.K, rounding.sizes, rounding.relatives
    bounds, worst, scores = _bound_each(*matrix, batch.starts, pieces.row, beta, *boxes)
    certificates = [
        Certificate(high, low, gap, 0.0, kkt, row, tol, w_error) if gap <= tol and w_error <= SETTLED_W else None
        for (_, high, low, gap, kkt, w_error), row in zip(bounds.tolist(), input_rows[worst].tolist(), strict=True)
    ]
    return BatchVerdict(certificates, bounds[:, 0], scores)


@compiled
def _bound_each(
    K: Array,
    sizes: Array,
    relative: Array,
    starts: Array,
    row: Array,
    beta: Array,
    target: Array,
    lower: Array,
    upper: Array,
    ridge: Array,
) -> tuple[Array, Array, Array]:
    """Each problem's b, two bounds, gap, KKT residual and error in w; the rows of those residuals; and the scores."""
    scores = np.zeros(len(row))
    bounds = np.empty((len(starts) - 1, 6))
    worst = np.empty(len(bounds), np.int64)
    for problem in range(len(bounds)):
        own = slice(starts[problem], starts[problem + 1])
        rows = row[own]
        coef = beta[own]
        box = lower[own], upper[own], ridge[own]
        lengths = _picked(sizes, rows)

        add_rows(K, rows, rows, coef, scores[own])
        error = sum_error(lengths, _picked(relative, rows), coef, (RUN + 3) * UNIT_ROUNDOFF)
        error, norm2, norm2_radius, _ = kernel_sum_bounds(coef, scores[own], error, lengths, 0.0)
        most_norm2 = norm2 + norm2_radius

        # The primal bound, ½‖w‖² + cost, at the middle of the best intercepts.
        longest = 0.0
        residuals = np.empty(len(rows))
        for k in range(len(rows)):
            residuals[k] = target[own][k] - scores[own][k]
            longest = max(longest, lengths[k])
        corners = corners_of(residuals, *box)
        corners.sort()
        least_b, greatest_b = intercept_range(corners, residuals, *box, 0.0)
        b = (least_b + greatest_b) / 2
        for k in range(len(rows)):
            error[k] += EPSILON * (abs(b) + abs(residuals[k]))
            residuals[k] -= b
        cost, cost_radius = cost_bounds(residuals, error, *box, SETTING_ROUNDING)
        high = most_norm2 / 2 + cost + cost_radius
        high += OUTWARDS * (abs(norm2) + norm2_radius + abs(cost) + cost_radius) + UNDERFLOW

        # The dual bound, targetᵀβ − ½Σ ridge·β² − ½‖Σβφ‖², at an exactly feasible β nearby.
        total, total_radius = compensated_dot(coef, np.ones(len(rows)))
        linear, linear_radius = compensated_dot(coef, target[own])
        excess = (abs(total) + total_radius) * (1 + EPSILON)
        drift, ridge_cost, radius = repair_bounds(coef, target[own], ridge[own], excess, 0.0, SETTING_ROUNDING)
        radius += (abs(linear) + linear_radius) * SETTING_ROUNDING + linear_radius
        radius += widening(most_norm2 * (1 + EPSILON), drift * longest * (1 + EPSILON)) / 2
        low = linear - ridge_cost - most_norm2 / 2 - radius
        low -= OUTWARDS * (abs(linear) + ridge_cost + abs(norm2) + norm2_radius + radius) + UNDERFLOW

        piece, kkt = worst_piece(coef, residuals, *box)
        least_norm2 = norm2 - norm2_radius
        w_error = math.sqrt(2 * (high - low) / least_norm2) * (1 + OUTWARDS) if least_norm2 > 0 else np.inf
        for column, value in enumerate((b, high, low, (high - low) / max(abs(high), abs(low)), kkt, w_error)):
            bounds[problem, column] = value
        worst[problem] = rows[piece]
    return bounds, worst, scores


@compiled
def _picked(values: Array, rows: Array) -> Array:
    picked = np.empty(len(rows))
    for k in range(len(rows)):
        picked[k] = values[rows[k]]
    return picked
