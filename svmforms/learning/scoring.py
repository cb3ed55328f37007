"""The functions of every class or pair of classes, evaluated in one pass over their support vectors."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from .._util.arrays import Array, Matrix, dense
from .._util.caching import cached_property
from ..core.data import TrainingData
from ..core.functions import CentredHyperplane, Function, PreciseSum, Sphere
from ..kernels.base import Kernel
from ..kernels.features import Hyperplane
from ..kernels.functions import KernelSum
from ..kernels.gram import nonzero_rows
from .weights import Narrowed, Nonzeros, stacked

if TYPE_CHECKING:
    from ..solution import Solution

FEW_CLASSES = 10  # up to here, a column for every pair is quicker than a separate sum for each class's rows
MOST_CLASSES_DENSE = 30  # up to here, the votes are quicker to count with a dense matrix than with a sparse one
VALUES_AT_ONCE = 2**24  # 128 MB, of scaled features or of the functions' values


@dataclass(frozen=True, eq=False)
class Functions:
    """One function for each pair of classes if `pairwise`, positive for the later class, or else one for each class.

    The support vectors are grouped by class. Pairwise, `coef` has one column for each class but the row's own.
    Where the kernel has explicit features, `w`, with a column for each function, stands in for `samples`. The few
    functions that need more digits than those hold are in `exceptions`, by column. Their `w`, `coef` and `b` are
    rounded. A sphere is an exception too. With no classes, there is one function, laid out as for a single class.
    """

    kernel: Kernel
    pairwise: bool
    counts: Array  # of support vectors, for each class
    support: Array
    coef: Array
    b: Array
    w: Matrix | None
    samples: Matrix | None
    exceptions: dict[int, Function] = field(default_factory=dict)

    def __call__(self, X: Matrix) -> Array:
        """Each function's value on checked samples, in columns."""
        values = self._plain(X) if len(self.exceptions) < len(self.b) else np.empty((X.shape[0], len(self.b)))
        for column, function in self.exceptions.items():
            values[:, column] = function(X)
        return values

    def _plain(self, X: Matrix) -> Array:
        if self.w is not None:
            return dense(self.kernel.features(X) @ self.w) + self.b
        if len(self._sums) == 1:
            return self._sums[0](X)
        values = np.tile(self.b, (X.shape[0], 1))
        for class_sum, columns in zip(self._sums, self._pairs_of, strict=True):
            values[:, columns] += class_sum(X)
        return values

    def scores(self, values: Array) -> Array:
        """From the functions' values, a score for each class: the greatest wins. Two classes have the second's lead.

        Pairwise, it is the class's wins, plus less than a third of a win for the sum of its values, to settle ties.
        """
        if len(self.counts) == 2:
            return values[:, 0] if self.pairwise else values[:, 1] - values[:, 0]
        if not self.pairwise:
            return values
        total = values @ self._sides
        wins = (values > 0) @ self._sides + np.arange(len(self.counts) - 1, -1, -1)
        return wins + total / (3 * (np.abs(total) + 1))

    def leads(self, values: Array) -> Array:
        """Like `scores`, but pairwise it is each class's least lead over a rival: smooth, so better to calibrate."""
        if len(self.counts) == 2 or not self.pairwise:
            return self.scores(values)
        rivals = np.arange(len(self.counts) - 1)
        leads = (values[:, pairs] * np.where(rivals < own, 1, -1) for own, pairs in enumerate(self._pairs_of))
        return np.column_stack([lead.min(axis=1) for lead in leads])

    def side_means(self, means: Array) -> tuple[Array, Array]:
        """Each function's mean on its negative side and on its positive, from its mean on each class, in rows."""
        if not self.pairwise:
            return (means.sum(axis=0) - means.diagonal()) / (len(means) - 1), means.diagonal()
        earlier, later = np.triu_indices(len(means), 1)
        pairs = np.arange(len(earlier))
        return means[earlier, pairs], means[later, pairs]

    @cached_property
    def _sides(self) -> Matrix:
        """For each pair, −1 at its earlier class and +1 at its later."""
        pairs = np.transpose(np.triu_indices(len(self.counts), 1))
        sides = sparse.csr_array((np.tile([-1.0, 1.0], len(pairs)), pairs.ravel(), np.arange(len(pairs) + 1) * 2))
        return sides.toarray() if len(self.counts) <= MOST_CLASSES_DENSE else sides

    @cached_property
    def _pairs_of(self) -> list[Array]:
        """For each class, the pairs that it is in."""
        first, second = np.triu_indices(len(self.counts), 1)
        return [np.flatnonzero((first == own) | (second == own)) for own in range(len(self.counts))]

    @cached_property
    def _sums(self) -> list[KernelSum]:
        """One sum over all the support vectors or, with many classes, one over each class's."""
        assert self.samples is not None
        if self.coef.shape[1] == len(self.b):
            return [KernelSum(self.kernel, self.samples, self.coef, self.b)]
        by_class = [slice(end - count, end) for count, end in zip(self.counts, self.counts.cumsum(), strict=True)]
        if len(by_class) > FEW_CLASSES:
            return [KernelSum(self.kernel, self.samples[rows], self.coef[rows], 0.0) for rows in by_class]
        coef = np.zeros((len(self.coef), len(self.b)))
        for rows, columns in zip(by_class, self._pairs_of, strict=True):
            coef[rows, columns] = self.coef[rows]
        return [KernelSum(self.kernel, self.samples, coef, self.b)]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Functions, tuple(getattr(self, part.name) for part in fields(self))


