"""From multipliers that are feasible but for rounding, to a bound that holds for exactly feasible ones."""

import numpy as np

from .._util.arrays import EPSILON, Array
from .._util.balls import Ball, rounding_of, upper_end
from .._util.machine import compiled_briefly
from ..core.box import BoxDual


def feasible_terms(
    box: BoxDual, beta: Array, total: Ball, with_targets: Ball, rounding: float, added_exactly: bool = False
) -> tuple[float, Ball, Ball]:
    """For some exactly feasible β′: its drift from β, targetᵀβ′ − ½Σ ridge·β′², and Σβ′.

    β lies in the rounded boxes, and `total` and `with_targets` are Σβ and targetᵀβ. The drift bounds Σ|β′ − θβ|, for
    some θ between 1 − `rounding` and 1. Where the true boxes hold 0 and the equality is homogeneous, θβ lies in them.
    Elsewhere each entry may have to move by its rounding. Any excess in the sum can be taken from wherever there is
    room. Adding up a row's pieces is rounded too, unless they are `added_exactly`.
    """
    pieces = box.pieces
    excess = 0.0 if box.total is None else upper_end(abs(total - box.total))
    share = 0.0 if box.holds_zero else 2 * rounding
    if box.layered and not added_exactly:
        share += 2 * rounding_of(len(beta) // len(box.gram))
    drift, ridge_cost, radius = repair_bounds(beta, pieces.target, pieces.ridge, excess, share, rounding)
    if isinstance(pieces.target_error, np.ndarray):
        radius += 2 * float(np.abs(beta) @ pieces.target_error)
    scaling = Ball(1, rounding)
    return drift, with_targets * scaling - Ball(ridge_cost, radius), total * scaling + Ball(0, drift)


@compiled_briefly
def repair_bounds(
    beta: Array, target: Array, ridge: Array, excess: float, share: float, rounding: float
) -> tuple[float, float, float]:
    """The drift, ½Σ ridge·β², and a radius for that which also covers what the drift does to the linear term.

    The drift is the `excess` in Σβ, and this `share` of each entry.
    """
    size = 0.0
    ridge_cost = 0.0
    steepest = 0.0
    most_ridge = 0.0
    for j in range(len(beta)):
        slope = ridge[j] * abs(beta[j])
        size += abs(beta[j])
        ridge_cost += slope * abs(beta[j]) / 2
        steepest = max(steepest, abs(target[j]) + slope)
        most_ridge = max(most_ridge, ridge[j])
    drift = (excess + share * size if share else excess) * (1 + rounding_of(len(beta) + 2))
    radius = drift * (steepest + drift * most_ridge) * (1 + rounding + 4 * EPSILON) if drift else 0.0
    return drift, ridge_cost, radius + ridge_cost * (3 * rounding + rounding_of(len(beta) + 8))


@compiled_briefly
def distance_moved(beta: Array, feasible: Array) -> tuple[float, float, float]:
    """Σ|feasible − β|, the largest such move over the largest |β|, and that |β| times the number that are not 0."""
    moved = 0.0
    longest = 0.0
    size = 0.0
    count = 0
    for j in range(len(beta)):
        move = abs(feasible[j] - beta[j])
        moved += move
        longest = max(longest, move)
        size = max(size, abs(beta[j]))
        count += beta[j] != 0
    return moved, longest / (size or moved) if moved > 0 else moved, size * count
