"""A convex piecewise linear-quadratic loss as a sum of pieces, each with one multiplier.

Piece j costs the greatest β(target − f[row]) − ½·ridge·β² over β in [lower, upper]. A kink of the loss is a piece with
no ridge, and a quadratic stretch is one whose ridge is 1/curvature. The primal value, the dual bound, the KKT
conditions and the best intercept all follow from that. Throughout, a piece's *residual* is target − f[row].
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .._util.arrays import EPSILON, Array
from .._util.balls import UNDERFLOW, Ball
from .._util.double_double import two_sum
from .._util.machine import compiled_briefly, compiled_part

Real = float | Fraction
LEVEL = 1e-11  # a sum of β within this of its total, relatively, meets it: a million terms can lose that much


class UnitPiece(NamedTuple):
    """The greatest a(r − knot) − ½·ridge·a² over a in [lower, upper], for a row of weight 1."""

    knot: Real
    lower: Real
    upper: Real
    ridge: Real


@dataclass(frozen=True)
class UnitLoss:
    """A row's loss as a function of r, which is −margin for a classifier: `constant` plus the pieces.

    The pieces are listed outwards from a slope of 0, which is the order in which their multipliers fill.
    """

    pieces: tuple[UnitPiece, ...]
    constant: Real = 0

    @classmethod
    def hinge(cls, C: Real) -> "UnitLoss":
        """C·max(0, 1 − margin)."""
        return cls((UnitPiece(-1, 0, C, 0),))

    @classmethod
    def tube(cls, C: Real, epsilon: Real) -> "UnitLoss":
        """C·max(0, |r| − ε), with a piece for each edge even where they meet."""
        return cls((UnitPiece(-epsilon, -C, 0, 0), UnitPiece(epsilon, 0, C, 0)))

    def times(self, factor: Real) -> "UnitLoss":
        """The loss multiplied by a positive number, and rounded."""
        pieces = (
            UnitPiece(
                float(knot) if float(knot) == knot else knot,
                float(lower) * float(factor),
                float(upper) * float(factor),
                ridge / float(factor),
            )
            for knot, lower, upper, ridge in self.pieces
        )
        return UnitLoss(tuple(pieces), self.constant * float(factor))

    def on_rows(self, signs: Array, weights: Array, centres: Array | None = None) -> "Pieces":
        """The pieces of every row, in float64. A regression's r is its target, in `centres`, less f."""
        layers = [_layer(*map(float, piece), signs, weights) for piece in self.pieces]
        target, lower, upper, ridge = layers[0] if len(layers) == 1 else map(np.concatenate, zip(*layers, strict=True))
        row = np.arange(len(target))
        row = row if len(layers) == 1 else row % len(signs)
        error = EPSILON * np.abs(target) if any(float(piece.knot) != piece.knot for piece in self.pieces) else 0.0
        if centres is not None:
            moved = target != 0
            target = target + centres[row]
            error = error + EPSILON * np.abs(target) * moved
        return Pieces(row, target, lower, upper, ridge, error)


@compiled_briefly
def _layer(
    knot: float, lower: float, upper: float, ridge: float, signs: Array, weights: Array
) -> tuple[Array, Array, Array, Array]:
    """One unit piece's target, lower and upper limits and ridge, on each row."""
    layer = np.empty((4, len(signs)))
    for i in range(len(signs)):
        one_end = lower * weights[i] * signs[i]
        other_end = upper * weights[i] * signs[i]
        layer[0, i] = -knot * signs[i]
        layer[1, i] = min(one_end, other_end)
        layer[2, i] = max(one_end, other_end)
        layer[3, i] = ridge / weights[i]
    return layer[0], layer[1], layer[2], layer[3]


