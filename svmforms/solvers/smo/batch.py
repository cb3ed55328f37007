"""SMO on many small problems in one compiled call, for when each would take less time than Python's share of it."""

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.machine import compiled
from ...core.batch import Batch
from ...core.pieces import move_to_total
from ...kernels.compiled.stored import gather
from .descent import FIRST_STEPS, STEPS_FOR_EACH_ROW
from .steps import measure, optimise

FIRST_VIOLATION = 1e-2  # of the margin: by then the gap is in proportion to it, and shows how far there is to go
LAST_VIOLATION = 4 * EPSILON
ROUNDS = 5  # two are usual
FOR_ROUNDING = 0.9  # of the gap that is asked for. The rest is left for the certificate's bound on rounding


def solve_batch(batch: Batch, tol: float) -> Array:
    """β for every piece. A problem that takes more than the usual number of steps is left where they end."""
    pieces = batch.pieces
    boxes = pieces.target, pieces.lower, pieces.upper, pieces.ridge
    return _solve_each(batch.K, batch.starts, pieces.row, *boxes, FOR_ROUNDING * tol)


@compiled
def _solve_each(
    K: Array, starts: Array, row: Array, target: Array, lower: Array, upper: Array, ridge: Array, accuracy: float
) -> Array:
    beta = np.zeros(len(row))
    room = np.empty(len(K) ** 2)
    for problem in range(len(starts) - 1):
        own = slice(starts[problem], starts[problem + 1])
        n = len(row[own])
        block = room[: n * n].reshape(n, n)
        gather(K, row[own], row[own], block)
        _solve(block, beta[own], target[own], lower[own], upper[own], ridge[own], accuracy)
    return beta


@compiled
def _solve(K: Array, beta: Array, target: Array, lower: Array, upper: Array, ridge: Array, accuracy: float) -> None:
    """From β = 0, in place. The ridge is added to K."""
    n = len(beta)
    rows = np.arange(n)
    diagonal = np.empty(n)
    residual = target.copy()
    for k in range(n):
        diagonal[k] = K[k, k]
        K[k, k] += ridge[k]
    goal = FIRST_VIOLATION
    steps = FIRST_STEPS + STEPS_FOR_EACH_ROW * n
    for _ in range(ROUNDS):
        steps -= optimise(K, rows, beta, residual, lower, upper, goal, steps)
        for k in range(n):
            residual[k] = target[k]
        for j in range(n):
            for k in range(n if beta[j] != 0 else 0):
                residual[k] -= beta[j] * K[j, k]
        top, bottom, excess = measure(beta, residual, lower, upper, target, ridge, diagonal, 0.0, False, accuracy)
        if not excess > 1:
            break
        goal = max((top - bottom) / (2 * excess), LAST_VIOLATION)
    move_to_total(beta, lower, upper, 0.0)
