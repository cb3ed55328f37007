"""Counting k-mers, and the kernels that are dot products of those counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import UNIT_ROUNDOFF, Array, Matrix, squared_norms, take
from .._util.interrupts import checkpoint
from .._util.parameters import require_whole
from ..errors import InputError
from .base import Kernel
from .features import FeatureGram, compact
from .fields import Field
from .gram import Gram
from .letter_case import StringKernel
from .rounding import Rounding
from .samples import Letters

LONGEST_KMER = 100  # counting takes a pass over the strings for each letter
COUNT_ROUNDINGS = 3  # in a weighted count: the weight, its root and the product
KMERS_FOR_EACH_ROW = 4  # up to which a fit is quicker through the counts, and their weights make a small model
MOST_COUNTS = 3 * 10**7  # that are held as features: 360 MB
TABLE_FOR_EACH_KEY = 4  # entries, up to which looking keys up in a table is quicker than sorting them
DENSE_FOR_EACH_KEY = 2  # cells, up to which a dense tally is no larger than the keys' own sparse one


def falling_weights(longest: int) -> Array:
    """βₖ = 2(ℓ − k + 1)/(ℓ(ℓ + 1)) for k = 1, …, ℓ. They sum to 1."""
    return np.arange(longest, 0, -1) / (longest * (longest + 1) / 2)


def require_length(name: str, value: object) -> None:
    """Insist on a length that a k-mer may have."""
    try:
        require_whole(f"{name}, the length of a k-mer,", value, LONGEST_KMER)
    except InputError as error:
        raise InputError(f"{error}: use a length in that range, or a kernel function of your own") from None


@dataclass
class KmerKernel(StringKernel):
    """k(x, z) = Σ weightₖ·(the pairs of equal k-mers in x and z). Where k-mers are few, it is linear in their counts.

    Args:
        vocabulary: The training strings' k-mers as numbers, if they are few, which fitting fills in.
    """

    vocabulary: Array | None = field(default=None, kw_only=True, repr=False, compare=False)
    placed: ClassVar[bool] = False  # whether the same k-mer at another place is another k-mer

    def validate(self) -> None:
        super().validate()
        packed = self.vocabulary
        is_table = isinstance(packed, np.ndarray) and packed.dtype == np.int64 and packed.shape[:-1] == (2,)
        if not (packed is None or is_table):
            raise InputError("vocabulary is not one that a fit made: leave it out, and fitting fills it in")

    def weights(self) -> Array:
        """The weight of each length of k-mer, from 1."""
        raise NotImplementedError

    def implicit_gram(self, X: Array) -> Gram:
        """The Gram matrix of these strings, with no explicit features."""
        raise NotImplementedError

    def named(self, names: tuple[str, ...] | None) -> Self:
        """Other data have k-mers of their own."""
        kernel = super().named(names)
        kernel.vocabulary = None
        return kernel

    def fitted(self, X: Matrix, weights: Array) -> Kernel:
        kernel = super().fitted(X, weights)
        assert isinstance(kernel, KmerKernel)
        strings = take(X, weights.nonzero()[0])
        vocabulary = Vocabulary(self.weights(), self.placed)
        if vocabulary.learn(strings, most=KMERS_FOR_EACH_ROW * len(strings)):
            kernel.vocabulary = vocabulary.packed()
        return kernel

    def features(self, X: Matrix) -> Matrix:
        """The weighted counts of the training strings' k-mers. Column 0 has the norm of all the others."""
        if self.vocabulary is None:
            return super().features(X)
        vocabulary = Vocabulary(self.weights(), self.placed, self.vocabulary)
        counts = vocabulary.tally(X)
        novel = vocabulary.novel.nonzero()[0]
        if not len(novel):
            return counts
        others = np.sqrt(np.maximum(self.diagonal(X[novel]) - squared_norms(counts[novel]), 0))
        return counts + sparse.csr_array((others, (novel, 0 * novel)), counts.shape)

    def gram(self, X: Matrix, rows: Array) -> Gram:
        X = take(X, rows)
        implicit = partial(self.implicit_gram, X)
        if self.vocabulary is None:
            return implicit()
        vocabulary = Vocabulary(self.weights(), self.placed, self.vocabulary)
        counts = vocabulary.tally(X)
        if vocabulary.novel.any():  # it was fitted to other strings
            return implicit()
        error = 0.0 if self.weights()[-1] == 1 else COUNT_ROUNDINGS * UNIT_ROUNDOFF
        features = compact(counts)
        if sparse.issparse(features):
            return SparseCountGram(self, features, False, samples=X, feature_error=error, implicit=implicit)
        return FeatureGram(self, features, samples=X, feature_error=error, implicit=implicit)

    def exactly(self, A: Matrix, B: Matrix, field: Field) -> Array:
        weights = self.weights()
        shares = np.rint(weights / weights[-1]).astype(int).tolist()  # they are in the proportions of whole numbers
        vocabulary = Vocabulary(np.sign(weights), self.placed)
        right = vocabulary.count(B).astype(np.int64)
        left = vocabulary.count(A).astype(np.int64)
        total = np.zeros((len(A), len(B)), object)
        start = 0
        for length in (np.flatnonzero(weights) + 1).tolist():
            kmers = slice(start, start + len(vocabulary.known[length]))
            total += (left[:, kmers] @ right[:, kmers].T).toarray().astype(object) * shares[length - 1]
            start = kmers.stop
        return total * (field.read(1) / sum(shares))


