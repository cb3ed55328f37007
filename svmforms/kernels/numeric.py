"""The polynomial and Gaussian kernels. Each is a function of scale·x·z + offset(x) + offset(z)."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from flint import ctx
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import EPSILON, UNIT_ROUNDOFF, Array, Matrix, dense, mean_row, squared_norms, take
from .._util.caching import cached_property
from .._util.parameters import require_number, require_whole
from ..errors import InputError
from . import tiles
from .base import Kernel
from .features import FeatureGram, least_magnitude
from .fields import Field
from .functions import Scorer
from .gram import MOST_SPAN_ENTRIES, FormulaGram, Gram, Spanning
from .rounding import UNDERFLOW, CarefulSums, Rounding

FEW_MONOMIALS = 64  # up to here a polynomial's explicit features are quicker than its kernel, and far more accurate
MOST_DEGREE = 100  # beyond it, all but a narrow range of samples overflow
MEAN_ERROR = 8 * EPSILON  # relative. A spread under this is the rounding of the mean, and X is constant
MOST_MONOMIALS = 100_000  # they are listed one by one, which takes a second
MOST_EXPLICIT_ENTRIES = 2 * 10**7  # 160 MB, and as much again once centred
WORD = 64  # bits. Extra precision comes in whole words, so that conversions can be used again
CONVENTIONS = {"2sigma^2": (2, 2), "sigma^2": (1, 2), "sigma": (1, 1)}  # the divisor's factor and power


@dataclass
class ProductKernel(Kernel):
    """A kernel that the compiled tiles can compute."""

    def layout(self, X: Matrix) -> tiles.Layout:
        """How to present samples to the tiles, when they are to be compared with those of X."""
        raise NotImplementedError

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        layout = self.layout(B)
        return tiles.block(layout.points(A), np.arange(A.shape[0]), layout.points(B), np.arange(B.shape[0]))

    def gram(self, X: Matrix, rows: Array) -> Gram:
        return ProductGram(self, take(X, rows))

    def scorer(self, samples: Matrix, coef: Array) -> Scorer:
        layout = self.layout(samples)
        points = layout.points(samples)
        columns = np.arange(len(coef))
        return lambda X: tiles.product(layout.points(X), np.arange(X.shape[0]), points, columns, coef)


@dataclass
class Polynomial(ProductKernel):
    """k(x, z) = (gamma·x·z + coef0)^degree

    Samples are rows of numbers, dense or sparse. `features` gives the explicit map.

    Args:
        degree: A whole number from 1 to 100.
        gamma: The positive scale of the dot product.
        coef0: The weight of the lower degrees, 0 or more. With 0, only monomials of the full degree remain.
    """

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

    def validate(self) -> None:
        require_whole("degree", self.degree, MOST_DEGREE)
        require_number("gamma", self.gamma)
        require_number("coef0 (below 0 the kernel is indefinite)", self.coef0, zero=True)

    def layout(self, X: Matrix) -> tiles.Layout:
        return tiles.Layout(float(self.gamma), int(self.degree), float(self.coef0), None, tiles.mostly_zeros(X))

    def diagonal(self, X: Matrix) -> Array:
        return (float(self.gamma) * squared_norms(X) + float(self.coef0)) ** self.degree

    def features(self, X: object) -> Array:
        """The explicit map φ with φ(x)·φ(z) = k(x, z): each monomial, times the root of its coefficient."""
        X = self.check(X)
        if (count := self.monomial_count(X)) > MOST_MONOMIALS:
            raise InputError(f"the feature map has {count:,} features, over {MOST_MONOMIALS:,}: use the kernel")
        factors = list(math.sqrt(self.gamma) * dense(X).T)
        if self.coef0:
            factors.insert(0, np.full(X.shape[0], math.sqrt(self.coef0)))
        columns = []
        for chosen in combinations_with_replacement(range(len(factors)), self.degree):
            orders = math.factorial(self.degree) / math.prod(math.factorial(chosen.count(k)) for k in set(chosen))
            columns.append(math.sqrt(orders) * math.prod(factors[k] for k in chosen))
        return np.column_stack(columns)

    def gram(self, X: Matrix, rows: Array) -> Gram:
        X = take(X, rows)
        explicit = self.explicit_gram(X) if self.monomial_count(X) <= FEW_MONOMIALS else None
        return PolynomialGram(self, X) if explicit is None else explicit

    def explicit_gram(self, X: Matrix) -> FeatureGram | None:
        """The Gram matrix through `features`, unless they are too many or could lose digits to underflow."""
        least = min(1, math.sqrt(self.gamma) * least_magnitude(X), math.sqrt(self.coef0) or 1)
        most = min(MOST_MONOMIALS, max(FEW_MONOMIALS, MOST_EXPLICIT_ENTRIES / X.shape[0]))
        if self.monomial_count(X) > most or least**self.degree < UNDERFLOW:
            return None
        error = (3 * self.degree + 3) * UNIT_ROUNDOFF  # for each factor a root and two products, then the coefficient
        implicit = partial(PolynomialGram, self, X)
        return FeatureGram(self, self.features(X), samples=X, feature_error=error, implicit=implicit)

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        base = field.dots(A, B) * field.read(self.gamma) + field.read(self.coef0)
        power = base
        for bit in f"{self.degree:b}"[1:]:  # flint's own power of a ball around 0 is NaN
            power = power * power * base if bit == "1" else power * power
        return power

    def plain_monomials(self, X: Array) -> Array:
        """The columns of `features` without their coefficients, in X's own type of number."""
        factors = [X[:, 0] * 0 + 1] * bool(self.coef0) + list(X.T)
        return np.column_stack([math.prod(chosen) for chosen in combinations_with_replacement(factors, self.degree)])

    def monomial_count(self, X: Matrix) -> int:
        return math.comb(X.shape[1] + bool(self.coef0) + self.degree - 1, self.degree)


