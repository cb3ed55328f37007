"""Kernel values in bulk. Samples are laid out once; then tiles of values go to the compiled sweep or to BLAS."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix, dense, squared_norms
from .._util.caching import cached_property
from .._util.machine import in_parallel
from .._util.reductions import least
from .compiled import careful
from .compiled.sweep import TILE_ROWS, PackedSamples, apply_function, compress, make_room, sweep
from .compiled.vectors import EXPONENTIAL as EXPONENTIAL
from .compiled.vectors import EXPONENTIAL_ROUNDINGS, LINE_BYTES
from .rounding import CAREFUL_ROUNDOFF, CarefulSums, Rounding

FAR = 1e4  # beyond this γ‖x‖², expanding ‖x − z‖² into products would cost more than four digits
FAR_FOR_SINGLE = 1e8  # beyond this, rounding the samples to float32 would cost as much, even in differences
LARGEST_SCALED = 1e140  # the squares of scaled samples up to this size can be summed without overflow
WIDE = 2000  # dense features, from which a panel outgrows the second cache, and BLAS is quicker than the sweep
FEW = 8  # too few rows to be worth a panel
BLAS_TILE = 512  # columns of a tile, and half its rows: 4 MB, which is still in the cache when the function is applied
SMALL = 2**15  # entries, up to which a sparse layout's overhead outweighs its gain
MOST_DENSITY = 0.3  # at which an indexed product is as quick as a dense one
DENSITY_ROWS = 256  # enough to estimate it


@dataclass(frozen=True)
class Layout:
    """k(x, z) is (scale·x·z + constant)^degree or, if the degree is EXPONENTIAL, exp(−½·scale·‖x − z‖²)."""

    scale: float
    degree: int
    constant: float
    origin: Array | None
    sparse: bool

    def points(self, X: Matrix) -> "Points":
        """The samples, moved and scaled."""
        X = as_csr(X) if self.sparse else dense(X)
        root = math.sqrt(self.scale)
        with np.errstate(over="ignore"):  # such a sample is far from all others, as its differences will show
            if self.sparse:
                scaled = sparse.csr_array((X.data * root, X.indices, X.indptr), X.shape)
            else:
                scaled = X - (0.0 if self.origin is None else self.origin)
                scaled *= root
            if self.degree != EXPONENTIAL:
                return Points(scaled, np.full(X.shape[0], self.constant / 2), self.degree, X, root)
            points = Points(scaled, squared_norms(scaled) / -2, self.degree, X, root)
        if points.farthest == np.inf:  # keep its products finite, so that its offset of −∞ decides
            values = scaled.data if self.sparse else scaled
            np.clip(values, -LARGEST_SCALED, LARGEST_SCALED, out=values)
        return points


def mostly_zeros(X: Matrix) -> bool:
    """Whether sparse products would beat dense ones."""
    n, p = X.shape
    if sparse.issparse(X):
        return n * p > SMALL and X.nnz < MOST_DENSITY * n * p
    sample = X[:: 1 + n // DENSITY_ROWS]
    return n * p > SMALL and np.count_nonzero(sample) < MOST_DENSITY * sample.size


def as_csr(X: Matrix) -> Matrix:
    """The samples as a CSR matrix."""
    if sparse.issparse(X):
        return X
    count = np.count_nonzero(X != 0)
    values = np.empty(count + 1)
    indices = np.empty(count + 1, np.int32)
    starts = np.zeros(len(X) + 1, np.int64)
    compress(np.ascontiguousarray(X), values, indices, starts)
    return sparse.csr_array((values[:-1], indices[:-1], starts.astype(np.int32) if count < 2**31 else starts), X.shape)


def most_stored(X: Matrix) -> int:
    """The most entries that a row holds, which is the most terms in a dot product."""
    return X.shape[1] if isinstance(X, np.ndarray) else int(np.diff(X.indptr).max(initial=0))


class Points:
    """Samples scaled so that k(x, z) is a function of x·z + offset(x) + offset(z).

    Their differences are `root` times those of `raw`, which has suffered no rounding.
    """

    def __init__(self, matrix: Matrix, offsets: Array, degree: int, raw: Matrix, root: float) -> None:
        self.matrix = matrix
        self.offsets = offsets
        self.degree = degree
        self.raw = raw
        self.root = root
        self.dtype = offsets.dtype
        self.dense = isinstance(matrix, np.ndarray)
        self.longest = most_stored(matrix)
        self.farthest = -min(least(offsets), 0.0) if len(offsets) else 0.0  # the largest γ‖x‖² of a Gaussian kernel
        self.direct = self.farthest > FAR  # whether to take differences: slower, but exact far from the origin

    def single(self) -> "Points":
        """The same in float32, unless that would lose them."""
        if self.farthest > FAR_FOR_SINGLE:
            return self
        matrix = self.matrix.astype(np.float32)
        return Points(matrix, self.offsets.astype(np.float32), self.degree, matrix, 1.0)

    def packed(self, direct: bool) -> PackedSamples:
        """What the sweep takes, for differences or for products."""
        return self._packed_raw if direct else self._packed

    @cached_property
    def _packed(self) -> PackedSamples:
        return PackedSamples.of(self.matrix, self.offsets)

    @cached_property
    def _packed_raw(self) -> PackedSamples:
        return PackedSamples.of(self.raw.copy(), self.offsets)  # the user's may be read-only, which is another type

    @cached_property
    def diagonal(self) -> Array:
        if self.degree == EXPONENTIAL:
            return np.ones(len(self.offsets))
        return (squared_norms(self.matrix) + 2 * self.offsets) ** self.degree

    @property
    def amplification(self) -> float:
        """A kernel value's usual rounding error, in units of the last place, in whichever type it is worse."""
        if self.degree != EXPONENTIAL:
            return self.degree
        if self.farthest > FAR_FOR_SINGLE:
            return 1
        return 1 + (math.sqrt(self.farthest) if self.direct else self.farthest)

    def rounding(self) -> Rounding:
        """The worst case in float64, for samples of p stored features. An entry's roundings are shared by two rows."""
        p = self.longest
        if self.degree != EXPONENTIAL:
            # Scaling rounds each factor twice, the sum has p + 2 terms, and each further factor rounds once.
            return Rounding.of(self.diagonal, self.degree * (p + 8) / 2 * UNIT_ROUNDOFF)
        own = EXPONENTIAL_ROUNDINGS / 2 * UNIT_ROUNDOFF
        if self.direct:  # the exponent t is a sum of up to 2p squares, each rounded 11 times, and |t|·exp(t) < 0.4
            return Rounding(self.diagonal, own + 0.2 * (2 * p + 11) * UNIT_ROUNDOFF)
        # In units of |offset(x)| + |offset(z)|, moving and scaling cost 12, the offsets p, and the sum 2(p + 2).
        return Rounding(self.diagonal, own - (3 * p + 16) * UNIT_ROUNDOFF * self.offsets)

    def depth(self, rows: int, columns: int) -> int:
        """The most roundings that a term meets in the sums of a `product` of this shape."""
        if not self.suits_blas(rows):
            return TILE_ROWS + 3
        return columns if rows < FEW else BLAS_TILE + columns // BLAS_TILE + 1

    @cached_property
    def cost(self) -> float:
        """Rough nanoseconds for one kernel value in float64."""
        stored = self.matrix.shape[1] / 50 if self.dense else self.matrix.nnz / max(1, len(self.offsets)) / 30
        return 0.4 + (self.matrix.shape[1] / 8 if self.direct else stored)

    def suits_blas(self, rows: int) -> bool:
        return not self.direct and (rows < FEW or (self.dense and self.matrix.shape[1] >= WIDE))


