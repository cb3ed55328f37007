"""Any standard form, as the box solvers take it: box duals with an equality, and with a row for each piece."""

from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from .._util.arrays import Array
from ..core.box import BoxDual
from ..core.candidate import Candidate
from ..core.search import Search
from ..kernels.base import Gram
from ..kernels.features import FeatureGram
from .base import BoxSolver, Stalled, Task
from .search import search


def solve_standard(task: Task, solve_box: BoxSolver, start: Candidate | None, accuracy: float) -> Candidate:
    """`solve_boxes`, for a solver that needs an equality, and one piece to a row."""
    return solve_boxes(task, _ByPiece(solve_box), start, accuracy)


def solve_boxes(task: Task, solve: BoxSolver, start: Candidate | None, accuracy: float) -> Candidate:
    """Solve the task's standard form to a relative gap of `accuracy`: 0 means as far as rounding allows."""
    form = task.form
    assert form is not None
    return search(task, form, solve, start, accuracy) if isinstance(form, Search) else solve(form, start, accuracy)


class _ByPiece:
    """A box with no equality gains one, with a last piece at φ = 0 that takes up Σβ. The boxes share their rows."""

    def __init__(self, solve_box: BoxSolver) -> None:
        self.solve_box = solve_box
        self.gram: Gram | None = None

    def __call__(self, box: BoxDual, start: Candidate | None, accuracy: float) -> Candidate:
        if box.balanced and not box.layered:
            return self.solve_box(box, start, accuracy)
        pieces = box.pieces if box.balanced else box.pieces.with_origin(float(box.penalises_b))
        extra = len(pieces) - len(box.pieces)
        self.gram = self.gram or _gram_of(box.gram, pieces.row)
        own_rows = replace(pieces, row=np.arange(len(pieces)))
        whole = replace(box, gram=self.gram, pieces=own_rows, y=np.append(box.y, [1.0] * extra), total=box.total or 0.0)
        if start is not None:
            beta = box.beta(start.alpha)
            scores = None if start.scores is None else np.append(start.scores, 0.0)[pieces.row]
            start = Candidate(np.append(box.y * beta, [-beta.sum()] * extra), start.w, None, scores)

        def by_row(answer: Candidate) -> Candidate:
            scores = None if answer.scores is None else answer.scores[: len(box.gram)]
            return Candidate(answer.alpha[: len(box.pieces)], answer.w, None, scores)

        try:
            return by_row(self.solve_box(whole, start, accuracy))
        except Stalled as stall:
            raise Stalled(by_row(stall.candidate)) from None


def _gram_of(gram: Gram, row: Array) -> Gram:
    """K[row, row], where row −1 is the point φ = 0."""
    if gram.features is None:
        return PieceGram(gram, row)
    features = gram.features
    if isinstance(features, np.ndarray):
        return FeatureGram(gram.kernel, np.vstack([features, np.zeros(features.shape[1])])[row], centre=False)
    padded = sparse.vstack([features, sparse.csr_array((1, features.shape[1]))], format="csr")
    return FeatureGram(gram.kernel, padded[row], centre=False)


class PieceGram(Gram):
    """A product computes each kernel value once, however many pieces share it."""

    def __init__(self, gram: Gram, row: Array) -> None:
        self.gram = gram
        self.kernel = gram.kernel
        self.cost = gram.cost
        self.precision = gram.precision
        self.row = np.maximum(row, 0)
        self.present = row >= 0
        self.diagonal = gram.diagonal[self.row] * self.present

    def block(self, rows: Array, columns: Array, dtype: DTypeLike = np.float64) -> Array:
        values = self.gram.block(self.row[rows], self.row[columns], dtype)
        values[~self.present[rows]] = 0
        values[:, ~self.present[columns]] = 0
        return values

    def product(self, rows: Array, columns: Array, coef: Array, dtype: DTypeLike = np.float64) -> Array:
        merged = np.bincount(self.row[columns], coef * self.present[columns], len(self.gram))
        used = merged.nonzero()[0]
        wanted = np.bincount(self.row[rows], minlength=len(self.gram)).nonzero()[0]
        sums = np.empty(len(self.gram))
        sums[wanted] = self.gram.product(wanted, used, merged[used], dtype)
        return sums[self.row[rows]] * self.present[rows]

    def times(self, coef: Array) -> Array:
        return self.gram.times(np.bincount(self.row, coef * self.present, len(self.gram)))[self.row] * self.present
