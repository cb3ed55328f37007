"""The rows that a solver sees: their targets, weights and Gram matrix."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import EPSILON, Array, Matrix, repeats_rows, take, twins
from .._util.balls import Ball, dot, rounding_of
from .._util.caching import cached_property
from .._util.reductions import greatest
from ..errors import InputError
from ..kernels.base import Gram
from .data import TrainingData

DENSE_ROWS = 5000  # the most rows for which an n × n matrix is built and factorised
MERGE_FROM = 1000  # with fewer rows, looking for duplicates takes longer than solving with them
SETTING_ROUNDING = 4 * EPSILON  # of a setting times a weight: each may have been rounded, and so is their product
LARGEST_KERNEL_VALUE = 1e150  # so that the product of two is still a float64


@dataclass(frozen=True, eq=False)
class RowMap:
    """How the solver's rows stand for the input's. A row of weight zero has none, and duplicates may share one."""

    rows: Array  # for each of the solver's rows, an input row
    place: Array  # for each input row, the solver's row, or −1
    share: Array  # for each input row, its part of that row's weight

    def spread(self, alpha: Array) -> Array:
        """One multiplier for each input row."""
        return alpha[self.place] * self.share

    def collect(self, alpha: Array) -> Array:
        """The inverse of `spread`."""
        present = self.place >= 0
        return np.bincount(self.place[present], alpha[present], len(self.rows))


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of positive weight. A classifier's `targets` are ±1."""

    data: TrainingData
    map: RowMap
    targets: Array
    weights: Array
    weight_error: float = 0.0  # relative, from adding up the weights of merged rows

    @classmethod
    def of(cls, data: TrainingData, merge: bool = True) -> "Samples":
        """Among many rows, duplicates are merged into weights if they are common, unless `merge` is off."""
        data.require_two_classes()
        present = data.weights.nonzero()[0]
        targets = data.targets
        rows = present
        place = np.full(len(targets), -1)
        place[present] = np.arange(len(present))
        weight_error = 0.0
        if merge and len(present) >= MERGE_FROM and _is_worth_merging(data.X, present):
            first = twins(take(data.X, present), targets[present])
            kept = first == np.arange(len(present))
            place[present] = (np.cumsum(kept) - 1)[first]
            rows = present[kept]
            if len(rows) < len(present) and (data.weights[present] != 1).any():
                weight_error = rounding_of(int(np.bincount(first).max()))
        weights = np.bincount(place[present], data.weights[present])
        return cls(data, RowMap(rows, place, data.weights / weights[place]), targets[rows], weights, weight_error)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def gram(self) -> Gram:
        with np.errstate(over="ignore", invalid="ignore"):
            gram = self.data.kernel.gram(self.data.X, self.map.rows)
        if not greatest(gram.diagonal) < LARGEST_KERNEL_VALUE:
            raise InputError("the kernel's values overflow float64: scale the features")
        return gram

    @cached_property
    def signs(self) -> Array:
        """y in α = yβ, which turns a row's coefficient β into its multiplier as the textbooks write it."""
        return self.targets if self.has_classes else np.ones(len(self))

    @property
    def has_classes(self) -> bool:
        return len(self.data.classes) > 0

    @cached_property
    def size(self) -> float:
        """n, by weight."""
        return float(self.weights.sum())

    @cached_property
    def size_ball(self) -> Ball:
        return dot(self.weights, np.ones(len(self))) * Ball(1, self.weight_error)

    @property
    def rounding(self) -> float:
        """The relative error of a setting times a weight."""
        return SETTING_ROUNDING + 2 * self.weight_error

    @property
    def smaller_class(self) -> float:
        """min(n₊, n₋), by weight."""
        return float(min(self.weights[self.targets > 0].sum(), self.weights[self.targets < 0].sum()))

    def with_gram(self, gram: Gram, weights: Array | None = None) -> "Samples":
        """The same rows with another form of their Gram matrix, and perhaps other weights."""
        samples = replace(self, weights=self.weights if weights is None else weights)
        samples.__dict__["gram"] = gram
        return samples

    def unmerged(self) -> "Samples":
        """One row for each input row of positive weight."""
        return self if len(self) == np.count_nonzero(self.data.weights) else Samples.of(self.data, merge=False)

    def penalty(self, alpha: Array) -> float:
        """The least C that allows this α."""
        return max(0.0, greatest(alpha / self.weights))


def _is_worth_merging(X: Matrix, rows: Array) -> bool:
    is_tall_table = X.dtype == np.float64 and X.ndim == 2 and X.shape[1] < len(rows)
    return is_tall_table and repeats_rows(X, rows)
