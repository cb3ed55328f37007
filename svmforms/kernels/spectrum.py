"""Kernels that count the k-mers two strings share, wherever they stand."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix, squared_norms
from .._util.caching import cached_property
from .composite import factored_cost
from .features import factored_product
from .functions import Scorer
from .gram import FormulaGram, Gram
from .kmers import COUNT_ROUNDINGS, KmerKernel, Vocabulary, diagonal_product, falling_weights, require_length
from .numeric import Polynomial, ProductGram
from .rounding import Rounding
from .samples import equal_rows
from .tiles import most_stored

DOT = Polynomial(degree=1, coef0=0)  # x·z through the compiled tiles, which are far quicker than sparse products


@dataclass
class Spectrum(KmerKernel):
    """k(x, z) = Σ count(u in x)·count(u in z), over the strings u of length k.

    Samples are strings of any lengths, and values are whole numbers.

    Args:
        k: The length of a k-mer, from 1 to 100.
    """

    k: int = 3

    def validate(self) -> None:
        super().validate()
        require_length("k", self.k)

    def weights(self) -> Array:
        """The weight of each length from 1 to k."""
        return np.eye(self.k)[-1]

    def matrix(self, A: Matrix, B: Matrix) -> Array:
        vocabulary = Vocabulary(self.weights())
        counts = vocabulary.count(B)
        return DOT.matrix(counts if A is B else vocabulary.count(A), counts)

    def diagonal(self, X: Matrix) -> Array:
        return squared_norms(Vocabulary(self.weights()).tally(X))

    def implicit_gram(self, X: Array) -> Gram:
        return SpectrumGram(self, X)

    def scorer(self, samples: Matrix, coef: Array) -> Scorer:
        vocabulary = Vocabulary(self.weights())
        w = vocabulary.count(samples).T @ coef
        return lambda X: vocabulary.count(X) @ w


@dataclass
class MixedSpectrum(Spectrum):
    """k(x, z) = Σ βⱼ·Spectrum(j)(x, z) over j = 1, …, k, where βⱼ = 2(k − j + 1)/(k(k + 1)).

    Samples are strings. The weights fall in equal steps and add up to 1.

    Args:
        k: The length of the longest k-mer, from 1 to 100.
    """

    def weights(self) -> Array:
        return falling_weights(self.k)


class SpectrumGram(FormulaGram):
    """The strings are counted once. A product then takes time in proportion to their lengths, not to rows × columns.

    Most long k-mers occur in one string, and so add only to the diagonal: K = shared·sharedᵀ + diag(private).
    """

    def __init__(self, kernel: Spectrum, X: Array) -> None:
        self.private = np.zeros(len(X))
        self.terms = 0  # the most in a dot product
        blocks = []
        for counts in map(sparse.csr_array, Vocabulary(kernel.weights()).tallies(X)):
            is_private = np.bincount(counts.indices, minlength=counts.shape[1]) == 1
            self.terms += most_stored(counts)
            self.private += squared_norms(counts[:, is_private])
            blocks.append(counts[:, ~is_private])
        self.shared = sparse.hstack(blocks, format="csr")
        self.dots = ProductGram(DOT, self.shared)
        self.cost = self.dots.cost
        super().__init__(kernel, X, self.dots.diagonal + self.private)

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        K = self.dots.block(rows, columns, dtype)
        if self.private.any():
            (own,) = np.isin(rows, columns).nonzero()
            i, j = (rows[own, None] == columns).nonzero()
            K[own[i], j] += self.private[columns[j]]
        return K

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        return factored_product(self.shared, rows, columns, coef) + diagonal_product(self.private, rows, columns, coef)

    @property
    def product_cost(self) -> float:
        return factored_cost(self.shared)

    @cached_property
    def rounding(self) -> Rounding:
        return Rounding.of(self.diagonal, (self.terms / 2 + COUNT_ROUNDINGS + 2) * UNIT_ROUNDOFF)

    def twins(self) -> Array:
        """A string with a k-mer of its own is like no other."""
        return equal_rows(np.column_stack([self.dots.twins(), np.where(self.private > 0, np.arange(len(self)), -1)]))
