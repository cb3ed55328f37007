"""Dense and sparse matrices in one form, so that compiled code which goes row by row is written once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from ..._util.arrays import Array, Matrix
from ..._util.machine import compiled_part

CACHE_LINE = 64  # bytes
PREFETCHED = 1024  # bytes of a row: enough to cover the wait for the rest
DENSE_NANOSECONDS = 0.25  # for each stored feature
SPARSE_NANOSECONDS = 1.2


class Rows(NamedTuple):
    """A matrix in CSR form. Dense rows all share one row of `indices`."""

    values: Array
    indices: Array
    starts: Array
    width: int
    dense: bool

    @classmethod
    def of(cls, X: Matrix) -> "Rows":
        n, width = X.shape
        if isinstance(X, np.ndarray):
            return cls(_plain(X.ravel()), np.arange(width, dtype=np.int32), np.arange(n + 1) * width, width, True)
        indices = X.indices.astype(np.int32, copy=False)
        return cls(_plain(X.data), _plain(indices), X.indptr.astype(np.int64), width, False)


def reading_nanoseconds(X: Matrix) -> float:
    """Roughly how long `row_dot` takes for a row of X."""
    return (DENSE_NANOSECONDS if isinstance(X, np.ndarray) else SPARSE_NANOSECONDS) * X.size / X.shape[0]


def _plain(array: Array) -> Array:
    """Rows are read by address, so must be contiguous. And numba would compile everything again for a read-only one."""
    flags = array.flags
    return array if flags.c_contiguous and flags.writeable else array.copy()


@compiled_part
def row_dot(X: Rows, i: int, w: Array) -> float:
    """X[i]·w."""
    start = np.uint64(X.starts[i])
    count = np.uint64(X.starts[i + 1]) - start
    total = 0.0
    if X.dense:
        for k in range(count):
            total += X.values[start + k] * w[k]
    else:
        for k in range(count):
            total += X.values[start + k] * w[np.uint32(X.indices[start + k])]
    return total


@compiled_part
def add_row(w: Array, factor: float, X: Rows, i: int) -> None:
    """w += factor·X[i]."""
    start = np.uint64(X.starts[i])
    count = np.uint64(X.starts[i + 1]) - start
    if X.dense:
        for k in range(count):
            w[k] += factor * X.values[start + k]
    else:
        for k in range(count):
            w[np.uint32(X.indices[start + k])] += factor * X.values[start + k]


@intrinsic
def _prefetch(_: object, address: types.Integer) -> tuple[Signature, Callable[..., None]]:
    """Ask for a cache line, to be read soon, without waiting for it."""

    def build(context: BaseContext, builder: ir.IRBuilder, _: Signature, arguments: list[ir.Value]) -> None:
        pointer = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        for_reading, keep_close, is_data = map(cgutils.int32_t, (0, 3, 1))
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [pointer, for_reading, keep_close, is_data])

    return types.void(types.intp), build


@compiled_part
def prefetch_row(X: Rows, i: int) -> None:
    """Rows that are read in random order would each wait for the memory. The processor follows on from their starts."""
    start = X.starts[i]
    for offset in range(0, min(8 * (X.starts[i + 1] - start), PREFETCHED), CACHE_LINE):
        _prefetch(X.values.ctypes.data + 8 * start + offset)
        if not X.dense:
            _prefetch(X.indices.ctypes.data + 4 * start + offset // 2)
