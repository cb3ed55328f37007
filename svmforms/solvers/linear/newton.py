"""Newton's method on the primal, with each kink of the loss rounded over a band that follows the multipliers.

It is the augmented Lagrangian method (Rockafellar, 1976). Adding ½·smoothing·(β − centre)² to the dual makes β a
function of the residual, β = clip((residual + smoothing·centre)/(ridge + smoothing)), and the primal piecewise
quadratic. Once Newton's steps have nearly solved that, β becomes the next centre. A loss with no kinks needs no
smoothing, and then this is the finite Newton method of Keerthi and DeCoste (2005).

Only the rows inside their band have any curvature, and few come or go in a step, so the Hessian is cheap to keep.
"""

import math
import os
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ..._util.arrays import Array
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import compiled, compiled_part
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...kernels.compiled.rows import Rows, add_row, matrix_times
from ..base import Solver, Stalled, Task
from ..normal_matrix import MOST_FEATURES, normal_matrix
from ..standard import solve_boxes
from .iterate import Iterate

MOST_STEPS = 500  # fifty is usual
NARROWER = float(os.environ.get("NA", 0.3))  # the band's factor after a round that was easy
EASY = int(os.environ.get("EA", 5))  # steps in such a round
FIRST = float(os.environ.get("FI", 1))
NARROWEST = 1e-9  # of the scores' scale. Below it, β = residual/smoothing would have too few digits
ROUND_ERROR = 0.5  # a round ends once its squared gradient is this share of Σ smoothing·(β − centre)²
INTERCEPT_RIDGE = 1e-9  # of the curvature that one row could give b, in case none is inside its band
LINE_ACCURACY = 0.01  # of the slope at the start of a line
MOST_LINE_STEPS = 60

# The cost model.
USUAL_STEPS = {True: 45, False: 7}  # by whether the loss has kinks
USUAL_HESSIANS = 2  # the updates come to this many whole ones
STEP_NANOSECONDS = 40_000  # for a step's share of Python
PIECE_NANOSECONDS = 6.0  # for each piece in a step
ENTRY_NANOSECONDS = 0.2  # for each stored feature in a step
FLOPS_IN_A_NANOSECOND = 60


@dataclass
class Newton(Solver):
    """A semismooth Newton method on the primal, for many rows of up to a few thousand explicit features."""

    polish_within = (400, 128)  # then the polish takes less than the solve did

    def takes(self, task: Task) -> bool:
        features = task.samples.gram.features
        return task.form is not None and features is not None and features.shape[1] <= MOST_FEATURES

    def cost(self, task: Task) -> float:
        features = task.samples.gram.features
        n, p = features.shape
        has_kinks = not (isinstance(task.form, BoxDual) and task.form.pieces.ridge.all())
        step = STEP_NANOSECONDS + PIECE_NANOSECONDS * n + ENTRY_NANOSECONDS * features.size
        step += p**3 / 3 / FLOPS_IN_A_NANOSECOND
        return USUAL_STEPS[has_kinks] * step + USUAL_HESSIANS * features.size * p / FLOPS_IN_A_NANOSECOND

    def solve(self, task: Task) -> Candidate:
        rows = Rows.of(task.samples.gram.features)
        try:
            return solve_boxes(task, lambda *arguments: _solve(rows, *arguments), task.start, task.tol)
        except Stalled as stall:
            return stall.candidate