@dataclass(frozen=True, eq=False)
class Pieces:
    """An entry for each piece. They come in layers, each of which has one piece for every row, in order."""

    row: Array
    target: Array
    lower: Array
    upper: Array
    ridge: Array
    target_error: Array | float = 0.0  # how far rounding may have moved a target

    def __len__(self) -> int:
        return len(self.row)

    def with_origin(self, ridge: float) -> "Pieces":
        """These, and last a piece for the point φ = 0, where f is b. It has no limits, so it takes up any Σβ.

        With no ridge it holds b at 0, and with a ridge of 1 it costs ½b². Its row is −1.
        """
        extra = (-1, 0.0, -np.inf, np.inf, ridge)
        return Pieces(*map(np.append, (self.row, self.target, self.lower, self.upper, self.ridge), extra))

    def split(self, coef: Array) -> Array:
        """Share each row's coefficient among its pieces, at the least cost. The first takes any that is left over."""
        beta = np.zeros(len(self))
        left = coef
        for start in range(0, len(self), len(coef)):
            layer = slice(start, start + len(coef))
            beta[layer] = np.clip(left, self.lower[layer], self.upper[layer])
            left = left - beta[layer]
        beta[: len(coef)] += left
        return beta

    def cost(self, residuals: Array, error: Array, rounding: float) -> Ball:
        """The sum of the pieces' costs, for any residuals within `error` of these.

        `rounding` is the relative error of the boxes and ridges.
        """
        return Ball(*cost_bounds(residuals, error, self.lower, self.upper, self.ridge, rounding))

    def best_intercepts(self, residuals: Array, total: float) -> tuple[float, float]:
        """The least and greatest b that minimise total·b plus the pieces' cost, when b is taken from the residuals."""
        corners = corners_of(residuals, self.lower, self.upper, self.ridge)
        corners.sort()
        return intercept_range(corners, residuals, self.lower, self.upper, self.ridge, total)

    def make_feasible(self, beta: Array, total: float | None) -> Array:
        """A β nearby that lies in the boxes and sums to `total`. Pieces on a bound stay there if others can move."""
        beta = np.minimum(np.maximum(beta, self.lower), self.upper)
        if total is not None:
            move_to_total(beta, self.lower, self.upper, total)
        return beta

    def worst_kkt(self, beta: Array, residuals: Array) -> tuple[int, float]:
        """The row that breaks its KKT condition most, and by how much.

        A piece whose residual exceeds ridge·β should have its greatest β, and one that falls short its least. The
        measure is the smaller of that difference and the distance to that bound, relative to the largest β.
        """
        piece, violation = worst_piece(beta, residuals, self.lower, self.upper, self.ridge)
        return int(self.row[piece]), violation


def quantile(values: Array, weights: Array, mass: float) -> tuple[float, float]:
    """The interval of levels that have this much of the weight below them."""
    zeros = np.zeros(len(values))
    return intercept_range(np.sort(values), values, -weights, zeros, zeros, -mass)


def middle(low: float, high: float) -> float:
    """The middle of an interval, or its finite end."""
    if math.isinf(low) or math.isinf(high):
        return min(low, high, key=abs) if math.isfinite(low) or math.isfinite(high) else 0.0
    return (low + high) / 2


@compiled_part
def _best_response(residual: float, lower: float, upper: float, ridge: float) -> float:
    """The β at which a piece's cost is reached."""
    if ridge > 0:
        return min(max(residual / ridge, lower), upper)
    return upper if residual > 0 else lower


@compiled_briefly
def cost_bounds(
    residuals: Array, error: Array, lower: Array, upper: Array, ridge: Array, rounding: float
) -> tuple[float, float]:
    """A cost is convex and its slope is β, so across an interval it moves by at most the steeper end's slope."""
    total = 0.0
    lost = 0.0
    radius = 0.0
    for j in range(len(residuals)):
        residual = residuals[j]
        leeway = error[j] + EPSILON * (abs(residual) + error[j])
        beta = _best_response(residual, lower[j], upper[j], ridge[j])
        least = _best_response(residual - leeway, lower[j], upper[j], ridge[j])
        greatest = _best_response(residual + leeway, lower[j], upper[j], ridge[j])
        steepest = max(abs(least), abs(greatest))
        total, lost_here = two_sum(total, beta * (residual - ridge[j] * beta / 2))
        lost += lost_here
        size = abs(residual) + ridge[j] * steepest
        radius += steepest * (leeway + (rounding + 2 * EPSILON) * size) + UNDERFLOW * (steepest > 0 and size > 0)
        if not leeway < np.inf:
            radius = np.inf
    total += lost
    return total, (radius + EPSILON * abs(total)) * (1 + (len(residuals) + 10) * EPSILON) ** 2


@compiled_briefly
def corners_of(residuals: Array, lower: Array, upper: Array, ridge: Array) -> Array:
    """The intercepts at which a piece's β meets a bound. There is always one, though it may be no corner."""
    corners = np.empty(2 * len(residuals) + 1)
    corners[0] = residuals[0]
    count = 1
    for j in range(len(residuals)):
        for end in (lower[j], upper[j]):
            corners[count] = residuals[j] - ridge[j] * end if ridge[j] > 0 else residuals[j]
            count += abs(corners[count]) < np.inf and (ridge[j] > 0 or end == upper[j])
    return corners[:count]


