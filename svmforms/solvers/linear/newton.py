"""Newton's method on the primal, with each kink of the loss rounded over a band that follows the multipliers.

It is the augmented Lagrangian method (Rockafellar, 1976). Adding ½·smoothing·(β − centre)² to the dual makes β a
function of the residual, β = clip((residual + smoothing·centre)/(ridge + smoothing)), and the primal piecewise
quadratic. Once Newton's steps have nearly solved that, β becomes the next centre. A loss with no kinks needs no
smoothing, and then this is the finite Newton method of Keerthi and DeCoste (2005).

Only the rows inside their band have any curvature, and few come or go in a step, so the Hessian is cheap to keep.
"""

from dataclasses import dataclass

import numpy as np

from ..._util.interrupts import checkpoint, seconds_left
from ...core.box import BoxDual
from ...core.candidate import Candidate
from ...kernels.compiled.rows import Rows, reading_nanoseconds
from ..base import QUICK_POLISH, Solver, Stalled, Task
from ..normal_matrix import MOST_FEATURES
from ..standard import solve_boxes
from .smoothed import SmoothedPrimal

MOST_STEPS = 500  # fifty is usual
SPARE_STEPS = 3  # after the gap is reached, so that w is Σβφ to the same accuracy, and not only to its root
NARROWER = 0.2  # the band's factor after a round that was easy
EASY = 5  # steps in such a round
NARROWEST = 1e-9  # of the scores' scale. Below it, β = residual/smoothing would have too few digits
KEPT_WITHIN = 1.5  # bands from its kink: a piece that is further away is set aside until the rest are solved
WARIER = 4.0  # the factor on that, each time that one proves to have been needed

# The cost model.
USUAL_STEPS = {True: 45, False: 7}  # by whether the loss has kinks
USUAL_HESSIANS = 2  # the updates come to this many whole ones
USUAL_PASSES = 10  # and the steps to this many passes over all the rows
STEP_NANOSECONDS = 20_000  # for a step's share of Python
ROW_NANOSECONDS = 10.0  # for each row in a pass
FLOPS_IN_A_NANOSECOND = 60


@dataclass
class Newton(Solver):
    """A semismooth Newton method on the primal, for many rows of up to a few thousand explicit features."""

    polish_within = QUICK_POLISH

    def takes(self, task: Task) -> bool:
        features = task.samples.gram.features
        return task.form is not None and features is not None and features.shape[1] <= MOST_FEATURES

    def cost(self, task: Task) -> float:
        features = task.samples.gram.features
        n, p = features.shape
        has_kinks = not (isinstance(task.form, BoxDual) and task.form.has_ridge)
        steps = USUAL_STEPS[has_kinks] * (STEP_NANOSECONDS + p**3 / 3 / FLOPS_IN_A_NANOSECOND)
        passes = USUAL_PASSES * n * (ROW_NANOSECONDS + reading_nanoseconds(features))
        return steps + passes + USUAL_HESSIANS * features.size * p / FLOPS_IN_A_NANOSECOND

    def solve(self, task: Task) -> Candidate:
        rows = Rows.of(task.samples.gram.features)
        try:
            return solve_boxes(task, lambda *arguments: _solve(rows, *arguments), task.start, task.tol)
        except Stalled as stall:
            return stall.candidate


@np.errstate(all="ignore")
def _solve(rows: Rows, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
    """Rounds of Newton's steps, each from a new centre, with a band that narrows for as long as they are easy."""
    primal = SmoothedPrimal(rows, box, start)
    band = box.score_scale * min(1.0, primal.relative_gap() ** 0.5)
    reach = np.inf  # the distance from its kink within which a piece is kept
    kept_within = KEPT_WITHIN
    spare_steps = SPARE_STEPS
    steps = 0
    while True:
        band = max(band, NARROWEST * box.score_scale)
        primal.recentre(band, reach)
        first = steps
        while True:
            checkpoint()
            steps += 1
            progress = primal.step() if steps < MOST_STEPS and seconds_left() else None
            if progress is None:
                primal.restore()
                raise Stalled(primal.point.candidate())
            if progress.gap <= accuracy and progress.mismatch > accuracy**2 and spare_steps:
                spare_steps -= 1
            elif progress.gap <= accuracy or progress.round_is_solved:
                break
        reach = kept_within * band
        band *= NARROWER if steps - first <= EASY else 1
        if progress.gap <= accuracy:
            missed = primal.restore()
            if not missed or primal.relative_gap() <= accuracy:
                return primal.point.candidate()
            band = max(band, min(missed, box.score_scale))
            kept_within *= WARIER
            reach = np.inf
