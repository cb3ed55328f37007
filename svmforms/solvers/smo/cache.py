"""SMO's supply of kernel values: in float32 where that will do, and remembered where they are expensive."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike

from ..._util.arrays import EPSILON, Array
from ..._util.reductions import greatest
from ...core.box import BoxDual
from ...kernels.base import Gram
from ...kernels.gram import EXPENSIVE
from ...kernels.stored import gathered, row_sum

SINGLE = float(np.finfo(np.float32).eps)
SINGLE_RANGE = (1e-12, 1e12)  # of kernel values and scores, so that their squares and products stay within float32's
SINGLE_ERROR = (1e-25, 0.1)  # of one step's scores, in margins: above its smallest numbers, and well below the margin
EXPENSIVE_FEATURES = 10  # nanoseconds for an entry, from which it is kept even though features give quick products
FEWEST_BYTES = 1e6  # a smaller matrix is computed again faster than a cache is set up
COLUMNS_AT_ONCE = 512
WORTH_FILLING = 4  # times a block's own entries that may be computed, so as to keep its columns whole


def single_resolves(box: BoxDual) -> bool:
    """Whether float32's errors would stay well below the margin."""
    gram = box.gram
    largest = greatest(gram.diagonal)
    error = SINGLE * gram.precision / EPSILON * largest * box.multiplier_scale / box.score_scale
    in_range = all(SINGLE_RANGE[0] < size < SINGLE_RANGE[1] for size in (largest, box.score_scale))
    return gram.features is None and in_range and SINGLE_ERROR[0] < error < SINGLE_ERROR[1]


class KernelSupply:
    """It holds the last block, and perhaps a cache of columns. It serves every box of a search."""

    def __init__(self, box: BoxDual, dtype: DTypeLike, most_bytes: float) -> None:
        self.gram = box.gram
        self.ridge = box.pieces.ridge if box.has_ridge else None
        self.dtype = dtype
        self.most_bytes = most_bytes
        self.rows = np.arange(len(box.y))
        self.source: Gram | _Columns = box.gram
        self.held_rows = self.rows[:0]
        self.held = np.empty((0, 0), dtype)
        self.entries_in_blocks = 0

    def holds(self, rows: Array) -> bool:
        return rows is self.held_rows

    def block(self, rows: Array) -> Array:
        """K[rows, rows], with the ridge on its diagonal."""
        if not self.holds(rows):
            self.held_rows = rows
            self.entries_in_blocks += len(rows) ** 2
            self.held = self.source.block(rows, rows, self.dtype)
            if self.ridge is not None:
                self.held.flat[:: len(rows) + 1] += self.ridge[rows]
        return self.held

    def product(self, rows: Array, columns: Array, coef: Array) -> Array:
        """K[rows, columns] @ coef, through only the columns that count. Within the held block, it has the ridge."""
        if rows is columns:
            return coef.astype(self.dtype) @ self.block(rows)
        moved = (coef != 0).nonzero()[0]
        return self.source.product(rows, columns[moved], coef[moved], self.dtype)

    @contextmanager
    def cached(self, rows: Array) -> Iterator[None]:
        """Remember columns while working within these rows, if they are expensive and there is room for them all."""
        gram = self.gram
        before = self.source
        blocks_repay = self.entries_in_blocks > len(rows) ** 2  # then even a kernel with quick products gains
        cost = gram.cost if blocks_repay else gram.product_cost
        expensive = cost > (EXPENSIVE if gram.features is None else EXPENSIVE_FEATURES)
        if before is gram and expensive and FEWEST_BYTES < len(rows) ** 2 * self.held.itemsize <= self.most_bytes:
            self.source = _Columns(gram, rows, self.dtype)
        yield
        if rows is not self.rows:
            self.source = before


class _Columns:
    """The Gram matrix among `rows`. A column is computed when it is first needed."""

    def __init__(self, gram: Gram, rows: Array, dtype: DTypeLike) -> None:
        self.gram = gram
        self.rows = rows
        self.place = np.full(len(gram), -1)
        self.place[rows] = np.arange(len(rows))
        self.slot = np.full(len(gram), -1)
        self.store = np.empty((len(rows), len(rows)), dtype)  # pages that stay unused cost nothing
        self.used = 0

    def block(self, rows: Array, columns: Array, dtype: DTypeLike) -> Array:
        if np.count_nonzero(self.slot[rows] < 0) * len(self.rows) > WORTH_FILLING * len(rows) * len(columns):
            return self.gram.block(rows, columns, dtype)
        return gathered(self.store, self._slots(rows), self.place[columns], dtype)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike) -> Array:
        return row_sum(self.store, self._slots(columns), self.place[rows], coef)

    def _slots(self, columns: Array) -> Array:
        new = columns[self.slot[columns] < 0]
        for start in range(0, len(new), COLUMNS_AT_ONCE):
            some = new[start : start + COLUMNS_AT_ONCE]
            self.store[self.used : self.used + len(some)] = self.gram.block(some, self.rows, self.store.dtype)
            self.slot[some] = self.used + np.arange(len(some))
            self.used += len(some)
        return self.slot[columns]