@compiled_part
def _surplus(b: float, way: float, residuals: Array, lower: Array, upper: Array, ridge: Array, total: float) -> float:
    """Σβ − total at this intercept, times `way`, and 0 if that is only rounding. A piece at its kink makes it least."""
    surplus = -total
    size = abs(total)
    for j in range(len(residuals)):
        at_kink = way * 1e300 if way * (residuals[j] - b) > 0 else -way * 1e300
        beta = min(max((residuals[j] - b) / ridge[j] if ridge[j] > 0 else at_kink, lower[j]), upper[j])
        surplus += beta
        size += abs(beta)
    return way * surplus if abs(surplus) > LEVEL * size else 0.0


@compiled_briefly
def intercept_range(
    corners: Array, residuals: Array, lower: Array, upper: Array, ridge: Array, total: float
) -> tuple[float, float]:
    """Σβ falls as b rises, linearly between the sorted corners. Each end is found by bisection, from its side."""
    ends = np.empty(2)
    for side, way in enumerate((1.0, -1.0)):
        ordered = corners[:: int(way)]
        before = -1  # the last corner that is known to leave a surplus
        after = len(ordered)  # the first that is known not to
        while after - before > 1:
            halfway = (before + after) // 2
            if _surplus(ordered[halfway], way, residuals, lower, upper, ridge, total) > 0:
                before = halfway
            else:
                after = halfway
        start = ordered[before] if before >= 0 else -way * np.inf
        stop = ordered[after] if after < len(ordered) else way * np.inf

        # Between those two, Σβ − total = level − slope·b.
        inside = (start + stop) / 2
        level = -total
        slope = 0.0
        for j in range(len(residuals)):
            wanted = (residuals[j] - inside) / ridge[j]
            if wanted >= upper[j] and upper[j] < np.inf:
                level += upper[j]
            elif wanted <= lower[j] and lower[j] > -np.inf:
                level += lower[j]
            elif ridge[j] > 0:
                level += residuals[j] / ridge[j]
                slope += 1 / ridge[j]
        if slope > 0:
            ends[side] = way * min(max(way * level / slope, way * start), way * stop)
        elif before < 0 and _surplus(-way * 1e300, way, residuals, lower, upper, ridge, total) <= 0:
            ends[side] = start
        else:
            ends[side] = stop
    return min(ends[0], ends[1]), max(ends[0], ends[1])


@compiled_briefly
def move_to_total(beta: Array, lower: Array, upper: Array, total: float) -> None:
    """Move the free pieces in proportion to their size, then any that is not 0, and then the rest one by one."""
    for stage in range(3):
        excess = -total
        lost = 0.0
        size = 0.0
        for j in range(len(beta)):
            excess, rounding = two_sum(excess, beta[j])
            lost += rounding
            size += abs(beta[j])
        excess += lost
        if abs(excess) <= EPSILON / 2 * size:
            return
        movable = np.empty(len(beta))
        available = 0.0
        for j in range(len(beta)):
            room = beta[j] - lower[j] if excess > 0 else upper[j] - beta[j]
            if stage == 2:
                movable[j] = min(room, max(0.0, abs(excess) - available))
            else:
                movable[j] = min(room, abs(beta[j])) if stage == 1 or lower[j] < beta[j] < upper[j] else 0.0
            available += movable[j]
        if available >= abs(excess) or (stage > 0 and available > 0):
            share = math.copysign(min(1.0, abs(excess) / available), excess)
            for j in range(len(beta)):
                beta[j] = min(max(beta[j] - share * movable[j], lower[j]), upper[j])
            if available >= abs(excess):
                return


@compiled_briefly
def worst_piece(beta: Array, residuals: Array, lower: Array, upper: Array, ridge: Array) -> tuple[int, float]:
    largest = 0.0
    for j in range(len(beta)):
        largest = max(largest, abs(beta[j]))
    worst = 0
    violation = 0.0
    for j in range(len(beta)):
        difference = residuals[j] - ridge[j] * beta[j]
        room = upper[j] - beta[j] if difference > 0 else beta[j] - lower[j]
        here = min(abs(difference), abs(room) / (largest if largest > 0 else 1.0))
        if here > violation:
            worst = j
            violation = here
    return worst, violation


@compiled_briefly
def shortfalls(residuals: Array, error: Array, target: Array, ridge: Array, limits: Array) -> Array:
    """For each limit, the largest share below it by which a score may fall short of a kink's target."""
    largest = np.zeros(len(limits))
    for j in range(len(residuals)):
        if ridge[j] == 0 and target[j] != 0:
            share = residuals[j] / target[j] + error[j] / abs(target[j])
            for k in range(len(limits)):
                if largest[k] < share <= limits[k]:
                    largest[k] = share
    return largest
