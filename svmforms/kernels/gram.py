"""The Gram matrix: the kernel's values on the training rows, their products, and bounds on their rounding."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

import numpy as np
from flint import arb_mat, fmpq_mat
from numpy.typing import DTypeLike
from scipy import linalg

from .._util.arrays import EPSILON, UNIT_ROUNDOFF, Array, Matrix
from .._util.caching import cached_property
from ..errors import Unsupported
from .compiled.careful import add_weighted_rows
from .definite import check_unheld
from .fields import Field, binary
from .functions import Hyperplane, KernelSum
from .rounding import CAREFUL_ROUNDOFF, SAFETY, CarefulSums, Rounding
from .samples import equal_rows

if TYPE_CHECKING:
    from .base import Kernel
    from .features import FeatureGram

EXPENSIVE = 3.5  # nanoseconds for a kernel value, above which it is quicker to keep than to compute again
TILE = 2048  # rows and columns of kernel values held at a time: 32 MB
STRIP = TILE // 4  # rows of a tile when each entry serves twice. Those within the strip's own square do not
STRIP_LENGTH = 2 * TILE  # its columns
SYMMETRIC_COST = 4  # nanoseconds for a kernel value, from which it pays to use each one for both of its rows
CAREFUL_TILE = 256  # columns at a time in a careful sum, so that a tile is still in the cache when it is added up
SPAN_BLOCK = 2048  # rows in each block of a span
MOST_SPANNED_BY_K = 1000  # rows: exact elimination on a larger square takes minutes
MOST_SPAN_ENTRIES = 2 * 10**7  # each takes a microsecond to read
Spanning = Callable[[Array], Array]  # from row numbers to those rows of a matrix of rationals


def tiled_product(tile: Callable[[slice, slice], Array], rows: int, coef: Array) -> Array:
    """M @ coef, for the matrix M of which `tile` computes any part."""
    sums = np.zeros((rows, *coef.shape[1:]))
    for i in range(0, rows, TILE):
        for j in range(0, len(coef), TILE):
            sums[i : i + TILE] += tile(slice(i, i + TILE), slice(j, j + TILE)) @ coef[j : j + TILE]
    return sums


class Gram:
    """The matrix K of k(xᵢ, xⱼ) over the training rows, computed on demand. Rows and columns are index arrays.

    This class takes the values that the kernel supplies, and checks them. The built-in kernels have subclasses.
    """

    features: Matrix = None  # Φ with K = ΦΦᵀ, where the kernel has an explicit feature map
    origin: Matrix = None  # the point of that feature space from which Φ is measured
    feature_error = 0.0  # the rounding error of an entry of Φ, relative to its own size
    precision = EPSILON  # the rounding error of an entry, relative to the diagonal
    cost = 20.0  # rough nanoseconds for one entry
    separates = False  # whether distinct samples are always linearly independent in the feature space
    indefiniteness = 0.0  # a δ for which the true K + δI is positive semi-definite
    asymmetry = 0.0  # of supplied values, relative to the diagonal. The true K is their symmetric part

    def __init__(self, kernel: "Kernel", X: Matrix) -> None:
        self.kernel = kernel
        self.X = X
        self.indefiniteness, self.asymmetry = check_unheld(kernel, X)
        self.diagonal = kernel.diagonal(X)

    def __len__(self) -> int:
        return len(self.diagonal)

    @property
    def product_cost(self) -> float:
        """Rough nanoseconds for each entry that a `product` with `STRIP` columns stands for."""
        return self.cost

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        """K[rows, columns], as a new array."""
        return np.array(self.kernel.matrix(self.X[rows], self.X[columns]), dtype, order="C")

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        """K[rows, columns] @ coef. `dtype` is the least precision that will do."""
        return tiled_product(lambda i, j: self.block(rows[i], columns[j]), len(rows), coef)

    def times(self, coef: Array) -> Array:
        """K @ coef in float64, passing over the zeros of `coef`."""
        columns = nonzero_rows(coef)
        if not self._uses_symmetry(len(columns)):
            return self.product(np.arange(len(self)), columns, coef[columns])
        # Entries are expensive, so each one among the columns' own rows serves twice, by symmetry.
        sums = np.zeros(coef.shape)
        others = np.setdiff1d(np.arange(len(self)), columns)
        if len(others):
            sums[others] = self.product(others, columns, coef[columns])
        for top in range(0, len(columns), STRIP):
            rows = columns[top : top + STRIP]
            later = columns[top + STRIP :]
            sums[rows] += self.block(rows, rows) @ coef[rows]
            for left in range(0, len(later), STRIP_LENGTH):
                tile = self.block(some := later[left : left + STRIP_LENGTH], rows)
                sums[rows] += tile.T @ coef[some]
                sums[some] += tile @ coef[rows]
        return sums

    def _uses_symmetry(self, columns: int) -> bool:
        return self.product_cost >= SYMMETRIC_COST and columns >= 2 * STRIP

    @cached_property
    def rounding(self) -> Rounding:
        """Bounds on the entries and their errors. Supplied values have no error but their asymmetry."""
        return Rounding.of(np.maximum(self.diagonal, 0) + self.indefiniteness, self.asymmetry / 2)

    def depth(self, columns: int) -> int:
        """The most roundings that a term meets in the sums of a `product` of all the rows with this many columns."""
        return columns

    def times_error(self, coef: Array) -> Array:
        """For each row, a worst-case bound on the distance of `times(coef)` from the true K @ coef. `coef` is 1-D."""
        columns = int(np.count_nonzero(coef))
        depth = self.depth(columns)
        if self._uses_symmetry(columns):
            depth = max(depth, STRIP_LENGTH + 2 * (columns // STRIP + 1))
        return self.rounding.of_sum(coef, min(depth, columns) * UNIT_ROUNDOFF)

    def careful_times(self, coef: Array) -> tuple[Array, Array]:
        """The true, uncentred K @ coef as nearly as double-double gives it, rounded to float64, and an error bound."""
        sums = self.uncentred().careful_sums(np.asarray(coef, np.float64))
        values = sums.high + sums.low
        error = sums.error + SAFETY * UNIT_ROUNDOFF * np.abs(values)
        return values, np.where(np.isfinite(values), error, np.inf)

    def careful_sums(self, coef: Array) -> CarefulSums:
        """K @ coef in double-double. Without a better way, the entries are float64's and only the sums are careful."""
        high, low = self._careful_product(self.block, coef)
        return CarefulSums(high, low, self.rounding.of_sum(coef, np.count_nonzero(coef) * CAREFUL_ROUNDOFF))

    def _careful_product(self, block: Callable[[Array, Array], Array], coef: Array) -> tuple[Array, Array]:
        """coef @ M in double-double, for the matrix M of which `block` gives any part."""
        high, low = np.zeros((2, len(self)))
        support = nonzero_rows(coef)
        everything = np.arange(len(self))
        for top in range(0, len(support), CAREFUL_TILE):
            rows = support[top : top + CAREFUL_TILE]
            for left in range(0, len(self), STRIP_LENGTH):
                part = slice(left, left + STRIP_LENGTH)
                add_weighted_rows(
                    high[part], low[part], np.ascontiguousarray(block(rows, everything[part])), coef[rows]
                )
        return high, low

    def exactly(self, rows: Array, columns: Array, field: Field) -> Array:
        """The true, uncentred K[rows, columns] in the field's numbers."""
        values = self.block(rows, columns)
        mirrored = self.block(columns, rows).T
        if np.array_equal(values, mirrored):
            return field.numbers(values)
        return (field.numbers(values) + field.numbers(mirrored)) / 2

    def exact_diagonal(self, rows: Array, field: Field) -> Array:
        return np.array([self.exactly(row, row, field)[0, 0] for row in rows[:, None]], object)

    def balls(self, rows: Array, columns: Array) -> arb_mat:
        """Balls that hold the true, uncentred K[rows, columns], at flint's current precision."""
        entries = self.exactly(np.asarray(rows, np.intp), np.asarray(columns, np.intp), self._ball_field)
        return cast(arb_mat, self._ball_field.matrix(entries))

    @cached_property
    def _ball_field(self) -> Field:
        return Field()

    def ball_scorer(self, columns: Array) -> tuple["Kernel", Matrix]:
        """A kernel and samples for which kernel.balls(X, samples) holds k(x, training row j), for j in `columns`."""
        return self.kernel, self.X[columns]

    def span(self) -> Iterator[fmpq_mat] | None:
        """The rows, in blocks, of an exact matrix whose columns span every K @ coef. None if there is no small one."""
        field = Field(binary)
        spanning = self.spanning(field)
        if spanning is None:
            return None
        blocks = np.split(np.arange(len(self)), range(SPAN_BLOCK, len(self), SPAN_BLOCK))
        return (cast(fmpq_mat, field.matrix(spanning(rows))) for rows in blocks)

    def spanning(self, field: Field) -> Spanning | None:
        """What gives `span` its rows. Without explicit features, it is K itself."""
        if len(self) > MOST_SPANNED_BY_K:
            return None
        everything = np.arange(len(self))
        if self.separates:  # distinct samples can have any scores, whatever the kernel's values are
            twins = self.twins()
            return lambda rows: field.numbers((twins[rows, None] == np.unique(twins)) * 1.0)
        if not self.diagonal.any() and all(value == 0 for value in self.exact_diagonal(everything, Field())):
            return lambda rows: field.numbers(np.zeros((len(rows), 1)))
        try:
            self.exactly(everything[:1], everything[:1], field)
        except Unsupported:
            return None
        return lambda rows: self.exactly(rows, everything, field)

    def explicit(self) -> "FeatureGram | None":
        """The same kernel through explicit features, if it has few enough and does not use them already."""
        return None

    def uncentred(self) -> "Gram":
        """The same, with features measured from their own origin."""
        return self

    def whole(self) -> Array:
        rows = np.arange(len(self))
        return self.block(rows, rows)

    def factor(self) -> tuple[Array, Array | None]:
        """A thin dense Φ with K = ΦΦᵀ, and the matrix that takes its weights to those of `features`, if any."""
        return pivoted_cholesky(self.whole()), None

    def twins(self) -> Array:
        """For each row, one row that stands for all the samples that the kernel sees as exactly equal to it."""
        return equal_rows(self.X)

    def function(self, coef: Array, b: float | Array, w: Array | None = None) -> KernelSum | Hyperplane:
        """The function Σ coefⱼ k(xⱼ, ·) + b of new samples. `w` is Σ coefⱼ φ(xⱼ), where it is known better."""
        support = nonzero_rows(coef)
        return KernelSum(self.kernel, self.X[support], coef[support], b)


def nonzero_rows(coef: Array) -> Array:
    return np.asarray(coef != 0 if coef.ndim == 1 else coef.any(axis=1)).nonzero()[0]


def pivoted_cholesky(K: Array) -> Array:
    """Φ with K = ΦΦᵀ to rounding, and as many columns as K has rank (at least one)."""
    lower, pivots, rank, _ = linalg.lapack.dpstrf(K, lower=True)
    factor = np.zeros((len(K), max(rank, 1)))
    factor[pivots - 1, :rank] = np.tril(lower[:, :rank])
    return factor


class FormulaGram(Gram):
    """For a kernel that is positive semi-definite by construction, and whose true values come from its formula."""

    def __init__(self, kernel: "Kernel", X: Matrix, diagonal: Array) -> None:
        self.kernel = kernel
        self.X = X
        self.diagonal = diagonal

    def exactly(self, rows: Array, columns: Array, field: Field) -> Array:
        return self.kernel.exactly(self.X[rows], self.X[columns], field)