class SparseCountGram(FeatureGram):
    """Uncentred counts. What SMO asks for comes from the kernel's implicit matrix, which gives it far sooner."""

    _implicit: Gram

    @property
    def product_cost(self) -> float:
        return self._implicit.product_cost

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        return self._implicit.block(rows, columns, dtype)

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        return self._implicit.product(rows, columns, coef, dtype)

    @property
    def rounding(self) -> Rounding:
        """It holds for entries that are computed either way."""
        own = super().rounding
        return Rounding(own.sizes, np.maximum(own.relative, self._implicit.rounding.relative))


class Vocabulary:
    """A column for each k-mer of the first strings that it counts. Other k-mers match none of those, and are left out.

    A k-mer's key is that of its prefix with one more digit, and 0 stands for no k-mer. Keys are replaced by their ranks
    when they are to be counted or would overflow, so no two k-mers ever share one. Saved models hold these keys.
    """

    def __init__(self, weights: Array, placed: bool = False, packed: Array | None = None) -> None:
        self.weights = weights
        self.placed = placed
        self.known: dict[int, Array] = {}  # the sorted keys of each length, from 0, with the alphabet as length 0
        if packed is not None:
            lengths, keys = packed
            self.known = {length: keys[lengths == length] for length in np.unique(lengths).tolist()}
        self.novel = np.zeros(0, bool)  # whether each string of the last tally has a k-mer that was left out

    def packed(self) -> Array:
        """All that it knows, as a row of lengths above a row of keys."""
        return np.hstack([[np.full(len(keys), length), keys] for length, keys in self.known.items()])

    def learn(self, strings: Array, most: float) -> bool:
        """Whether the strings have some k-mers, but no more than this, and few enough counts to hold."""
        total = 0
        counts = 0
        for length, ranks in self._ranked(Letters.of(strings)):
            kinds = len(self.known[length]) - 1
            total += kinds
            counts += min(len(ranks), kinds * len(strings))
            if total > most or counts > MOST_COUNTS:
                return False
        return total > 0

    def count(self, strings: Array) -> Matrix:
        """`tally` as a CSR matrix."""
        return sparse.csr_array(self.tally(strings))

    def tally(self, strings: Array) -> Matrix:
        """Each string's counts, times the root of their length's weight."""
        return _side_by_side(list(self.tallies(strings)))

    def tallies(self, strings: Array) -> Iterator[Matrix]:
        """The same, for one length at a time."""
        letters = Letters.of(strings)
        lengths = np.diff(letters.starts)
        self.novel = np.zeros(len(strings), bool)
        for length, ranks in self._ranked(letters):
            counts = _tally(ranks, letters.starts, len(self.known[length]))
            self.novel |= counts.sum(axis=1) < lengths - (length - 1)
            counts *= math.sqrt(self.weights[length - 1])
            yield counts

    def _ranked(self, strings: Letters) -> Iterator[tuple[int, Array]]:
        """Each length that has a weight, and the rank of the k-mer of that length which starts at each letter."""
        codes, starts = strings
        lengths = np.diff(starts)
        letters = self._ranks(0, codes + 1)
        base = len(self.known[0])
        keys = np.zeros(len(codes), np.int8)
        bound = 1  # above every key
        if self.placed:  # each length then has a weight, so this bound cannot change which lengths are ranked
            keys = np.arange(len(codes)) - np.repeat(starts[:-1], lengths)
            bound += int(lengths.max(initial=0))
        for length, weight in enumerate(self.weights, 1):
            checkpoint()
            bound *= base
            keys = np.multiply(keys, base, dtype=_narrowest(bound), casting="unsafe")
            last = letters[length - 1 :]
            keys[: len(last)] += last
            if weight or bound * base >= 2**63:
                for room in range(1, length):  # the k-mers that would run past the end of their string
                    keys[starts[1:][lengths >= room] - room] = 0
                keys = self._ranks(length, keys)
                bound = len(self.known[length])
            if weight:
                yield length, keys

    def _ranks(self, length: int, keys: Array) -> Array:
        """Each key's rank, or 0 if it is unknown."""
        known = self.known.get(length)
        size = 1 + int(max(keys.max(initial=0), 0 if known is None else known[-1]))
        if size <= TABLE_FOR_EACH_KEY * len(keys):
            if known is None:
                occurs = np.zeros(size, bool)
                occurs[keys] = occurs[0] = True
                known = self.known[length] = occurs.nonzero()[0]
            table = np.zeros(size, _narrowest(len(known)))
            table[known] = np.arange(len(known))
            return table[keys]
        if known is None:
            self.known[length], ranks = np.unique(np.append(0, keys), return_inverse=True)
            return ranks[1:]
        ranks = known.searchsorted(keys, "right") - 1
        return ranks * (known[ranks] == keys)


def _narrowest(bound: int) -> np.dtype:
    """The least signed type that holds 0 to `bound`. Counting is limited by the memory that it passes over."""
    return np.min_scalar_type(-bound - 1)


def _tally(ranks: Array, starts: Array, width: int) -> Matrix:
    """How often each rank but 0 occurs in each string."""
    shape = (len(starts) - 1, width)
    index = np.int32 if max(len(ranks), width) < 2**31 else np.int64
    counts = sparse.csr_array(((ranks > 0).astype(float), ranks.astype(index), starts.astype(index)), shape)
    if math.prod(shape) <= DENSE_FOR_EACH_KEY * len(ranks):
        return counts.toarray()
    counts.eliminate_zeros()
    counts.sum_duplicates()
    return counts


def _side_by_side(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def diagonal_product(diagonal: Array, rows: Array, columns: Array, coef: Array) -> Array:
    """diag(diagonal)[rows][:, columns] @ coef."""
    spread = np.zeros((len(diagonal), *coef.shape[1:]))
    np.add.at(spread, columns, coef)
    return (spread[rows].T * diagonal[rows]).T
