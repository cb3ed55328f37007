"""SMO on many small problems in one compiled call, for when each would take less time than Python's share of it."""

import numpy as np

from ..._util.arrays import EPSILON, Array
from ..._util.machine import compiled
from ...core.batch import Batch
from ...core.pieces import move_to_total
from ...kernels.compiled.stored import gather
from .descent import FIRST_STEPS, STEPS_FOR_EACH_ROW
from .steps import optimise

LAST_VIOLATION = 4 * EPSILON  # of the margin: the last digits are cheap, if they come readily


def solve_batch(batch: Batch) -> Array:
    """β for every piece. A problem that takes more than the usual number of steps is left where they end."""
    pieces = batch.pieces
    return _solve_each(batch.K, batch.starts, pieces.row, pieces.target, pieces.lower, pieces.upper, pieces.ridge)


@compiled
def _solve_each(K: Array, starts: Array, row: Array, target: Array, lower: Array, upper: Array, ridge: Array) -> Array:
    beta = np.zeros(len(row))
    places = np.arange(len(row))
    room = np.empty(len(K) ** 2)
    for problem in range(len(starts) - 1):
        own = slice(starts[problem], starts[problem + 1])
        n = len(row[own])
        block = room[: n * n].reshape(n, n)
        gather(K, row[own], row[own], block)
        for k in range(n):
            block[k, k] += ridge[own][k]
        optimise(block, places[own], beta, target, lower, upper, LAST_VIOLATION, FIRST_STEPS + STEPS_FOR_EACH_ROW * n)
        move_to_total(beta[own], lower[own], upper[own], 0.0)
    return beta
