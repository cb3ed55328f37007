"""The one large product of Newton's method and of the interior-point method, shared among threads."""

from functools import partial

import numpy as np
from scipy import linalg

from .._util.arrays import Array, Matrix
from .._util.interrupts import checkpoint
from .._util.machine import LONGEST_CALL, WORTH_A_THREAD, blas_threads, compiled, compiled_in_place, side_by_side
from ..kernels.compiled.rows import Rows, add_row

# The matrix then takes 140 MB, and its factorisation a few tenths of a second. It allows DNA's 4,096 6-mers.
MOST_FEATURES = 4200
TILE_ROWS = 1024  # that are scaled at a time, so that the copy stays in the cache
FEW_PRODUCTS = 1e5  # up to here, a plain loop is done before BLAS's copies are made
BLAS_NANOSECONDS = 1 / 60  # for a product of two entries
PARTS = 4  # that a long sum is cut into, for threads, or two where each one's matrix is large
THREADED_FROM = 500  # features, from which BLAS's own threads do better than a matrix for each of ours


def add_normal_matrix(normal: Array, X: Matrix, packed: Rows, rows: Array, weights: Array) -> None:
    """Add Σ weight·[x 1]ᵀ[x 1], over these rows of X, to the lower triangle of `normal`. `packed` is X again."""
    p = X.shape[1]
    products = len(rows) * (X.size / X.shape[0]) ** 2
    if products <= FEW_PRODUCTS:
        _add_outer_products(packed, rows, weights, normal)
    elif packed.dense and p >= THREADED_FROM:
        with blas_threads():
            _add_by_blas(X, rows, weights, normal)
    else:
        _add_in_parts(normal, X, packed, rows, weights, products * (BLAS_NANOSECONDS + 1 / p if packed.dense else 1))


def _add_in_parts(normal: Array, X: Matrix, packed: Rows, rows: Array, weights: Array, nanoseconds: float) -> None:
    """The parts do not depend on how many threads there are, so neither does the rounding of their sum."""

    def part(own: slice) -> Array:
        total = np.zeros(normal.shape)
        if packed.dense:
            _add_by_blas(X, rows[own], weights[own], total)
            return total
        length = 1 + int(len(rows) * LONGEST_CALL / nanoseconds)
        for first in range(0, len(rows[own]), length):
            checkpoint()
            _add_outer_products(packed, rows[own][first : first + length], weights[own][first : first + length], total)
        return total

    if nanoseconds < PARTS * max(WORTH_A_THREAD, normal.size):
        normal += part(slice(None))
        return
    count = PARTS if len(normal) <= THREADED_FROM else 2
    length = -(-len(rows) // count)
    for total in side_by_side([partial(part, slice(first, first + length)) for first in range(0, len(rows), length)]):
        normal += total


def _add_by_blas(X: Array, rows: Array, weights: Array, normal: Array) -> None:
    """A matrix times its own transpose takes half the work, so the rows of each sign are scaled by roots."""
    for sign in (1.0, -1.0):
        of_one_sign = (sign * weights > 0).nonzero()[0]
        for start in range(0, len(of_one_sign), TILE_ROWS):
            checkpoint()
            tile = of_one_sign[start : start + TILE_ROWS]
            scaled = _scaled_rows(X, rows[tile], weights[tile])
            if len(normal) > THREADED_FROM:  # in place, but holding the GIL
                linalg.blas.dsyrk(sign, scaled.T, 1.0, normal.T, overwrite_c=True)
            else:
                normal += sign * (scaled.T @ scaled)


@compiled
def _scaled_rows(X: Array, rows: Array, weights: Array) -> Array:
    """√|weight|·[x 1], for these rows."""
    scaled = np.empty((len(rows), X.shape[1] + 1))
    for i in range(len(rows)):
        root = np.sqrt(abs(weights[i]))
        for k in range(X.shape[1]):
            scaled[i, k] = root * X[np.uint64(rows[i]), k]
        scaled[i, -1] = root
    return scaled


@compiled_in_place
def _add_outer_products(X: Rows, rows: Array, weights: Array, normal: Array) -> None:
    for i in range(len(rows)):
        start = X.starts[rows[i]]
        values = X.values[start : X.starts[rows[i] + 1]]
        columns = X.indices[0 if X.dense else start :]
        normal[-1, -1] += weights[i]
        add_row(normal[-1], weights[i], X, rows[i])
        for a in range(len(values)):
            line = normal[np.uint32(columns[a])]
            factor = weights[i] * values[a]
            if X.dense:
                for c in range(a + 1):
                    line[c] += factor * values[c]
            else:
                for c in range(a + 1):
                    line[np.uint32(columns[c])] += factor * values[c]