@np.errstate(all="ignore")
def _solve(rows: Rows, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
    """Rounds of Newton's steps, each from a new centre, with a band that narrows for as long as they are easy."""
    primal = _SmoothedPrimal(rows, box, start)
    band = FIRST * box.score_scale * min(1.0, primal.relative_gap() ** 0.5)
    steps = 0
    while steps < MOST_STEPS and seconds_left():
        primal.recentre(max(band, NARROWEST * box.score_scale))
        first = steps
        while steps < MOST_STEPS and seconds_left() and (steps == first or not primal.round_is_solved()):
            checkpoint()
            steps += 1
            if not primal.step():
                raise Stalled(primal.point.candidate())
            if primal.mismatch() / 2 <= accuracy * primal.point.scale() and primal.relative_gap() <= accuracy:
                if os.environ.get("V"):
                    print("steps", steps)
                return primal.point.candidate()
        if os.environ.get("V"):
            print(steps, band, primal.relative_gap(), np.count_nonzero(primal.curvature))
        band *= NARROWER if steps - first <= EASY else 1
    raise Stalled(primal.point.candidate())


class _SmoothedPrimal:
    """One round's objective in (w, b), at the current point. `summed` is Σβφ and then Σβ."""

    def __init__(self, rows: Rows, box: BoxDual, start: Candidate | None) -> None:
        features = box.gram.features
        pieces = box.pieces
        n, p = features.shape
        self.rows = rows
        self.box = box
        self.point = point = Iterate.at(box, start)
        self.summed = np.append(point.w, point.beta.sum())
        if start is not None and start.w is not None:  # which is nearer than Σβφ, once β has been made feasible
            point.w = start.w.copy()
            point.scores = features @ point.w
        self.mean_square = float(box.gram.diagonal.mean()) or 1.0
        widths = np.minimum(pieces.upper - pieces.lower, box.multiplier_scale)
        self.unit_smoothing = np.where((pieces.ridge > 0) & (widths > 0), 0.0, 1 / np.where(widths > 0, widths, 1))
        self.curvature = np.zeros(n)  # of each row's loss
        self.in_hessian = np.zeros(n)  # the same, as `hessian` has it
        self.hessian = np.zeros((p + 1, p + 1))  # of the loss alone
        self.gradient = np.zeros(p + 1)
        self._find_gradient()

    def recentre(self, band: float) -> None:
        smoothing = band * self.unit_smoothing
        self.smoothing = smoothing
        self.centre = self.point.beta.copy()
        self.rate = 1 / (self.box.pieces.ridge + smoothing)
        self.wanted = (self.point.residuals + smoothing * self.centre) * self.rate  # β, before it is clipped
        self._respond()

    def mismatch(self) -> float:
        """The squared gradient, in which an excess in Σβ counts as the change in w that removing it would make."""
        for_w = self.gradient[:-1]
        return float(for_w @ for_w) + (self.mean_square if self.box.balanced else 1) * float(self.gradient[-1]) ** 2

    def relative_gap(self) -> float:
        return self.point.relative_gap(self.mismatch())

    def round_is_solved(self) -> bool:
        """The relative criterion of Solodov and Svaiter (1999), under which inexact rounds converge."""
        move = self.point.beta - self.centre
        return self.mismatch() <= ROUND_ERROR * float((self.smoothing * move) @ move)

    def step(self) -> bool:
        """Go to the minimum along Newton's direction, and say whether there was one."""
        box = self.box
        point = self.point
        direction = self._direction()
        if direction is None:
            return False
        for_w = direction[:-1]
        for_b = float(direction[-1])
        change = matrix_times(box.gram.features, for_w)
        bend = float(for_w @ for_w) + box.penalises_b * for_b**2
        slope = float(self.gradient @ direction)
        moves = box.by_piece(change + for_b)
        t = _line_search(slope, bend, moves, self.wanted, self.rate, point.beta, box.pieces.lower, box.pieces.upper)
        point.w += t * for_w
        point.b += t * for_b
        point.scores += t * change
        self._respond()
        return math.isfinite(t)

    def _respond(self) -> None:
        pieces = self.box.pieces
        limits = pieces.lower, pieces.upper
        _respond(self.rows, pieces.row, self.wanted, self.rate, *limits, self.point.beta, self.summed, self.curvature)
        self._find_gradient()

    def _find_gradient(self) -> None:
        box = self.box
        np.subtract(self.point.w, self.summed[:-1], out=self.gradient[:-1])
        if box.balanced or box.penalises_b:
            self.gradient[-1] = (box.total if box.balanced else self.point.b) - self.summed[-1]

    def _direction(self) -> Array | None:
        """The Hessian is updated by the rows whose curvature has changed, unless those that have any are fewer."""
        box = self.box
        if np.count_nonzero(self.curvature != self.in_hessian) < np.count_nonzero(self.curvature):
            self.hessian += normal_matrix(box.gram.features, self.curvature - self.in_hessian)
        else:
            self.hessian = normal_matrix(box.gram.features, self.curvature)
        self.in_hessian[:] = self.curvature
        size = len(self.hessian) - (not (box.balanced or box.penalises_b))
        system = self.hessian[:size, :size].copy()
        diagonal = system.reshape(-1)[:: size + 1]
        diagonal[: len(self.point.w)] += 1
        diagonal[len(self.point.w) :] += 1 if box.penalises_b else INTERCEPT_RIDGE * self.rate[0]
        _, solved, failed = linalg.lapack.dposv(system.T, self.gradient[:size], overwrite_a=True)
        direction = np.zeros(len(self.gradient))
        direction[:size] = -solved
        return None if failed else direction


@compiled
def _respond(
    X: Rows,
    row: Array,
    wanted: Array,
    rate: Array,
    lower: Array,
    upper: Array,
    beta: Array,
    summed: Array,
    curvature: Array,
) -> None:
    """β = clip(wanted), with Σβφ and Σβ kept up to date in `summed`, and each row's curvature."""
    curvature[:] = 0
    for j in range(len(beta)):
        clipped = min(max(wanted[j], lower[j]), upper[j])
        if clipped == wanted[j]:
            curvature[row[j]] += rate[j]
        if clipped != beta[j]:
            add_row(summed, clipped - beta[j], X, row[j])
            summed[-1] += clipped - beta[j]
            beta[j] = clipped


@compiled_part
def _along(
    t: float, moves: Array, wanted: Array, rate: Array, beta: Array, lower: Array, upper: Array
) -> tuple[float, float]:
    """How much the loss's slope has risen at t, and its curvature there. f moves by t·`moves`."""
    rise = 0.0
    curvature = 0.0
    for j in range(len(beta)):
        speed = moves[j] * rate[j]
        there = wanted[j] - t * speed
        clipped = min(max(there, lower[j]), upper[j])
        rise += (beta[j] - clipped) * moves[j]
        curvature += speed * moves[j] * (clipped == there)
    return rise, curvature


@compiled
def _line_search(
    slope: float, bend: float, moves: Array, wanted: Array, rate: Array, beta: Array, lower: Array, upper: Array
) -> float:
    """The t at which the slope is about 0, by Newton's method inside a bracket. `wanted` is moved there.

    `slope` is the objective's at t = 0, and `bend` is the curvature of ½‖w‖².
    """
    low = 0.0
    high = np.inf
    t = 1.0
    for _ in range(MOST_LINE_STEPS):
        rise, curvature = _along(t, moves, wanted, rate, beta, lower, upper)
        here = slope + t * bend + rise
        if abs(here) <= LINE_ACCURACY * abs(slope):
            break
        low, high = (t, high) if here < 0 else (low, t)
        guess = t - here / (bend + curvature)
        t = guess if low < guess < high else (low + high) / 2 if high < np.inf else 2 * t
    for j in range(len(beta)):
        wanted[j] -= t * moves[j] * rate[j]
    return t
