"""One round of Newton's method: the smoothed primal in (w, b), on the pieces that are near their kinks."""

import math
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._util.arrays import Array
from ..._util.machine import blas_threads, compiled, compiled_in_place, compiled_part, in_parallel
from ..._util.reductions import greatest
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...kernels.compiled.rows import Rows, add_row, reading_nanoseconds, row_dot
from ..normal_matrix import THREADED_FROM, add_normal_matrix
from ..stopping import gap_scale, piece_gap
from .iterate import Iterate

ROUND_ERROR = 0.5  # a round ends once its squared gradient is this share of Σ smoothing·(β − centre)²
INTERCEPT_RIDGE = 1e-9  # of the curvature that one row could give b, in case none is inside its band
LINE_ACCURACY = 0.01  # of the slope at the start of a line
MOST_LINE_STEPS = 60  # three are usual, and bisection would reach the last digit in this many
WORTH_SHRINKING = 0.7  # of the working pieces, at most, are left when the others are set aside


class Working(NamedTuple):
    """The pieces that are being worked on. Those that are set aside keep their β."""

    place: Array  # among all the pieces
    row: Array
    target: Array
    lower: Array
    upper: Array
    ridge: Array
    unit_smoothing: Array  # for a band of 1
    beta: Array
    residual: Array
    held: Array  # 1 if its curvature is in the Hessian, and otherwise 0


class Progress(NamedTuple):
    gap: float  # relative, if the pieces that are set aside are right
    mismatch: float  # the part of that which is ½‖w − Σβφ‖²
    round_is_solved: bool


class SmoothedPrimal:
    """`point` has the current w and b. Its β and scores are those of the last `restore`."""

    working: Working
    settled_value: float  # the part of the dual objective that is not being worked on

    def __init__(self, rows: Rows, box: BoxDual, start: Candidate | None) -> None:
        pieces = box.pieces
        self.rows = rows
        self.row_nanoseconds = reading_nanoseconds(box.gram.features)
        self.box = box
        self.point = point = Iterate.at(box, start)
        self.summed = np.append(point.w, point.beta.sum())  # Σβφ, and then Σβ
        if start is not None and start.w is not None:  # which is nearer than Σβφ, once β has been made feasible
            point.w = start.w.copy()
            point.scores = box.gram.features @ point.w
        mean_square = float(box.gram.diagonal.mean()) or 1.0
        self.excess_weight = mean_square if box.balanced else 1.0  # removing an excess in Σβ moves w that much more
        widths = np.minimum(pieces.upper - pieces.lower, box.multiplier_scale)
        self.unit_smoothing = (pieces.ridge == 0) / np.where(widths > 0, widths, 1)
        self.size = len(self.summed) - (not (box.balanced or box.penalises_b))
        self.hessian = np.zeros((len(self.summed),) * 2)  # of the loss alone
        self.gradient = np.zeros(len(self.summed))
        self.b_ridge = float(box.penalises_b)
        self._work_on_all(np.zeros(len(pieces)))
        self.band = math.nan

    def relative_gap(self) -> float:
        """Of the whole problem, as it was last restored."""
        return self.point.relative_gap(self._find_gradient()[0])

    def recentre(self, band: float, reach: float) -> None:
        """Start a round from the current β, setting aside the pieces that are further than `reach` from moving."""
        if reach < np.inf and 0 < len(kept := _near(self.working, reach)) < WORTH_SHRINKING * len(self.working.row):
            self.point.beta[self.working.place] = self.working.beta
            value = _own_value(self.working)
            self.working = Working(*(values[kept] for values in self.working))
            self.settled_value += value - _own_value(self.working)
        working = self.working
        if not self.box.has_ridge:
            self.hessian *= self.band / band if self.band > 0 else 0
        elif band != self.band and np.count_nonzero(working.unit_smoothing):
            self._clear_hessian()
        self.band = band
        self.smoothing = band * working.unit_smoothing
        self.rate = 1 / (working.ridge + self.smoothing)
        self.centre = working.beta.copy()
        self._respond()

    def restore(self) -> float:
        """Work on all the pieces again. Returns the worst violation among those that were set aside."""
        point = self.point
        pieces = self.box.pieces
        place = self.working.place
        point.beta[place] = self.working.beta
        point.scores = self.box.gram.features @ point.w
        held = np.zeros(len(pieces))
        held[place] = self.working.held
        self._work_on_all(held)
        slopes = self.working.residual - pieces.ridge * point.beta
        violations = np.abs(slopes) * np.where(slopes > 0, point.beta < pieces.upper, point.beta > pieces.lower)
        violations[place] = 0
        return greatest(violations)

    def step(self) -> Progress | None:
        """Go to the minimum along Newton's direction, if there is one."""
        direction = self._direction()
        if direction is None:  # perhaps from the rounding of many updates
            self._clear_hessian()
            self._respond()
            if (direction := self._direction()) is None:
                return None
        working = self.working
        point = self.point
        moves = np.empty(len(working.row))
        nanoseconds = len(moves) * self.row_nanoseconds
        in_parallel(lambda part: _score(self.rows, working.row[part], direction, moves[part]), len(moves), nanoseconds)
        terms = self.smoothing, self.centre, self.rate
        t, point.b = _line_search(working, *terms, moves, direction, self.gradient, point.w, point.b, self.b_ridge)
        if not math.isfinite(t):
            return None
        return self._respond()

    def _work_on_all(self, held: Array) -> None:
        pieces = self.box.pieces
        data = pieces.row, pieces.target, pieces.lower, pieces.upper, pieces.ridge, self.unit_smoothing
        self.working = Working(np.arange(len(pieces)), *data, self.point.beta.copy(), self.point.residuals, held)
        self.settled_value = self.box.constant

    def _respond(self) -> Progress:
        """β follows the residuals. A round is solved by the relative criterion of Solodov and Svaiter (1999)."""
        terms = self.smoothing, self.centre, self.rate
        self.inside, gap, value, proximity = _respond(self.rows, self.working, *terms, self.summed)
        mismatch, norm2 = self._find_gradient()
        scale = gap_scale(self.settled_value + value - norm2 / 2, norm2)
        scale = scale or math.ulp(0)
        return Progress((gap + mismatch / 2) / scale, mismatch / 2 / scale, mismatch <= ROUND_ERROR * proximity)

    def _find_gradient(self) -> tuple[float, float]:
        """Returns its squared length, and ‖w‖² with any penalty on b."""
        box = self.box
        point = self.point
        has_b = box.balanced or box.penalises_b
        self.gradient[-1] = (point.b if box.total is None else box.total) - self.summed[-1] if has_b else 0.0
        return _gradient(point.w, point.b, self.summed, self.gradient, self.excess_weight, self.b_ridge)

    def _clear_hessian(self) -> None:
        self.hessian[:] = 0
        self.working.held[:] = 0

    def _direction(self) -> Array | None:
        """The Hessian is updated by the pieces that have come or gone, unless those that are inside are fewer."""
        working = self.working
        rows, weights, is_afresh = _changes(working.row, self.rate, self.inside, working.held)
        if is_afresh:
            self.hessian[:] = 0
        add_normal_matrix(self.hessian, self.box.gram.features, self.rows, rows, weights)
        p = len(self.point.w)
        system = _system(self.hessian, self.size, self.b_ridge or INTERCEPT_RIDGE * self.rate[0])
        direction = -self.gradient
        with blas_threads() if p >= THREADED_FROM else nullcontext():
            _, direction[: self.size], failed = linalg.lapack.dposv(system.T, direction[: self.size], overwrite_a=True)
        return None if failed else direction