def block(A: Points, rows: Array, B: Points, columns: Array) -> Array:
    """k(A[rows], B[columns])."""
    values = np.empty((len(rows), len(columns)), A.dtype)

    def work(part: slice) -> None:
        if B.suits_blas(len(columns)):
            for i, j, tile in _blas_tiles(A, rows[part], B, columns):
                values[part][i, j] = tile
        else:
            left = A.packed(B.direct)
            right = B.packed(B.direct)
            room = make_room(right, B.longest)
            no_coef = np.empty((0, 0), A.dtype)
            no_sums = np.empty((0, 0))
            sweep(right, columns, left, rows[part], A.degree, B.root * B.direct, no_coef, no_sums, values[part], room)

    in_parallel(work, len(rows), values.size * B.cost * A.dtype.itemsize / 8)
    return values


def product(A: Points, rows: Array, B: Points, columns: Array, coef: Array) -> Array:
    """k(A[rows], B[columns]) @ coef."""
    factors = np.asarray(coef[:, None] if coef.ndim == 1 else coef, A.dtype)
    sums = np.zeros((len(rows), factors.shape[1]))

    def work(part: slice) -> None:
        if B.suits_blas(len(rows)):
            for i, j, tile in _blas_tiles(A, rows[part], B, columns):
                sums[part][i] += tile @ factors[j]
        else:
            left = A.packed(B.direct)
            right = B.packed(B.direct)
            room = make_room(left, A.longest)
            some = np.zeros(sums[part].shape[::-1])
            by_output = np.ascontiguousarray(factors.T)
            no_values = np.empty((0, 0), A.dtype)
            sweep(left, rows[part], right, columns, A.degree, B.root * B.direct, by_output, some, no_values, room)
            sums[part] = some.T

    size = A.dtype.itemsize
    in_parallel(work, len(rows), len(rows) * len(columns) * B.cost * size / 8, LINE_BYTES // size)
    return sums[:, 0] if coef.ndim == 1 else sums


def careful_product(layout: Layout, X: Matrix, sizes: Array, coef: Array) -> CarefulSums | None:
    """k(X, X) @ coef in double-double from the raw samples, or None if it would overflow. |Kᵢⱼ| ≤ sizesᵢ·sizesⱼ."""
    exponential = layout.degree == EXPONENTIAL
    octaves = math.frexp(layout.scale)[1] // 2  # a power of two goes into the samples, exactly, to leave a scale near 1
    scale = math.ldexp(layout.scale, -2 * octaves) * (-0.5 if exponential else 1)
    X = as_csr(X).sorted_indices() if layout.sparse else dense(X)
    if not float(abs(X).max()) * 2.0**octaves < LARGEST_SCALED:
        return None
    n = X.shape[0]
    packed = PackedSamples.of(X * 2.0**octaves, sizes)
    columns = np.flatnonzero(coef)
    factors = coef[columns]
    high, low = np.zeros((2, n))

    def work(part: slice) -> None:
        for first in range(part.start, part.stop, careful.LANES):
            rows = slice(first, min(first + careful.LANES, part.stop))
            careful.add_kernel_sums(
                high[rows], low[rows], packed, first, columns, factors, scale, layout.constant, layout.degree
            )

    terms = most_stored(X) * (2 if layout.sparse else 1)
    in_parallel(work, n, n * len(columns) * (10 + terms * (3 if layout.sparse else 0.5)), careful.LANES)
    # The low word of a sum of p terms is under (p + 3)u of their size, and is itself rounded 3p times.
    entry = 3 * (terms + 3) ** 2 * UNIT_ROUNDOFF**2 + 3 * CAREFUL_ROUNDOFF
    entry = entry + careful.EXPONENTIAL_ERROR if exponential else entry * layout.degree
    return CarefulSums(high, low, Rounding(sizes, entry / 2).of_sum(coef, (len(columns) + 1) * CAREFUL_ROUNDOFF))


def _blas_tiles(A: Points, rows: Array, B: Points, columns: Array) -> Iterator[tuple[slice, slice, Array]]:
    few = len(rows) < FEW
    width = max(1, len(columns)) if few and _is_run(columns) else BLAS_TILE
    for top in range(0, len(rows), 2 * BLAS_TILE):
        i = slice(top, top + 2 * BLAS_TILE)
        X = _pick(A.matrix, rows[i])
        for left in range(0, len(columns), width):
            j = slice(left, left + width)
            Z = _pick(B.matrix, columns[j])
            tile = X @ Z.T if B.dense else np.ascontiguousarray(dense(Z @ (dense(X) if few else X).T).T)
            tile += A.offsets[rows[i], None]
            tile += B.offsets[columns[j]]
            apply_function(tile.ravel(), A.degree)
            yield i, j, tile


def _is_run(rows: Array) -> bool:
    return len(rows) < 2 or not np.count_nonzero(rows[1:] - rows[:-1] != 1)


def _pick(X: Matrix, rows: Array) -> Matrix:
    """X[rows], without a copy where they are consecutive."""
    if not _is_run(rows):
        return X[rows]
    return X if len(rows) == X.shape[0] else X[rows[0] : rows[-1] + 1]
