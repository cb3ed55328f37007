"""Dual coordinate descent (Hsieh and others, 2008), with the equality Σβ = total in an augmented Lagrangian.

A step optimises one multiplier exactly, and costs two readings of its row. The intercept is the equality's multiplier:
within a pass it is b₀ + stiffness·(Σβ − total), and each pass's last b is the next one's b₀.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.interrupts import checkpoint, seconds_left
from ..._util.machine import compiled, compiled_part
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...kernels.compiled.rows import Rows, add_row, prefetch_row, reading_nanoseconds, row_dot
from ..base import QUICK_POLISH, Solver, Stalled, Task
from ..standard import solve_boxes
from ..stopping import piece_gap
from .iterate import Iterate

STIFFNESS = 0.02  # of the mean Kᵢᵢ: more shortens every step, and less leaves Σβ to wander
OVERSHOOT = 1.3  # any factor below 2 still descends, and this one takes about a tenth fewer passes than 1
SETTLED = 0.4  # of the last pass's worst violation: a piece that is pressed against its bound by more is dropped
AHEAD = 4  # rows are asked of the memory this many steps before they are needed
MOST_PASSES = 20_000  # in whole passes' worth of work. Well-conditioned problems take twenty
USUAL_PASSES = 25  # the same, for the cost model
STEP_NANOSECONDS = 40.0  # for a step, beside reading its row
PASS_NANOSECONDS = 8000.0  # for a pass's share of Python
TREND = 3  # passes over which the gap's rate of fall is measured
ROUNDING = 64 * EPSILON  # of the scores' scale: a violation below this is rounding


@dataclass
class Coordinate(Solver):
    """Dual coordinate descent, for explicit features. It is quickest on sparse, wide data such as text.

    Parameters
    ----------
    patience : it gives up once its rate of progress shows that the rest would take more nanoseconds than this.
    """

    patience: float = math.inf

    polish_within = QUICK_POLISH

    def takes(self, task: Task) -> bool:
        return task.form is not None and task.samples.gram.features is not None

    def cost(self, task: Task) -> float:
        features = task.samples.gram.features
        step = STEP_NANOSECONDS + reading_nanoseconds(features)
        return USUAL_PASSES * (PASS_NANOSECONDS + features.shape[0] * step)

    def solve(self, task: Task) -> Candidate:
        try:
            return self.descend(task)
        except Stalled as stall:
            return stall.candidate

    def descend(self, task: Task) -> Candidate:
        """`solve`, but raising `Stalled` if it gives up."""
        rows = Rows.of(task.samples.gram.features)
        return solve_boxes(task, lambda *arguments: _descend(rows, self.patience, *arguments), task.start, task.tol)


def _descend(rows: Rows, patience: float, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
    """Pass over the pieces that have not settled until their gap is small, then check all of them, and so on."""
    gram = box.gram
    pieces = box.pieces
    point = Iterate.at(box, start)
    mean_square = float(gram.diagonal.mean()) or 1.0
    stiffness = STIFFNESS * mean_square if box.balanced else float(box.penalises_b)
    problem = pieces.row, pieces.target, pieces.lower, pieces.upper, pieces.ridge, gram.diagonal
    step_cost = STEP_NANOSECONDS + reading_nanoseconds(gram.features)
    active = np.arange(len(pieces))
    violation = math.inf
    gaps: list[float] = []
    steps = 0.0  # with Python's share counted as steps too
    while True:
        checkpoint()
        if box.balanced:
            point.b += stiffness * (point.beta.sum() - box.total)
        kept, gap, violation, point.b = _one_pass(
            rows, *problem, active, point.beta, point.w, point.b, stiffness, SETTLED * violation, len(gaps)
        )
        steps += len(active) + PASS_NANOSECONDS / step_cost
        active = active[:kept]
        gaps.append(gap)
        allowed = accuracy * point.scale()
        time_to_go = _passes_to_go(gaps, allowed) * (PASS_NANOSECONDS + kept * step_cost)
        gives_up = time_to_go > patience or steps * step_cost > patience or not seconds_left()
        gives_up |= steps > MOST_PASSES * (len(pieces) + PASS_NANOSECONDS / step_cost)
        is_still = not violation > ROUNDING * box.score_scale
        if not (gap <= allowed or is_still or gives_up):
            continue

        point.scores = gram.features @ point.w
        excess = point.beta.sum() - box.total if box.balanced else 0.0
        if point.relative_gap(mean_square * excess**2) <= accuracy:
            return point.candidate()
        if gives_up or (is_still and len(active) == len(pieces)):
            raise Stalled(point.candidate())
        slopes = point.residuals - pieces.ridge * point.beta
        is_settled = np.where(slopes > 0, point.beta >= pieces.upper, point.beta <= pieces.lower)
        active = (~is_settled | (np.abs(slopes) <= violation) | is_still).nonzero()[0]
        violation = math.inf


def _passes_to_go(gaps: list[float], allowed: float) -> float:
    """At the rate of the last few. It is 0 while there are too few to tell, and while the gap rises."""
    if len(gaps) <= 2 * TREND or not 0 < allowed < gaps[-1] < gaps[-1 - TREND]:
        return 0.0
    return TREND * math.log(gaps[-1] / allowed) / math.log(gaps[-1 - TREND] / gaps[-1])


@compiled_part
def _shuffle(order: Array, seed: int) -> None:
    """Fisher and Yates's shuffle, from a linear congruential generator whose high bits are scaled to each range."""
    state = np.uint64(seed)
    for k in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's constants
        other = ((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32)
        order[k], order[other] = order[other], order[k]


@compiled
def _one_pass(
    X: Rows,
    row: Array,
    target: Array,
    lower: Array,
    upper: Array,
    ridge: Array,
    diagonal: Array,
    active: Array,
    beta: Array,
    w: Array,
    b: float,
    stiffness: float,
    settled: float,
    seed: int,
) -> tuple[int, float, float, float]:
    """One step for each active piece, in random order. Those pressed against a bound by over `settled` are dropped.

    Returns how many are kept, at the front of `active`; the gap and the worst violation that the steps saw; and b.
    """
    _shuffle(active, seed)
    kept = 0
    gap = 0.0
    violation = 0.0
    for place in range(len(active)):
        prefetch_row(X, row[active[min(place + AHEAD, len(active) - 1)]])
        j = active[place]
        i = row[j]
        slope = target[j] - row_dot(X, i, w) - b - ridge[j] * beta[j]
        can_move = beta[j] < upper[j] if slope > 0 else beta[j] > lower[j]
        if can_move or abs(slope) <= settled:
            active[kept] = j
            kept += 1
        if can_move and slope != 0:
            gap += piece_gap(slope, beta[j], lower[j], upper[j], ridge[j])
            violation = max(violation, abs(slope))
            moved = min(max(beta[j] + OVERSHOOT * slope / (diagonal[i] + ridge[j] + stiffness), lower[j]), upper[j])
            add_row(w, moved - beta[j], X, i)
            b += stiffness * (moved - beta[j])
            beta[j] = moved
    return kept, gap, violation, b