def _own_value(working: Working) -> float:
    """targetᵀβ − ½Σ ridge·β²."""
    return float((working.target - working.ridge * working.beta / 2) @ working.beta)


@compiled
def _near(pieces: Working, reach: float) -> Array:
    """The pieces that are in the Hessian, or can move, or could if their residual changed by `reach`."""
    kept = np.empty(len(pieces.row) + 1, np.int64)
    count = 0
    for j in range(len(pieces.row)):
        beta = pieces.beta[j]
        slope = pieces.residual[j] - pieces.ridge[j] * beta
        kept[count] = j
        may_rise = (beta < pieces.upper[j]) & (slope > -reach)
        may_fall = (beta > pieces.lower[j]) & (slope < reach)
        count += may_rise | may_fall | (pieces.held[j] != 0)
    return kept[:count]


@compiled
def _changes(row: Array, rate: Array, inside: Array, held: Array) -> tuple[Array, Array, bool]:
    """The rows and weights to add to the Hessian, and whether to a Hessian of 0. `held` is brought up to date."""
    changed = 0
    count = 0
    for j in range(len(row)):
        changed += inside[j] != held[j]
        count += inside[j] != 0
    is_afresh = count < changed
    rows = np.empty(len(row) + 1, np.int64)
    weights = np.empty(len(row) + 1)
    count = 0
    for j in range(len(row)):
        change = inside[j] - (0.0 if is_afresh else held[j])
        held[j] = inside[j]
        rows[count] = row[j]
        weights[count] = change * rate[j]
        count += change != 0
    return rows[:count], weights[:count], is_afresh


@compiled
def _system(hessian: Array, size: int, for_b: float) -> Array:
    """The lower triangle of the whole objective's Hessian, in its first `size` rows."""
    system = np.empty((size, size))
    for i in range(size):
        for k in range(i + 1):
            system[i, k] = hessian[i, k]
        system[i, i] += 1.0 if i < len(hessian) - 1 else for_b
    return system


