"""The polish of a block that is held in memory, for compiled code."""

import numpy as np

from ..._util.arrays import Array
from ..._util.machine import compiled
from .steps import new_state, run

STEPS_FROM_NEAR = 5  # for each row, from a point that is all but optimal


@compiled
def polish_block(K: Array, rows: Array, beta: Array, residual: Array, lower: Array, upper: Array, noise: float) -> None:
    """Optimise β over a few rows, whose block, with the ridge, is K. Only β is changed."""
    n = len(rows)
    own = np.zeros((5, n))
    for k in range(n):
        own[1, k] = lower[rows[k]]
        own[2, k] = upper[rows[k]]
        own[3, k] = beta[rows[k]]
        own[4, k] = residual[rows[k]]
    state = new_state(K, np.empty((n, 0)), own[0], own[1], own[2], own[3], own[4], np.empty(0))
    run(state, noise, STEPS_FROM_NEAR * n)
    for k in range(n):
        beta[rows[k]] = state.beta[k]
