"""Parts of a stored matrix, and products with them, without a copy of the rest."""

import numpy as np

from ..._util.arrays import Array
from ..._util.double_double import two_sum
from ..._util.machine import compiled

RUN = 64  # rows that are summed plainly before their total is carried over, which bounds the rounding of a long sum


@compiled
def gather(M: Array, rows: Array, columns: Array, out: Array) -> None:
    """out = M[rows][:, columns]."""
    for i in range(len(rows)):
        for j in range(len(columns)):
            out[i, j] = M[np.uint64(rows[i]), np.uint64(columns[j])]


@compiled
def add_rows(M: Array, rows: Array, columns: Array, coef: Array, sums: Array) -> None:
    """sums += coef @ M[rows][:, columns]."""
    run = np.zeros(len(columns))
    for i in range(len(rows)):
        row = M[rows[i]]
        factor = coef[i]
        for j in range(len(columns) if factor != 0 else 0):
            run[j] += factor * row[np.uint64(columns[j])]
        if i % RUN == RUN - 1:
            for j in range(len(columns)):
                sums[j], run[j] = two_sum(sums[j], run[j])
    for j in range(len(columns)):
        sums[j] += run[j]
