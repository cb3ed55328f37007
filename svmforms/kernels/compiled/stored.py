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
    is_consecutive = len(columns) > 0
    for j in range(1, len(columns)):
        is_consecutive &= columns[j] == columns[j - 1] + 1
    terms = 0
    for i in range(len(rows)):
        factor = coef[i]
        if factor == 0:
            continue
        row = np.uint64(rows[i])
        if is_consecutive:  # which the compiler can turn into vectors
            first = np.uint64(columns[0])
            for j in range(np.uint64(len(columns))):
                run[j] += factor * M[row, first + j]
        else:
            for j in range(np.uint64(len(columns))):
                run[j] += factor * M[row, np.uint64(columns[j])]
        terms += 1
        if terms % RUN == 0:
            for k in range(len(columns)):
                sums[k], run[k] = two_sum(sums[k], run[k])
    for k in range(len(columns)):
        sums[k] += run[k]
