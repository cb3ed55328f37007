"""Projected gradient ascent on the dual: step uphill, then return to the nearest feasible point.

It is here to be read and raced. Its steps grow with the kernel matrix's condition number, so "auto" never picks it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.optimize import brentq

from .._util.arrays import EPSILON, Array
from .._util.interrupts import seconds_left
from .._util.parameters import require_whole
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.samples import DENSE_ROWS
from ..errors import InputError
from .base import Solver, Stalled, Task
from .standard import solve_standard

MOST_STEPS = 10**9
LONGEST_STEP = 1e3  # times the size of the box, for a kernel with no curvature: enough to reach its far side
TIGHTENING = 4  # of the KKT tolerance, each time that the certificate says no


@dataclass
class HillClimbing(Solver):
    """Projected gradient ascent: β ← the nearest feasible point to β + (target − Kβ)/‖K‖.

    Parameters
    ----------
    steps : the most steps in the whole solve. Each takes one product with the kernel matrix, which is held whole.
    """

    steps: int = 20_000

    @property
    def name(self) -> str:
        return "hill-climbing"

    def validate(self) -> None:
        require_whole("steps", self.steps, MOST_STEPS)

    def solve(self, task: Task) -> Candidate:
        if (n := len(task.samples)) > DENSE_ROWS:
            raise InputError(f"{n:,} rows are too many for hill climbing, which takes {DENSE_ROWS:,}: use smo")
        taken = count()

        def climb(box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
            lower = box.pieces.lower
            upper = box.pieces.upper
            K = box.gram.whole() + np.diag(box.ridge)
            first = box.make_feasible(np.zeros(len(K)) if start is None else box.y * start.alpha)
            length = step_length(K, box.multiplier_scale / box.score_scale)
            for beta, violation in climb_steps(K, box.shifted_target, lower, upper, box.total or 0.0, first, length):
                if violation <= accuracy * box.score_scale:
                    return Candidate(box.y * beta + 0.0, scores=box.gram.times(beta))
                if next(taken) >= self.steps or not seconds_left():
                    break
            raise Stalled(Candidate(box.y * beta + 0.0))

        answer = task.start
        accuracy = min(1.0, TIGHTENING * task.tol)
        try:
            while accuracy > EPSILON:
                answer = solve_standard(task, climb, answer, accuracy)
                accuracy /= TIGHTENING
                if task.judge(answer).accepted:
                    return answer
            return solve_standard(task, climb, answer, EPSILON)
        except Stalled as stall:
            return stall.candidate


def climb_steps(
    K: Array, target: Array, lower: Array, upper: Array, total: float, beta: Array, length: float
) -> Iterator[tuple[Array, float]]:
    """Maximise targetᵀβ − ½βᵀKβ subject to lower ≤ β ≤ upper and Σβ = total, in steps of one `length`.

    Yields the feasible start `beta` and then each iterate, with the violation of the KKT conditions by its worst pair.
    """
    while True:
        slope = target - K @ beta
        violation = slope[beta < upper].max(initial=-np.inf) - slope[beta > lower].min(initial=np.inf)
        yield beta, max(0.0, float(violation))
        beta = nearest_feasible(beta + length * slope, lower, upper, total)


def nearest_feasible(point: Array, lower: Array, upper: Array, total: float = 0.0) -> Array:
    """The projection onto lower ≤ β ≤ upper and Σβ = total: shift every entry by the same amount, and clip."""

    def clipped(shift: float) -> Array:
        return np.minimum(np.maximum(point - shift, lower), upper)

    def excess(shift: float) -> float:
        return clipped(shift).sum() - total

    room = abs(total) + np.abs(np.clip(0, lower, upper)).sum()  # 0 if β = 0 is feasible
    low = point.min() - room
    high = point.max() + room
    if excess(low) <= 0 or excess(high) >= 0:
        return clipped(low if excess(low) <= 0 else high)
    return clipped(brentq(excess, low, high, xtol=EPSILON * (high - low) + np.finfo(float).tiny, disp=False))


def step_length(K: Array, box_size: float) -> float:
    """1/L, which always goes uphill if L bounds the curvature. Only moves that keep Σβ count, so K is centred."""
    flat = centred(K)
    curvature = min(np.linalg.norm(flat), np.linalg.norm(flat, np.inf))  # each bounds the largest eigenvalue
    return 1 / max(float(curvature), 1 / box_size / LONGEST_STEP)


def centred(K: Array) -> Array:
    """The Gram matrix of the same points, measured from their mean. Where Σβ = 0, βᵀKβ is as it was."""
    K = K - K.mean(axis=0)
    return K - K.mean(axis=1, keepdims=True)
