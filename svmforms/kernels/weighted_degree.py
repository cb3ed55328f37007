"""The kernel that counts the k-mers two aligned strings share at the same place."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix
from .._util.caching import cached_property
from .._util.machine import in_parallel
from .compiled.strings import compare
from .functions import Scorer
from .gram import STRIP, FormulaGram, Gram, tiled_product
from .kmers import COUNT_ROUNDINGS, KmerKernel, falling_weights, require_length
from .rounding import Rounding
from .samples import Letters
from .shared_kmers import SharedKmers

LANES = 512  # strings that are compared with another at once
FEW = 64  # too few to fill the lanes
PANEL = 2**22  # letters of theirs that a thread holds, which allows fewer lanes when strings are very long
TREES_FROM = 1000  # rows, from which the trees of shared k-mers repay their growing
MOST_IN_TREES = 5 * 10**7  # rows × the longest string, at up to 10 bytes each
PER_LETTER = 0.07  # rough nanoseconds
SHORT_CODES = 2**15  # code points below this are compared in 16 bits, so that a register holds twice as many


class _Aligned(NamedTuple):
    """`Letters`, and whether all their codes are short."""

    codes: Array
    starts: Array
    is_short: bool

    @classmethod
    def of(cls, strings: Array) -> "_Aligned":
        codes, starts = Letters.of(strings)
        return cls(codes, starts, bool(codes.max(initial=0) < SHORT_CODES))


@dataclass
class WeightedDegree(KmerKernel):
    """k(x, z) = Σ βₖ·(the number of places where x and z have the same k-mer), over k = 1, …, degree.

    βₖ = 2(degree − k + 1)/(degree·(degree + 1)). Strings are aligned at their first letters.

    Args:
        degree: The length of the longest k-mer, from 1 to 100.
    """

    degree: int = 3
    placed = True

    def validate(self) -> None:
        super().validate()
        require_length("degree", self.degree)

    def weights(self) -> Array:
        return falling_weights(self.degree)

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        return _block(self.degree, _Aligned.of(A), np.arange(len(A)), _Aligned.of(B), np.arange(len(B)))

    def diagonal(self, X: Matrix) -> Array:
        lengths = np.fromiter(map(len, X), float, len(X))
        return np.maximum(lengths[:, None] - np.arange(self.degree), 0) @ self.weights()

    def implicit_gram(self, X: Array) -> Gram:
        return WeightedDegreeGram(self, X)

    def scorer(self, samples: Matrix, coef: Array) -> Scorer:
        known = _Aligned.of(samples)
        columns = np.arange(len(samples))
        return lambda X: _product(self.degree, _Aligned.of(X), np.arange(len(X)), known, columns, coef)


class WeightedDegreeGram(FormulaGram):
    def __init__(self, kernel: WeightedDegree, X: Array) -> None:
        super().__init__(kernel, X, kernel.diagonal(X))
        self.degree = kernel.degree
        self.letters = _Aligned.of(X)
        self.cost = _cost(self.letters)
        self.longest = int(np.diff(self.letters.starts).max(initial=0))
        self._has_trees = len(X) >= TREES_FROM and len(X) * self.longest <= MOST_IN_TREES

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        return _block(self.degree, self.letters, rows, self.letters, columns).astype(dtype, copy=False)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        if self._trees is not None and self._trees.cost < len(rows) * len(columns) * self.cost:
            return self._trees.product(rows, columns, coef)
        return _product(self.degree, self.letters, rows, self.letters, columns, coef)

    @property
    def product_cost(self) -> float:
        return self.cost if self._trees is None else min(self.cost, self._trees.cost / (len(self) * STRIP))

    @cached_property
    def _trees(self) -> SharedKmers | None:
        return SharedKmers(self.letters.codes, self.letters.starts, self.degree) if self._has_trees else None

    @cached_property
    def rounding(self) -> Rounding:
        """An entry is a whole number, divided once. The diagonal has a term for each length, and a tree's sums more."""
        terms = self.degree + (self.longest if self._has_trees else 0)
        return Rounding.of(self.diagonal, (terms / 2 + COUNT_ROUNDINGS) * UNIT_ROUNDOFF)


def _cost(letters: _Aligned) -> float:
    return 1 + PER_LETTER * len(letters.codes) / max(1, len(letters.starts) - 1)


def _product(degree: int, A: _Aligned, rows: Array, B: _Aligned, columns: Array, coef: Array) -> Array:
    """k(A[rows], B[columns]) @ coef, with the longer side along the lanes."""
    if len(rows) > len(columns):
        return tiled_product(lambda i, j: _block(degree, B, columns[j], A, rows[i]).T, len(rows), coef)
    return tiled_product(lambda i, j: _block(degree, A, rows[i], B, columns[j]), len(rows), coef)


def _block(degree: int, A: _Aligned, rows: Array, B: _Aligned, columns: Array) -> Array:
    if len(columns) < min(FEW, len(rows)):
        return np.ascontiguousarray(_block(degree, B, columns, A, rows).T)
    K = np.zeros((len(rows), len(columns)))
    starts = A.starts[rows]
    stops = A.starts[1:][rows]
    others = B.starts[columns]
    ends = B.starts[1:][columns]
    longest = min((stops - starts).max(initial=0), (ends - others).max(initial=0))
    lanes = max(1, min(LANES, len(columns), PANEL // max(1, longest)))
    code = np.int16 if A.is_short and B.is_short else np.int32

    def work(part: slice) -> None:
        panel = np.empty((longest, lanes), code)
        state = np.empty((2, lanes), np.uint16)
        compare(A.codes, starts[part], stops[part], B.codes, others, ends, int(degree), panel, state, K[part])

    in_parallel(work, len(rows), K.size * _cost(A))
    return K
