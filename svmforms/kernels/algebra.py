"""Sums, products, multiples and cosines of kernels. Each is positive semi-definite because its parts are."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from flint import arb
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix, squared_norms, take
from .._util.caching import cached_property
from .._util.parameters import require_number
from ..errors import InputError
from .base import Kernel
from .composite import Composite, CompositeGram, Diagonals, Transformed
from .features import FeatureGram, least_magnitude
from .fields import Field
from .functions import Scorer
from .gram import TILE, Gram, Spanning
from .rounding import LEAST_SIZE, SAFETY, CarefulSums, Rounding
from .tiles import most_stored

LEAST_FEATURE = 1e-140  # neither its square, nor its product with the root of any float, underflows


@dataclass
class Pair(Composite):
    """k(x, z) = operation(left(x, z), right(x, z))"""

    left: Kernel
    right: Kernel
    operation: ClassVar[np.ufunc]

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        return self.operation(*(part.matrix(part.check(A), part.check(B)) for part in self.parts.values()))

    def diagonal(self, X: Matrix) -> Array:
        return self.operation(*(part.diagonal(part.check(X)) for part in self.parts.values()))

    def formula(self, field: Field, values: list[Array], diagonals: Diagonals) -> Array:
        return self.operation(*values)


@dataclass
class Sum(Pair, Transformed):
    """k(x, z) = left(x, z) + right(x, z)

    `left + right` makes one. Its features are those of both parts, side by side.

    Args:
        left, right: Kernels or functions that take the same samples.
    """

    operation = np.add

    def scorer(self, samples: Matrix, coef: Array) -> Scorer:
        scorers = [(part, part.scorer(part.check(samples), coef)) for part in self.parts.values()]
        return lambda X: np.add(*(score(part.check(X)) for part, score in scorers))

    def transform(self, *features: Matrix) -> Matrix:
        if any(map(sparse.issparse, features)):
            return sparse.hstack([sparse.csr_array(part) for part in features], format="csr")
        return np.hstack(features)

    def combined(self, X: Matrix, *parts: Gram) -> Gram:
        return SumGram(self, X, *parts)


@dataclass
class Product(Pair):
    """k(x, z) = left(x, z)·right(x, z)

    `left * right` makes one. Its features are the products of one from each part.

    Args:
        left, right: Kernels or functions that take the same samples.
    """

    operation = np.multiply

    def gram(self, X: Matrix, rows: Array) -> Gram:
        return EntrywiseGram(self, take(X, rows), *self.part_grams(X, rows))


class PairGram(CompositeGram):
    """Two Gram matrices, joined entry by entry."""

    def __init__(self, kernel: Pair, X: Matrix, *parts: Gram) -> None:
        super().__init__(kernel, X, *parts)
        self.operation = kernel.operation
        self.diagonal = self.operation(*(part.diagonal for part in parts))

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        left, right = (part.block(rows, columns, self.working(dtype)) for part in self.parts)
        return self.operation(left, right, out=left).astype(dtype, copy=False)


class SumGram(PairGram):
    def __init__(self, kernel: Pair, X: Matrix, *parts: Gram) -> None:
        super().__init__(kernel, X, *parts)
        self.indefiniteness = SAFETY * sum(part.indefiniteness for part in parts)

    @cached_property
    def separates(self) -> bool:
        """One part is enough, if it tells apart all the samples that the sum does and the other cannot cancel it."""
        enough = (part.separates and _same_groups(part.twins(), self.twins()) for part in self.parts)
        return not self.indefiniteness and any(enough)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        return np.add(*(part.product(rows, columns, coef, self.working(dtype)) for part in self.parts))

    @cached_property
    def rounding(self) -> Rounding:
        left, right = (part.rounding for part in self.parts)
        relative = SAFETY * np.maximum(left.relative, right.relative) + UNIT_ROUNDOFF
        return Rounding(np.hypot(left.sizes, right.sizes), relative)

    def careful_sums(self, coef: Array) -> CarefulSums:
        return CarefulSums.weighted([part.careful_sums(coef) for part in self.parts], 1.0)

    def spanning(self, field: Field) -> Spanning | None:
        left, right = (part.spanning(field) for part in self.parts)
        if left is None or right is None:
            return None
        return lambda rows: np.hstack([left(rows), right(rows)])


class EntrywiseGram(PairGram):
    """The product of two Gram matrices, entry by entry."""

    product = Gram.product
    product_cost = Gram.product_cost
    careful_sums = Gram.careful_sums
    spanning = Gram.spanning

    def __init__(self, kernel: Pair, X: Matrix, *parts: Gram) -> None:
        super().__init__(kernel, X, *parts)
        # (A + δI)∘(B + εI) is positive semi-definite, and differs from A∘B only on the diagonal.
        self.indefiniteness = SAFETY * sum(
            part.indefiniteness * float(other.rounding.sizes.max()) ** 2
            for part, other in (parts, parts[::-1])
            if part.indefiniteness
        )

    @cached_property
    def rounding(self) -> Rounding:
        left, right = (part.rounding for part in self.parts)
        relative = SAFETY * (left.relative + right.relative) + UNIT_ROUNDOFF
        return Rounding(np.maximum(left.sizes * right.sizes, LEAST_SIZE), relative)

    def depth(self, columns: int) -> int:
        return TILE + columns // TILE + 1


def _same_groups(coarse: Array, fine: Array) -> bool:
    return bool((fine[coarse] == fine).all())


@dataclass
class Rescaled(Transformed):
    """k(x, z) = s(x)·kernel(x, z)·s(z). A subclass defines s."""

    kernel: Kernel

    def scales(self, diagonal: Array) -> Array:
        """s(x), from kernel(x, x)."""
        raise NotImplementedError

    def scales_at(self, X: Matrix) -> Array:
        return self.scales(self.kernel.diagonal(X))

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        scales = self.scales_at(A)
        K = _by_row(scales, self.kernel.matrix(A, B))
        K *= scales if B is A else self.scales_at(B)
        return K

    def diagonal(self, X: Matrix) -> Array:
        diagonal = self.kernel.diagonal(X)
        return diagonal * self.scales(diagonal) ** 2

    def scorer(self, samples: Matrix, coef: Array) -> Scorer:
        score = self.kernel.scorer(samples, _by_row(self.scales_at(samples), coef))
        return lambda X: _by_row(self.scales_at(X), score(X))

    def transform(self, *features: Matrix) -> Matrix:
        return _by_row(self.scales(squared_norms(features[0])), features[0])

    def scale_error(self, part: FeatureGram) -> float:
        """A bound on the relative error of s, when it is computed from these features."""
        raise NotImplementedError

    def feature_error(self, *parts: FeatureGram) -> float | None:
        (part,) = parts
        if least_magnitude(part.X) < LEAST_FEATURE:
            return None
        return SAFETY * (part.feature_error + self.scale_error(part) + UNIT_ROUNDOFF)


@dataclass
class Scaled(Rescaled):
    """k(x, z) = factor·kernel(x, z)

    `factor * kernel` makes one.

    Args:
        kernel: A kernel or a function.
        factor: A number of 0 or more.
    """

    factor: float = 1.0

    def validate(self) -> None:
        super().validate()
        require_number("a kernel's factor", self.factor, zero=True)

    def scales(self, diagonal: Array) -> Array:
        return np.full(len(diagonal), math.sqrt(self.factor))

    def scales_at(self, X: Matrix) -> Array:
        return self.scales(np.empty(X.shape[0]))

    def scale_error(self, part: FeatureGram) -> float:
        return UNIT_ROUNDOFF

    def combined(self, X: Matrix, *parts: Gram) -> Gram:
        return ScaledGram(self, X, *parts)

    def formula(self, field: Field, values: list[Array], diagonals: Diagonals) -> Array:
        return values[0] * field.read(self.factor)


@dataclass
class Normalised(Rescaled):
    """k(x, z) = kernel(x, z)/√(kernel(x, x)·kernel(z, z)), and 0 if either sample's feature vector is zero.

    `kernel.normalised()` makes one. Values lie between −1 and 1.

    Args:
        kernel: A kernel or a function.
    """

    def scales(self, diagonal: Array) -> Array:
        if not np.isfinite(diagonal).all():
            raise InputError("the kernel's values overflow float64 before they are normalised: scale the features")
        return 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))

    def scale_error(self, part: FeatureGram) -> float:
        return part.feature_error + (most_stored(part.X) / 2 + 2) * UNIT_ROUNDOFF

    def combined(self, X: Matrix, *parts: Gram) -> Gram:
        return NormalisedGram(self, X, *parts)

    def formula(self, field: Field, values: list[Array], diagonals: Diagonals) -> Array:
        field.require_balls(self)
        left, right = (np.array([arb(0) if k <= 0 else k.rsqrt() for k in side], object) for side in diagonals())
        return values[0] * left[:, None] * right


class RescaledGram(CompositeGram):
    def __init__(self, kernel: Rescaled, X: Matrix, *parts: Gram) -> None:
        super().__init__(kernel, X, *parts)
        self.scales = kernel.scales(self.diagonal)
        self.diagonal = self.diagonal * self.scales**2
        self.cost += 0.5
        if self.indefiniteness:
            self.indefiniteness *= SAFETY * float(self.scales.max()) ** 2

    @cached_property
    def separates(self) -> bool:
        return self.parts[0].separates and bool(self.scales.all())

    def scale_errors(self) -> Array | float:
        """A bound on the relative error of each scale."""
        raise NotImplementedError

    @cached_property
    def rounding(self) -> Rounding:
        part = self.parts[0].rounding
        sizes = np.maximum(SAFETY * self.scales * part.sizes, LEAST_SIZE)
        return Rounding(sizes, SAFETY * (part.relative + self.scale_errors() + UNIT_ROUNDOFF))

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        K = super().block(rows, columns, self.working(dtype))
        K *= self.scales[rows, None].astype(K.dtype)
        K *= self.scales[columns].astype(K.dtype)
        return K.astype(dtype, copy=False)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        sums = super().product(rows, columns, _by_row(self.scales[columns], coef), self.working(dtype))
        return _by_row(self.scales[rows], sums)


class ScaledGram(RescaledGram):
    kernel: Scaled

    def scale_errors(self) -> float:
        return UNIT_ROUNDOFF

    def careful_sums(self, coef: Array) -> CarefulSums:
        return CarefulSums.weighted([self.parts[0].careful_sums(coef)], float(self.kernel.factor))

    def spanning(self, field: Field) -> Spanning | None:
        return super().spanning(field) if self.kernel.factor else Gram.spanning(self, field)


class NormalisedGram(RescaledGram):
    careful_sums = Gram.careful_sums
    spanning = Gram.spanning

    def scale_errors(self) -> Array:
        """Half the diagonal's error, and two roundings. A diagonal of 0 must be truly 0, and not an underflow."""
        part = self.parts[0]
        entry = part.rounding.relative + UNIT_ROUNDOFF  # a kernel's `diagonal` is as accurate as its other entries
        errors = entry * (part.rounding.sizes * self.scales) ** 2 + 2 * UNIT_ROUNDOFF
        vanished = self.scales == 0
        if vanished.any() and not all(k <= 0 for k in part.exact_diagonal(np.unique(part.twins()[vanished]), Field())):
            errors[vanished] = np.inf
        return errors


def _by_row(scales: Array, M: Matrix) -> Matrix:
    """Each row of a vector or matrix, times its scale."""
    if sparse.issparse(M):
        return sparse.csr_array((M.data * np.repeat(scales, np.diff(M.indptr)), M.indices, M.indptr), M.shape)
    return M * (scales if M.ndim == 1 else scales[:, None])
