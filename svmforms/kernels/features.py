"""Kernels with an explicit feature map, k(x, z) = φ(x)·φ(z), whose classifier is a weight vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy import linalg, sparse

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix, as_matrix, centred, dense, squared_norms, take
from .._util.caching import cached_property
from . import tiles
from .base import Kernel
from .fields import Field
from .functions import Hyperplane as Hyperplane
from .gram import MOST_SPAN_ENTRIES, MOST_SPANNED_BY_K, Gram, Spanning
from .rounding import CarefulSums, Rounding

SMALL = 2**18  # a sparse matrix with no more entries than this is no larger than a tile when dense
WORTH_PICKING = 0.25  # of the rows. Copying out more takes longer than multiplying them all


@dataclass
class FeatureKernel(Kernel):
    """k(x, z) = φ(x)·φ(z), where a subclass defines φ as `features`. A solution then has the weights `w`."""

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        return dense(self.features(A) @ self.features(B).T)

    def diagonal(self, X: Matrix) -> Array:
        return squared_norms(self.features(X))

    def gram(self, X: Matrix, rows: Array) -> Gram:
        X = take(X, rows)
        features = self.features(X)
        if features is not X:  # the bounds on rounding are for float64
            features = as_matrix(features, "the kernel's feature matrix")
        return FeatureGram(self, compact(features), samples=X)

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        return field.dots(self.features(self.check(A)), self.features(self.check(B)))


def compact(features: Matrix) -> Matrix:
    """The features as a dense array, unless they are many and mostly zero."""
    if sparse.issparse(features) and np.prod(features.shape) <= max(SMALL, 2 * features.nnz):
        return features.toarray()
    return features


def factored_product(features: Matrix, rows: Array, columns: Array, coef: Array) -> Array:
    """features[rows] @ features[columns].T @ coef, from the right."""
    w = features[columns].T @ coef
    return (features @ w)[rows] if len(rows) > WORTH_PICKING * features.shape[0] else features[rows] @ w


def is_everything(rows: Array, n: int) -> bool:
    return len(rows) == n and not np.count_nonzero(rows != np.arange(n))


def least_magnitude(X: Matrix) -> float:
    """The size of the smallest entry that is not zero, or 1 if that is less."""
    values = np.abs(X if isinstance(X, np.ndarray) else X.data)
    return float(values.min(initial=1.0)) or float(values.min(initial=1.0, where=values > 0))


@dataclass
class Linear(FeatureKernel):
    """k(x, z) = x·z

    It has no settings. Samples are rows of numbers, dense or sparse, and a solution has their weights as `w`.
    """

    def features(self, X: Matrix) -> Matrix:
        return X

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        if type(self).features is not Linear.features:
            return super().exactly(A, B, field)
        return field.dots(A, B)


class FeatureGram(Gram):
    """K = ΦΦᵀ for features measured from `origin`.

    Moving the origin changes only b, since yᵀα = 0, and it spares the digits that an offset in the data would cost.
    `X` holds the raw features, and `features` is X − origin, rounded once. Where X has itself been rounded, each entry
    is within `feature_error` of the truth, relative to its own size, and `implicit` makes the Gram matrix that knows
    the truth.
    """

    features: Matrix
    origin: Array

    def __init__(
        self,
        kernel: Kernel,
        raw: Matrix,
        centre: bool = True,
        *,
        samples: Matrix = None,
        feature_error: float = 0.0,
        implicit: Callable[[], Gram] | None = None,
    ) -> None:
        features, self.origin = centred(raw) if centre else (raw, np.zeros(raw.shape[1]))
        self.kernel = kernel
        self.X = raw
        self.features = features
        self.samples = raw if samples is None else samples
        self.feature_error = feature_error
        self._make_implicit = implicit
        self.diagonal = squared_norms(features)
        width = features.shape[1] / 30 if isinstance(features, np.ndarray) else 3 + features.nnz / len(self) / 4
        self.cost = 0.3 + width  # nanoseconds, as measured for BLAS and for SciPy's sparse product

    def uncentred(self) -> Gram:
        if not self.origin.any():
            return self
        error = self.feature_error
        return FeatureGram(
            self.kernel, self.X, False, samples=self.samples, feature_error=error, implicit=self._make_implicit
        )

    @cached_property
    def _implicit(self) -> Gram | None:
        return None if self._make_implicit is None else self._make_implicit()

    @cached_property
    def rounding(self) -> Rounding:
        """For the uncentred matrix."""
        return Rounding.of(
            self.diagonal, self.feature_error + (tiles.most_stored(self.features) + 2) / 2 * UNIT_ROUNDOFF
        )

    def careful_sums(self, coef: Array) -> CarefulSums:
        if self._implicit is not None:
            return self._implicit.careful_sums(coef)
        dot = tiles.Layout(1.0, 1, 0.0, None, sparse.issparse(self.X))
        return tiles.careful_product(dot, self.X, self.rounding.sizes, coef) or super().careful_sums(coef)

    def exactly(self, rows: Array, columns: Array, field: Field) -> Array:
        if self._implicit is not None:
            return self._implicit.exactly(rows, columns, field)
        return field.dots(self.X[rows], self.X[columns])

    def ball_scorer(self, columns: Array) -> tuple[Kernel, Matrix]:
        return self.kernel, self.samples[columns]

    def spanning(self, field: Field) -> Spanning | None:
        if self._implicit is not None:
            return self._implicit.spanning(field)
        X = self.X
        if sparse.issparse(X) and X.nnz:
            X = X[:, np.unique(X.indices)]
        n, width = X.shape
        if n * width > MOST_SPAN_ENTRIES or n <= min(width - 1, MOST_SPANNED_BY_K):
            return super().spanning(field)
        return lambda rows: field.numbers(dense(X[rows]))

    def twins(self) -> Array:
        return super().twins() if self._implicit is None else self._implicit.twins()

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        left = self.features if is_everything(rows, len(self)) else self.features[rows]
        right = left if columns is rows else self.features[columns]
        return np.asarray(dense(left @ right.T), dtype, order="C")

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        return factored_product(self.features, rows, columns, coef)

    def times(self, coef: Array) -> Array:
        return self.features @ (self.features.T @ coef)

    def factor(self) -> tuple[Array, Array | None]:
        n, p = self.features.shape
        if p <= n:
            return dense(self.features), np.eye(p)
        if sparse.issparse(self.features):
            return super().factor()
        basis, triangle = linalg.qr(self.features.T, mode="economic")
        return triangle.T, basis

    def function(self, coef: Array, b: float | Array, w: Array | None = None) -> Hyperplane:
        w = self.features.T @ coef if w is None else w
        return Hyperplane(self.kernel, w, b - self.origin @ w)