@compiled_in_place
def _gradient(
    w: Array, b: float, summed: Array, gradient: Array, excess_weight: float, b_ridge: float
) -> tuple[float, float]:
    mismatch = excess_weight * gradient[-1] ** 2
    norm2 = b_ridge * b * b
    for k in range(len(w)):
        gradient[k] = w[k] - summed[k]
        mismatch += gradient[k] ** 2
        norm2 += w[k] ** 2
    return mismatch, norm2


@compiled_in_place
def _score(X: Rows, rows: Array, direction: Array, moves: Array) -> None:
    """How fast f changes on these rows, along a direction in w and then b."""
    for k in range(len(rows)):
        moves[k] = row_dot(X, rows[k], direction) + direction[-1]


@compiled
def _respond(
    X: Rows, pieces: Working, smoothing: Array, centre: Array, rate: Array, summed: Array
) -> tuple[Array, float, float, float]:
    """Set β from the residuals, with `summed` kept up to date. Returns what `_clip` finds, after which are inside."""
    n = len(rate)
    inside = np.empty(n)
    change = np.empty(n)
    gap, value, proximity = _clip(pieces, smoothing, centre, rate, inside, change)
    _add_rows(X, pieces.row, change, summed)
    return inside, gap, value, proximity


@compiled_part
def _clip(
    pieces: Working, smoothing: Array, centre: Array, rate: Array, inside: Array, change: Array
) -> tuple[float, float, float]:
    """The pieces' gap, their part of the dual objective, and Σ smoothing·(β − centre)²."""
    _, _, target, lower, upper, ridge, _, beta, residual, _ = pieces
    for j in range(len(rate)):
        wanted = (residual[j] + smoothing[j] * centre[j]) * rate[j]
        clipped = min(max(wanted, lower[j]), upper[j])
        inside[j] = clipped == wanted
        change[j] = clipped - beta[j]
        beta[j] = clipped
    gap = value = proximity = 0.0
    for j in range(len(rate)):
        gap += piece_gap(residual[j] - ridge[j] * beta[j], beta[j], lower[j], upper[j], ridge[j])
        value += beta[j] * (target[j] - ridge[j] * beta[j] / 2)
        proximity += smoothing[j] * (beta[j] - centre[j]) ** 2
    return gap, value, proximity


@compiled_part
def _add_rows(X: Rows, rows: Array, factors: Array, summed: Array) -> None:
    for j in range(len(rows)):
        if factors[j] != 0:
            add_row(summed, factors[j], X, rows[j])
            summed[-1] += factors[j]


@compiled_part
def _along(
    t: float, pieces: Working, smoothing: Array, centre: Array, rate: Array, moves: Array
) -> tuple[float, float]:
    """How much the loss's slope has risen at t, and its curvature there. f moves by t·`moves`."""
    _, _, _, lower, upper, _, _, beta, residual, _ = pieces
    rise = 0.0
    curvature = 0.0
    for j in range(len(beta)):
        wanted = (residual[j] - t * moves[j] + smoothing[j] * centre[j]) * rate[j]
        clipped = min(max(wanted, lower[j]), upper[j])
        rise += (beta[j] - clipped) * moves[j]
        curvature += moves[j] * moves[j] * rate[j] * (clipped == wanted)
    return rise, curvature


@compiled_in_place
def _line_search(
    pieces: Working,
    smoothing: Array,
    centre: Array,
    rate: Array,
    moves: Array,
    direction: Array,
    gradient: Array,
    w: Array,
    b: float,
    b_ridge: float,
) -> tuple[float, float]:
    """The t at which the slope is about 0, by Newton's method inside a bracket, and b there.

    w and the residuals are moved there too.
    """
    slope = gradient[-1] * direction[-1]
    bend = b_ridge * direction[-1] ** 2  # the curvature of the penalty
    for k in range(len(w)):
        slope += gradient[k] * direction[k]
        bend += direction[k] ** 2
    low = 0.0
    high = np.inf
    t = 1.0
    for _ in range(MOST_LINE_STEPS):
        rise, curvature = _along(t, pieces, smoothing, centre, rate, moves)
        here = slope + t * bend + rise
        if abs(here) <= LINE_ACCURACY * abs(slope):
            break
        low, high = (t, high) if here < 0 else (low, t)
        guess = t - here / (bend + curvature)
        t = guess if low < guess < high else (low + high) / 2 if high < np.inf else 2 * t
    residual = pieces.residual
    for j in range(len(moves)):
        residual[j] -= t * moves[j]
    for k in range(len(w)):
        w[k] += t * direction[k]
    return t, b + t * direction[-1]