class Collector:
    """Gathers the problems' functions one by one, keeping no more of each than `Functions` will need."""

    def __init__(self, narrowed: Narrowed) -> None:
        self.narrowed = narrowed
        self.intercepts: list[float] = []
        self.weights: list[Nonzeros | None] = []
        self.exceptions: dict[int, Function] = {}

    def add(self, function: Function, w: Array | None = None) -> None:
        """`w` is the function's weights, rounded, if it does not hold them itself."""
        if isinstance(function, Hyperplane | CentredHyperplane):
            w = function.w
        if isinstance(function, CentredHyperplane | PreciseSum | Sphere):
            self.exceptions[len(self.intercepts)] = function
        self.intercepts.append(float(function.b))
        self.weights.append(None if w is None else self.narrowed.widened(w))

    def add_kernel_sum(self, b: float) -> None:
        """Add a plain sum of kernels, whose coefficients are given to `functions`."""
        self.intercepts.append(b)
        self.weights.append(None)

    def extend(self, other: "Collector") -> None:
        """Add the functions that another has gathered."""
        self.exceptions |= {len(self.intercepts) + column: function for column, function in other.exceptions.items()}
        self.intercepts += other.intercepts
        self.weights += other.weights

    def add_solution(self, solution: "Solution") -> None:
        """Add a solution's function."""
        is_precomputed = solution.w is None and solution.kernel.takes_matrix  # so its weights are the coefficients
        self.add(solution.function, solution.coef if is_precomputed else solution.w)

    def functions(self, data: TrainingData, pairwise: bool, coef: Array) -> Functions:
        """With these coefficients for each input row."""
        support = nonzero_rows(coef)
        counts = np.array([len(support)])
        if len(data.classes):
            support = support[data.y[support].argsort(kind="stable")]
            counts = np.bincount(data.y[support], minlength=len(data.classes))
        parts = data.kernel, pairwise, counts, support, coef[support], np.array(self.intercepts)
        known = [w for w in self.weights if w is not None]
        if len(known) == len(self.weights):
            return Functions(*parts, stacked(known), None, self.exceptions)
        planes = {
            column: Hyperplane(data.kernel, w.dense(), self.intercepts[column])
            for column, w in enumerate(self.weights)
            if w is not None
        }
        return Functions(*parts, None, data.X[support], planes | self.exceptions)


def in_blocks(score: Callable[[Matrix], Array], X: Matrix, width: int) -> Array:
    """score(X), on so few rows at a time that the `width` numbers it holds for each fit in `VALUES_AT_ONCE`."""
    step = 1 + VALUES_AT_ONCE // width
    if X.shape[0] <= step:
        return score(X)
    return np.concatenate([score(X[top : top + step]) for top in range(0, X.shape[0], step)])
