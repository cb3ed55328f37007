"""A store of kernel columns, for kernels that cost more to compute than to fetch."""

from typing import Any

import numpy as np

from ...arrays import Array
from ...kernels.base import Gram
from ...kernels.precomputed import gathered, row_sum

DEAR = 1.5  # nanoseconds for an entry, above which it is worth keeping


class ColumnCache:
    """The Gram matrix among `rows`. A column is computed when it is first needed; there is room for all of them."""

    def __init__(self, gram: Gram, rows: Array, dtype: Any) -> None:
        self.gram, self.rows = gram, rows
        self.place, self.slot = np.full(len(gram), -1), np.full(len(gram), -1)
        self.place[rows] = np.arange(len(rows))
        self.store, self.used = np.empty((len(rows), len(rows)), dtype), 0  # pages that stay unused cost nothing

    @staticmethod
    def pays(gram: Gram, rows: Array, dtype: Any, most_bytes: float) -> bool:
        narrow = gram.features is not None and gram.cost < 10
        return gram.cost > DEAR and not narrow and len(rows) ** 2 * np.dtype(dtype).itemsize <= most_bytes

    def block(self, rows: Array, columns: Array, dtype: Any) -> Array:
        if np.count_nonzero(self.slot[rows] < 0) * len(self.rows) > len(rows) * len(columns):
            return self.gram.block(rows, columns, dtype)
        return gathered(self.store, self._slots(rows), self.place[columns], dtype)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: Any) -> Array:
        return row_sum(self.store, self._slots(columns), self.place[rows], coef)

    def _slots(self, columns: Array) -> Array:
        new = columns[self.slot[columns] < 0]
        for start in range(0, len(new), 512):
            some = new[start : start + 512]
            self.store[self.used : self.used + len(some)] = self.gram.block(some, self.rows, self.store.dtype)
            self.slot[some] = self.used + np.arange(len(some))
            self.used += len(some)
        return self.slot[columns]
