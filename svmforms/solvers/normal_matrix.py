"""The one large product of Newton's method and of the interior-point method, shared among threads."""

import numpy as np
from scipy import sparse

from .._util.arrays import Array, Matrix
from .._util.interrupts import checkpoint
from .._util.machine import compiled, in_parallel
from ..kernels.compiled.rows import Rows

MOST_FEATURES = 4000  # the matrix then takes 128 MB, and its factorisation a few tenths of a second
TILE_ROWS = 1024  # that are scaled at a time, so that the copy stays in the cache
FEW_PRODUCTS = 2e5  # up to here, a plain loop is done before BLAS's copies are made
BLAS_NANOSECONDS = 1 / 60  # for a product of two entries


def normal_matrix(X: Matrix, weights: Array) -> Array:
    """The lower triangle of [X 1]ᵀ diag(weights) [X 1], from the rows whose weight is not 0."""
    p = X.shape[1]
    rows = weights.nonzero()[0]
    products = len(rows) * (X.size / len(weights)) ** 2
    by_blas = products > FEW_PRODUCTS and not sparse.issparse(X)
    parts = {}

    def work(part: slice) -> None:
        normal = parts[part.start] = np.zeros((p + 1, p + 1))
        if by_blas:
            _add_by_blas(X, rows[part], weights, normal)
        else:
            _add_outer_products(Rows.of(X[rows[part]]), weights[rows[part]], normal)

    in_parallel(work, len(rows), products * (BLAS_NANOSECONDS + 1 / p if by_blas else 1), shares_only=True)
    normal, *others = (parts[start] for start in sorted(parts))
    for other in others:
        normal += other
    return normal


def _add_by_blas(X: Array, rows: Array, weights: Array, normal: Array) -> None:
    """A matrix times its own transpose takes half the work, so the rows of each sign are scaled by roots."""
    for add, of_one_sign in ((np.add, rows[weights[rows] > 0]), (np.subtract, rows[weights[rows] < 0])):
        for start in range(0, len(of_one_sign), TILE_ROWS):
            checkpoint()
            tile = of_one_sign[start : start + TILE_ROWS]
            scaled = np.empty((len(tile), len(normal)))
            scaled[:, -1] = np.sqrt(np.abs(weights[tile]))
            np.multiply(X[tile], scaled[:, -1:], out=scaled[:, :-1])
            add(normal, scaled.T @ scaled, out=normal)


@compiled
def _add_outer_products(X: Rows, weights: Array, normal: Array) -> None:
    for i in range(len(weights)):
        start = X.starts[i]
        values = X.values[start : X.starts[i + 1]]
        columns = X.indices[0 if X.dense else start :]
        normal[-1, -1] += weights[i]
        for a in range(len(values)):
            line = normal[np.uint32(columns[a])]
            factor = weights[i] * values[a]
            normal[-1, np.uint32(columns[a])] += factor
            for c in range(a + 1):
                line[np.uint32(columns[c])] += factor * values[c]