@dataclass
class RBF(ProductKernel):
    """k(x, z) = exp(−gamma·‖x − z‖²)

    The Gaussian kernel. Samples are rows of numbers, dense or sparse, and values lie between 0 and 1.

    Args:
        gamma: A positive number. Without it, fitting takes 1/(features × the variance of X's entries).
    """

    gamma: float | None = None

    @classmethod
    def from_sigma(cls, sigma: float, convention: str = "2sigma^2") -> "RBF":
        """exp(−d²/divisor), where `convention` spells the divisor: "2sigma^2", "sigma^2" or "sigma"."""
        require_number("sigma", sigma)
        if convention not in CONVENTIONS:
            raise InputError(f"convention must be one of {', '.join(CONVENTIONS)}, not {convention!r}")
        factor, power = CONVENTIONS[convention]
        return cls(gamma=1 / (factor * sigma**power))

    def validate(self) -> None:
        if self.gamma is not None:
            require_number("gamma", self.gamma)

    def fitted(self, X: Matrix, weights: Array) -> "RBF":
        if self.gamma is not None:
            return self
        X = take(X, weights.nonzero()[0])
        weights = weights[weights > 0]
        share = weights / (weights.sum() * X.shape[1])
        mean = mean_row(X, share).sum()
        if sparse.issparse(X):
            stored = np.diff(X.indptr)
            variance = np.repeat(share, stored) @ (X.data - mean) ** 2 + share @ (X.shape[1] - stored) * mean**2
        else:
            variance = (share * squared_norms(X - mean)).sum()
        constant = variance <= (MEAN_ERROR * mean) ** 2
        if not np.isfinite(variance):
            raise InputError("the variance of X overflows float64: scale the features")
        return replace(self, gamma=1.0 if constant else float(1 / (X.shape[1] * variance)))

    def layout(self, X: Matrix) -> tiles.Layout:
        assert self.gamma is not None
        gamma = float(self.gamma)
        n = X.shape[0]
        if n == 0 or tiles.mostly_zeros(X):
            return tiles.Layout(2 * gamma, tiles.EXPONENTIAL, 0.0, None, True)
        mean = mean_row(X)  # if a far value draws it away, the tiles take differences and do not use it
        return tiles.Layout(2 * gamma, tiles.EXPONENTIAL, 0.0, mean, False)

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        field.require_balls(self)
        assert self.gamma is not None
        largest = max(float(abs(X).max()) if X.size else 0.0 for X in (A, B))
        cancelled = max(0, 2 * math.frexp(largest)[1] + math.frexp(self.gamma)[1])  # bits, in expanding ‖a − b‖²
        with ctx.extraprec(WORD * (1 + cancelled // WORD)):
            distances = field.squares(A)[:, None] + field.squares(B) - field.dots(A, B) * 2
        return np.exp(distances * -field.read(self.gamma))


class ProductGram(FormulaGram):
    """Its values come from the compiled tiles."""

    def __init__(self, kernel: ProductKernel, X: Matrix) -> None:
        self.layout = kernel.layout(X)
        self.points = self.layout.points(X)
        super().__init__(kernel, X, self.points.diagonal)
        self.cost = self.points.cost
        self.separates = self.points.degree == tiles.EXPONENTIAL
        self.precision = EPSILON * self.points.amplification

    @cached_property
    def _single(self) -> tiles.Points:
        return self.points.single()

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        points = self.points if dtype == np.float64 else self._single
        return tiles.block(points, rows, points, columns).astype(dtype, copy=False)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        points = self.points if dtype == np.float64 else self._single
        return tiles.product(points, rows, points, columns, coef)

    @cached_property
    def rounding(self) -> Rounding:
        return self.points.rounding()

    def depth(self, columns: int) -> int:
        return self.points.depth(len(self), columns)

    def careful_sums(self, coef: Array) -> CarefulSums:
        return tiles.careful_product(self.layout, self.X, self.rounding.sizes, coef) or super().careful_sums(coef)


class PolynomialGram(ProductGram):
    kernel: Polynomial

    def explicit(self) -> FeatureGram | None:
        return self.kernel.explicit_gram(self.X)

    def spanning(self, field: Field) -> Spanning | None:
        if self.kernel.monomial_count(self.X) >= min(len(self), MOST_SPAN_ENTRIES / len(self)):
            return super().spanning(field)
        return lambda rows: self.kernel.plain_monomials(field.numbers(dense(self.X[rows])))
